// Tells a weight that is used twice from two weights that happen to be equal. Exporters write an Identity for either.
#pragma once

#include <tensorloader/onnx/model_file.hpp>
#include <tensorloader/onnx/tensor.hpp>

#include <algorithm>
#include <functional>
#include <string>

namespace tensorloader::onnx::detail {

/// PyTorch calls a parameter "fc.weight", and what it works out from one "onnx::MatMul_12", "/fc/Identity" or "12".
inline bool is_pytorch_parameter(const std::string& name) {
    return name.find_first_of(":/") == std::string::npos && name.find_first_not_of("0123456789") != std::string::npos;
}

/// Whether `copy`, the result of an Identity of this tensor, is the same weight. Two weights are equal by chance only
/// if they are still filled with one number, as new biases are, or belong to cloned layers, whose parameters have
/// names.
inline bool is_same_weight(const ModelFile& file, const Tensor& tensor, const std::string& copy) {
    const bool is_filled =
        std::adjacent_find(tensor.floats.begin(), tensor.floats.end(), std::not_equal_to()) == tensor.floats.end();
    return !is_filled && !(file.is_from_pytorch && is_pytorch_parameter(copy));
}

} // namespace tensorloader::onnx::detail
