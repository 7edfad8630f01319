// The net, with its math for Reference and Cpu. Needs Eigen.
#pragma once

#include <tensorloader/nn/checkpoint.hpp>
#include <tensorloader/nn/math/eigen_math.hpp>
#include <tensorloader/nn/math/loop_math.hpp>
#include <tensorloader/nn/operators.hpp>
