// Adds to cuda.hpp what needs nvcc: the kernel, and Thrust's iterators.
#pragma once

#include <tensorloader/arch/cuda/cuda.hpp>
#include <tensorloader/core/device_view.hpp>

#ifndef TENSORLOADER_CUDA_COMPILED
#include <tensorloader/arch/cuda/kernel.cuh>
#endif

#include <thrust/device_ptr.h>

namespace tensorloader::detail {

/// Gives DeviceView its iterators, which core/ cannot do without including Thrust.
template <class T> struct DeviceIterator { using Type = thrust::device_ptr<T>; };

} // namespace tensorloader::detail
