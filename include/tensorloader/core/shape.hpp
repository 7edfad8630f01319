// The extents of a tensor, held without allocation.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <concepts>
#include <iosfwd>
#include <span>
#include <string>

namespace tensorloader {

/// Up to eight extents, none negative. With none, it is the shape of a scalar.
class Shape {
public:
    static constexpr int max_rank = 8;

    constexpr Shape() = default;

    template <std::integral... Extents> constexpr Shape(Extents... extents) { (append(extents), ...); }

    constexpr explicit Shape(std::span<const Index> extents) {
        for (const Index extent : extents) append(extent);
    }

    constexpr int rank() const { return rank_; }

    constexpr Index operator[](Index axis) const {
        if (axis < 0 || axis >= rank_) detail::fail({"shape[", axis, "]: the shape has ", rank_, " axes."});
        return extents_[axis];
    }

    /// The product of the extents. Throws if it does not fit an Index.
    constexpr Index elements() const {
        Index product = 1;
        bool overflow = false;
        for (const Index extent : *this) {
            if (extent == 0) return 0;
            overflow = overflow || product > INT64_MAX / extent;
            if (!overflow) product *= extent;
        }
        if (overflow) fail_overflow();
        return product;
    }

    constexpr const Index* begin() const { return extents_; }
    constexpr const Index* end() const { return extents_ + rank_; }

    constexpr bool operator==(const Shape&) const = default;

private:
    template <std::integral T> constexpr void append(T extent) {
        if (rank_ == max_rank) detail::fail({"a shape has at most ", max_rank, " axes. Merge some of them."});
        if (static_cast<Index>(extent) < 0)
            detail::fail({"a shape's extent must be from 0 to 2^63 - 1, but axis ", rank_, " is ", extent, "."});
        extents_[rank_] = static_cast<Index>(extent);
        ++rank_;
    }

    [[noreturn]] void fail_overflow() const;

    Index extents_[max_rank] = {};
    int rank_ = 0;
};

/// "[28, 28]", or "[]" for a scalar.
TENSORLOADER_COLD inline std::string to_string(const Shape& shape) {
    std::string text;
    for (const Index extent : shape) text += detail::join({text.empty() ? "" : ", ", extent});
    return detail::join({"[", text, "]"});
}

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Shape& shape) {
    return out << to_string(shape);
}

inline void Shape::fail_overflow() const {
    detail::fail({"the shape ", to_string(*this), " has more than 2^63 - 1 elements. Check its extents."});
}

namespace detail {

/// `inner` with one more axis in front.
inline Shape with_first_axis(Index extent, const Shape& inner) {
    Index extents[Shape::max_rank + 1] = {extent};
    for (int axis = 0; axis < inner.rank(); ++axis) extents[axis + 1] = inner.begin()[axis];
    return Shape(std::span<const Index>(extents, inner.rank() + 1));
}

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
