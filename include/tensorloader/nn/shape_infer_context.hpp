// All that an operator's shape rule sees.
#pragma once

#include <tensorloader/nn/attributes.hpp>
#include <tensorloader/nn/extent.hpp>

#include <optional>
#include <span>
#include <utility>

namespace tensorloader::nn {
namespace detail {

/// What is known of a value before any pass has run.
struct Type {
    SymbolicShape shape{};
    DType dtype = DType::f32;
};

} // namespace detail

/// A rule throws if the inputs do not fit. The graph puts the node's name and its inputs' shapes before the message.
class ShapeInferContext : public detail::AttributeReader {
public:
    /// Only the graph makes one.
    ShapeInferContext(const Attributes& attributes, std::span<const detail::Type> inputs,
                      std::span<std::optional<detail::Type>> outputs)
        : AttributeReader(attributes), inputs_(inputs), outputs_(outputs) {}

    std::size_t input_count() const { return inputs_.size(); }
    const SymbolicShape& input_shape(std::size_t input) const { return at(input).shape; }
    DType input_type(std::size_t input) const { return at(input).dtype; }

    /// Call it for each output.
    void set_output_shape(std::size_t output, SymbolicShape shape, DType type = DType::f32) const {
        if (output >= outputs_.size()) detail::fail({"there is no output ", output, " among ", outputs_.size(), "."});
        detail::check_size(shape);
        outputs_[output] = detail::Type{std::move(shape), type};
    }

private:
    const detail::Type& at(std::size_t input) const {
        if (input >= inputs_.size()) detail::fail({"there is no input ", input, " among ", inputs_.size(), "."});
        return inputs_[input];
    }

    std::span<const detail::Type> inputs_;
    std::span<std::optional<detail::Type>> outputs_;
};

namespace detail {

/// The shape rule of an operator whose output has the shape of its first input.
inline void same_shape(const ShapeInferContext& context) { context.set_output_shape(0, context.input_shape(0)); }

} // namespace detail
} // namespace tensorloader::nn
