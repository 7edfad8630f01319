// A kernel that is compiled into two object files, one of them in a static library.
#pragma once

#include <cuda_runtime.h>

template <class T> __global__ void increment(T* values) { values[threadIdx.x] += 1; }
