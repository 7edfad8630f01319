// A tensor as an ONNX file stores it.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/nn/extent.hpp>
#include <tensorloader/onnx/common.hpp>

#include <string>
#include <vector>

namespace tensorloader::onnx {

/// A float32 tensor, or one of int32, int64 or bool.
struct Tensor {
    std::string name{};
    Shape shape{};
    std::vector<float> floats{};
    std::vector<Index> integers{};
    bool is_float = true;
};

} // namespace tensorloader::onnx
