// Relu, Sigmoid and Tanh together.
#pragma once

#include <tensorloader/nn/ops/relu.hpp>
#include <tensorloader/nn/ops/sigmoid.hpp>
#include <tensorloader/nn/ops/tanh.hpp>
