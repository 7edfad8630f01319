// The net, with its math for Reference and Cuda. Needs nvcc and cuBLAS, and not Eigen.
#pragma once

#include <tensorloader/nn/checkpoint.hpp>
#include <tensorloader/nn/math/cuda_math.cuh>
#include <tensorloader/nn/math/loop_math.hpp>
#include <tensorloader/nn/operators.hpp>
