// A rank-4 shape with named axes, and with the members of TensorRT's class of that name.
#pragma once

#include <tensorloader/core/shape.hpp>

namespace tensorloader {

/// What an axis counts, in TensorRT's spelling. An index axis counts samples.
enum class DimensionType { kSPATIAL, kCHANNEL, kINDEX, kSEQUENCE };

/// Samples, channels, height and width. Converts to and from a Shape of rank 4.
class DimsNCHW {
public:
    static constexpr int MAX_DIMS = Shape::max_rank; // NOLINT(readability-identifier-naming)

    constexpr DimsNCHW() = default;

    template <std::integral N, std::integral C, std::integral H, std::integral W>
    constexpr DimsNCHW(N n, C c, H h, W w) : DimsNCHW(Shape(n, c, h, w)) {}

    constexpr DimsNCHW(const Shape& shape) {
        require_rank_4(shape.rank());
        for (int axis = 0; axis < shape.rank(); ++axis) d[axis] = shape[axis];
    }

    constexpr Index& n() { return d[0]; }
    constexpr Index& c() { return d[1]; }
    constexpr Index& h() { return d[2]; }
    constexpr Index& w() { return d[3]; }
    constexpr Index n() const { return d[0]; }
    constexpr Index c() const { return d[1]; }
    constexpr Index h() const { return d[2]; }
    constexpr Index w() const { return d[3]; }

    /// Throws if `nbDims` has been changed.
    constexpr operator Shape() const {
        require_rank_4(nbDims);
        return {n(), c(), h(), w()};
    }

    constexpr bool operator==(const DimsNCHW&) const = default;
    constexpr bool operator==(const Shape& shape) const { return shape == operator Shape(); }

    int nbDims = 4;
    Index d[MAX_DIMS] = {}; ///< The first four are n, c, h and w.
    DimensionType type[MAX_DIMS] = {DimensionType::kINDEX, DimensionType::kCHANNEL, DimensionType::kSPATIAL,
                                    DimensionType::kSPATIAL};

private:
    static constexpr void require_rank_4(int rank) {
        if (rank != 4) detail::fail({"DimsNCHW needs a shape of rank 4, but this has rank ", rank, "."});
    }
};

} // namespace tensorloader
