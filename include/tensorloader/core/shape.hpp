// The extents of a tensor, held without allocation.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <concepts>
#include <iosfwd>
#include <span>
#include <string>

namespace tensorloader {

/// The type of `variable`.
struct Variable {
    explicit Variable() = default;
};

/// Stands for a first axis whose extent differs from sample to sample, as in `Shape{variable, 80}`.
inline constexpr Variable variable{};

/// Up to eight extents, none negative. With none, it is the shape of a scalar. A field's shape may start with
/// `variable`. Such a shape has no first extent and no count of elements, and asking for either throws.
class Shape {
public:
    static constexpr int max_rank = 8;

    constexpr Shape() = default;

    template <std::integral... Extents> constexpr Shape(Extents... extents) { (append(extents), ...); }

    template <std::integral... Extents>
    constexpr Shape(Variable /*first*/, Extents... others) : extents_{variable_extent}, rank_(1) {
        (append(others), ...);
    }

    constexpr explicit Shape(std::span<const Index> extents) {
        for (const Index extent : extents) append(extent);
    }

    constexpr int rank() const { return rank_; }

    constexpr bool is_variable() const { return extents_[0] == variable_extent; }

    constexpr Index operator[](Index axis) const {
        if (axis < 0 || axis >= rank_) detail::fail({"shape[", axis, "]: the shape has ", rank_, " axes."});
        if (axis == 0 && is_variable()) fail_variable();
        return extents_[axis];
    }

    /// The product of the extents. Throws if it does not fit an Index.
    constexpr Index elements() const {
        if (is_variable()) fail_variable();
        Index product = 1;
        bool overflow = false;
        for (const Index extent : *this) {
            if (extent == 0) return 0;
            // Every view of a batch comes here, and small numbers need no division.
            const bool is_small = product <= INT32_MAX && extent <= INT32_MAX;
            overflow = overflow || (!is_small && product > INT64_MAX / extent);
            if (!overflow) product *= extent;
        }
        if (overflow) fail_overflow();
        return product;
    }

    /// A variable axis is -1 here, which no shape can be made from.
    constexpr const Index* begin() const { return extents_; }
    constexpr const Index* end() const { return extents_ + rank_; }

    constexpr bool operator==(const Shape&) const = default;

    /// For the library's own code.
    friend Shape detail_with_variable_first(Shape shape) {
        shape.extents_[0] = variable_extent;
        return shape;
    }

    /// For the library's own code. It sets `shape` to `inner` with one more axis in front. `inner` must not be
    /// variable, and must have fewer than `max_rank` axes, as a field's shape has.
    friend void detail_set_with_first_axis(Shape& shape, Index extent, const Shape& inner) {
        shape.extents_[0] = extent;
        for (int axis = 1; axis < max_rank; ++axis) shape.extents_[axis] = inner.extents_[axis - 1];
        shape.rank_ = inner.rank_ + 1;
    }

private:
    static constexpr Index variable_extent = -1;

    template <std::integral T> constexpr void append(T extent) {
        if (rank_ == max_rank) detail::fail({"a shape has at most ", max_rank, " axes. Merge some of them."});
        if (static_cast<Index>(extent) < 0)
            detail::fail({"a shape's extent must be from 0 to 2^63 - 1, but axis ", rank_, " is ", extent, "."});
        extents_[rank_] = static_cast<Index>(extent);
        ++rank_;
    }

    [[noreturn]] void fail_overflow() const;
    [[noreturn]] void fail_variable() const;

    Index extents_[max_rank] = {};
    int rank_ = 0;
};

/// "[28, 28]", "[variable, 80]", or "[]" for a scalar.
TENSORLOADER_COLD inline std::string to_string(const Shape& shape) {
    std::string text;
    for (const Index extent : shape) text += extent < 0 ? "variable" : detail::join({text.empty() ? "" : ", ", extent});
    return detail::join({"[", text, "]"});
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Shape& shape) {
    return out << to_string(shape);
}

inline void Shape::fail_overflow() const {
    detail::fail({"the shape ", to_string(*this), " has more than 2^63 - 1 elements. Check its extents."});
}

inline void Shape::fail_variable() const {
    detail::fail(
        {"the shape ", to_string(*this), " has no one size, because its first axis varies from sample to sample."});
}

namespace detail {

/// `inner` with one more axis in front.
inline Shape with_first_axis(Index extent, const Shape& inner) {
    if (inner.is_variable())
        fail({"the shape ", to_string(inner), " cannot follow another axis: only a first axis may vary."});
    Index extents[Shape::max_rank + 1] = {extent};
    for (int axis = 0; axis < inner.rank(); ++axis) extents[axis + 1] = inner.begin()[axis];
    return Shape(std::span<const Index>(extents, inner.rank() + 1));
}

/// `inner` with a variable axis in front.
inline Shape with_variable_axis(const Shape& inner) { return detail_with_variable_first(with_first_axis(0, inner)); }

/// `inner` with one more axis behind.
inline Shape with_last_axis(const Shape& inner, Index extent) {
    Index extents[Shape::max_rank + 1] = {};
    for (int axis = 0; axis < inner.rank(); ++axis) extents[axis] = inner.begin()[axis];
    extents[inner.rank()] = extent;
    return Shape(std::span<const Index>(extents, inner.rank() + 1));
}

/// The product of the extents after `axis`, which is that axis's stride in row-major order.
inline Index elements_after(const Shape& shape, Index axis) {
    return Shape(std::span(shape.begin() + axis + 1, shape.end())).elements();
}

inline Shape without_first_axis(const Shape& shape) { return Shape(std::span(shape.begin() + 1, shape.end())); }

} // namespace detail
} // namespace tensorloader
