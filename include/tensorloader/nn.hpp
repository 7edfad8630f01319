// The net, with its math for Reference and Cpu. Needs Eigen.
#pragma once

#include <tensorloader/nn/math/eigen_math.hpp>
#include <tensorloader/nn/math/loop_math.hpp>
#include <tensorloader/nn/model.hpp>
#include <tensorloader/nn/ops/activation.hpp>
#include <tensorloader/nn/ops/flatten.hpp>
#include <tensorloader/nn/ops/gemm.hpp>
