// A view of a contiguous, row-major tensor in host memory.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/shape.hpp>

namespace tensorloader {

/// Owns nothing. A view from a batch is valid while the batch lives.
template <Element T> class TensorView {
public:
    using value_type = std::remove_const_t<T>;

    TensorView() = default;
    TensorView(T* data, const Shape& shape) : data_(data), shape_(shape), size_(shape.elements()) {}

    template <Element Writable>
    TensorView(const TensorView<Writable>& other) requires std::same_as<const Writable, T>
        : data_(other.data()), shape_(other.shape()), size_(other.size()) {}

    T* data() const { return data_; }
    const Shape& shape() const { return shape_; }
    /// The number of elements.
    Index size() const { return size_; }
    T* begin() const { return data_; }
    T* end() const { return data_ + size_; }

    /// Takes one subscript an axis, and checks each. `data()` is the unchecked way in.
    template <std::integral... Subscripts> T& operator()(Subscripts... subscripts) const {
        if (shape_.rank() != sizeof...(subscripts)) fail_rank(sizeof...(subscripts));
        Index offset = 0;
        [[maybe_unused]] int axis = 0;
        (apply_subscript(static_cast<Index>(subscripts), axis, offset), ...);
        return data_[offset];
    }

private:
    /// Checks the subscript of `axis`, adds it to `offset`, and goes on to the next axis.
    void apply_subscript(Index subscript, int& axis, Index& offset) const {
        const Index extent = shape_.begin()[axis];
        if (subscript < 0 || subscript >= extent) fail_subscript(axis, subscript);
        offset = offset * extent + subscript;
        ++axis;
    }

    [[noreturn]] TENSORLOADER_COLD void fail_rank(std::size_t given) const {
        detail::fail(
            {"a view of shape ", to_string(shape_), " takes ", shape_.rank(), " subscripts, not ", given, "."});
    }

    [[noreturn]] TENSORLOADER_COLD void fail_subscript(int axis, Index subscript) const {
        detail::fail(
            {"subscript ", subscript, " is outside axis ", axis, " of a view of shape ", to_string(shape_), "."});
    }

    T* data_ = nullptr;
    Shape shape_{0};
    Index size_ = 0;
};

} // namespace tensorloader
