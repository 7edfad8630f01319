// Defines the entry points of operator.hpp.
#pragma once

#include <tensorloader/nn/definition.hpp>
#include <tensorloader/nn/operator.hpp>

#include <cstdint>
#include <span>

namespace tensorloader::nn {
namespace detail {

/// `role` is "input" or "output", for the message.
inline PassTensor& tensor_at(std::span<PassTensor* const> tensors, std::size_t index, const char* role) {
    if (index >= tensors.size()) fail({"there is no ", role, " ", index, " among ", tensors.size(), "."});
    return *tensors[index];
}

inline void require_type(const PassTensor& tensor, DType type) {
    if (tensor.dtype != type)
        fail({"the tensor is ", to_string(tensor.dtype), ". Ask for ", facts(tensor.dtype).cpp_name, "."});
}

inline TensorView<float> view_gradient(PassTensor& tensor, Math& math) {
    if (tensor.gradient == nullptr) fail({"the tensor has no gradient in this pass. Ask needs_gradient() first."});
    return {tensor.gradient_accumulator(math).data, tensor.shape};
}

TENSORLOADER_ENTRY SharedDefinition define_for_user(const Operator& op) {
    constexpr std::size_t max_outputs = 1024;
    if (op.type.empty() || !op.infer || !op.forward || op.outputs < 1 || op.outputs > max_outputs)
        fail(
            {"the operator \"", op.type, "\" needs a type, a shape rule, a forward pass, and from 1 to 1024 outputs."});
    const auto forward = [function = op.forward](const NodePass& pass) { function(OperatorContext(pass)); };
    const auto backward = [function = op.backward](const NodePass& pass) {
        if (!function) fail({"the operator has no backward pass. Give it one, or freeze the parameters before it."});
        function(OperatorContext(pass));
    };
    return define({.type = op.type,
                   .min_inputs = 0,
                   .max_inputs = SIZE_MAX,
                   .infer = op.infer,
                   .forward = forward,
                   .backward = backward,
                   .outputs = op.outputs,
                   .domain = op.domain,
                   .from_user = true});
}

} // namespace detail

TENSORLOADER_ENTRY OperatorContext::OperatorContext(const detail::NodePass& pass)
    : AttributeReader(pass), pass_(pass) {}

TENSORLOADER_ENTRY std::size_t OperatorContext::input_count() const { return pass_.inputs.size(); }

TENSORLOADER_ENTRY bool OperatorContext::training() const { return pass_.training; }

TENSORLOADER_ENTRY bool OperatorContext::needs_gradient(std::size_t input) const {
    return detail::tensor_at(pass_.inputs, input, "input").gradient != nullptr;
}

TENSORLOADER_ENTRY TensorView<float> OperatorContext::input_gradient(std::size_t index) const {
    return detail::view_gradient(detail::tensor_at(pass_.inputs, index, "input"), pass_.math);
}

TENSORLOADER_ENTRY TensorView<const float> OperatorContext::output_gradient(std::size_t index) const {
    return detail::view_gradient(detail::tensor_at(pass_.outputs, index, "output"), pass_.math);
}

TENSORLOADER_ENTRY OperatorContext::UntypedView OperatorContext::input_of_type(std::size_t index, DType type) const {
    const detail::PassTensor& tensor = detail::tensor_at(pass_.inputs, index, "input");
    detail::require_type(tensor, type);
    return {tensor.data, tensor.shape};
}

TENSORLOADER_ENTRY OperatorContext::UntypedView OperatorContext::output_of_type(std::size_t index, DType type) const {
    const detail::PassTensor& tensor = detail::tensor_at(pass_.outputs, index, "output");
    detail::require_type(tensor, type);
    return {tensor.data, tensor.shape};
}

} // namespace tensorloader::nn
