// An operator of your own.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/core/tensor_view.hpp>
#include <tensorloader/nn/shape_infer_context.hpp>

#include <functional>
#include <memory>
#include <string>

namespace tensorloader::nn {
namespace detail {

struct Definition;
struct NodePass;

} // namespace detail

/// One node's tensors and attributes during a pass. The views last for the call.
class OperatorContext : public detail::AttributeReader {
public:
    /// Only the model makes one.
    explicit OperatorContext(const detail::NodePass& pass);

    std::size_t input_count() const;
    /// Whether the pass is part of `backward` or `train`.
    bool training() const;

    template <Element T = float> TensorView<const T> input(std::size_t index) const {
        return view_as<T>(input_of_type(index, dtype_of<T>));
    }
    /// The forward pass writes every element.
    template <Element T = float> TensorView<T> output(std::size_t index = 0) const {
        return view_as<T>(output_of_type(index, dtype_of<T>));
    }

    /// These are for the backward pass, which adds to the gradient of each input that needs one.
    bool needs_gradient(std::size_t input) const;
    TensorView<float> input_gradient(std::size_t index) const;
    TensorView<const float> output_gradient(std::size_t index = 0) const;

private:
    struct UntypedView {
        void* data;
        const Shape& shape;
    };

    template <Element T> static TensorView<T> view_as(UntypedView view) {
        return {static_cast<T*>(view.data), view.shape};
    }

    /// These throw if there is no such tensor, or if it has another type.
    UntypedView input_of_type(std::size_t index, DType type) const;
    UntypedView output_of_type(std::size_t index, DType type) const;

    const detail::NodePass& pass_;
};

/// It runs on Reference and Cpu. The order of the members is part of the interface: new ones go last.
struct Operator {
    std::string type{};
    std::function<void(const ShapeInferContext&)> infer{};
    std::function<void(const OperatorContext&)> forward{};
    /// Left out, nothing can be trained through the operator.
    std::function<void(const OperatorContext&)> backward{};
    std::size_t outputs = 1;
    /// In ONNX files. Leave it empty to supply one of ONNX's own operators.
    std::string domain = "custom";
};

namespace detail {

/// Checks a user's operator, and gives it the form that the built-in ones have.
std::shared_ptr<const Definition> define_for_user(const Operator& op);

} // namespace detail
} // namespace tensorloader::nn

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/nn/operator.ipp>
#endif
