// What the CUDA fragments in the docs take for granted.
#pragma once

#include <tensorloader/cuda.cuh>

#include <thrust/fill.h>
#include <thrust/system/cuda/execution_policy.h>

namespace tl = tensorloader;

extern tl::AnyDataset data;
__global__ void my_kernel(float* values, tl::Index count);
