// The few names that all of onnx/ shares.
#pragma once

#include <tensorloader/nn/common.hpp>

namespace tensorloader::onnx {

using nn::Unsupported;

namespace detail {

using namespace nn::detail;

} // namespace detail
} // namespace tensorloader::onnx
