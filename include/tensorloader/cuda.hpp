// The loader with the Cuda architecture, for a file that the host compiler builds. Link with the component
// cuda_compiled, which holds the kernel. Under nvcc this is the same as cuda.cuh.
#pragma once

#include <tensorloader/arch/cuda/cuda.hpp>
#include <tensorloader/tensorloader.hpp>

#ifdef __CUDACC__
#include <tensorloader/arch/cuda/cuda.cuh>
#endif
