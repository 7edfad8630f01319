// One job for broadcasting, transposing and summing: each result is a sum of terms in up to three strided tensors.
#pragma once

#include <tensorloader/nn/jobs/target.hpp>

#include <array>

namespace tensorloader::nn::detail {

enum class Term { x, x_plus_y, x_minus_y, x_times_y, x_over_y, x_times_y_over_z, x_minus_y_times_z, x_over_root_y };

/// A tensor as a term reads it. Axes are counted from the last, so that shapes line up as they do in NumPy.
struct Reading {
    Reading() = default;
    Reading(const float* values, const Shape& shape) : data(values) {
        Index stride = 1;
        for (int back = 0; back < shape.rank(); ++back) {
            const Index extent = shape.end()[-1 - back];
            strides[back] = extent == 1 ? 0 : stride;
            stride *= extent;
        }
    }

    const float* data = nullptr;
    Index strides[Shape::max_rank] = {};
};

struct Zip {
    /// Some of the axes, from the innermost on.
    struct Axes {
        int rank = 0;
        Index size = 1;
        int extents[Shape::max_rank] = {1}, strides[Shape::max_rank][3] = {};

        /// Adds each operand's offset for a place along these axes.
        TENSORLOADER_HOST_DEVICE void advance(Index place, Index* offsets) const {
            for (int axis = 0; axis < rank; ++axis) {
                const Index digit = peel(place, extents[axis]);
                for (int k = 0; k < 3; ++k) offsets[k] += digit * strides[axis][k];
            }
        }
    };

    /// The terms are laid out as `whole`. Axes on which `result` has 1, or nothing, are summed.
    Zip(Term kind, const Shape& whole, const std::array<Reading, 3>& readings, const Shape& result, Target target,
        float factor = 1)
        : term(kind), to(target), scale(factor) {
        for (int back = 0; back < whole.rank(); ++back) {
            const Index extent = whole.end()[-1 - back];
            if (extent == 1) continue;
            Axes& axes = back < result.rank() && result.end()[-1 - back] == extent ? kept : summed;
            bool joins = axes.rank > 0;
            for (int k = 0; joins && k < 3; ++k)
                joins =
                    readings[k].strides[back] == Index{axes.strides[axes.rank - 1][k]} * axes.extents[axes.rank - 1];
            if (!joins) {
                for (int k = 0; k < 3; ++k) axes.strides[axes.rank][k] = static_cast<int>(readings[k].strides[back]);
                axes.extents[axes.rank++] = 1;
            }
            axes.extents[axes.rank - 1] *= static_cast<int>(extent);
            axes.size *= extent;
        }
        for (int k = 0; k < 3; ++k) operands[k] = readings[k].data;
        count = kept.size;
    }

    /// Without a sum.
    Zip(Term kind, const Shape& whole, const std::array<Reading, 3>& readings, Target target, float factor = 1)
        : Zip(kind, whole, readings, whole, target, factor) {}

    TENSORLOADER_HOST_DEVICE void operator()(Index i) const {
        Index piece = i;
        const Index place = peel(piece, kept.size);
        float sum = 0;
        for (Index j = piece; j < summed.size; j += pieces) {
            Index at[3] = {};
            kept.advance(place, at), summed.advance(j, at);
            const float value = evaluate(operands[0][at[0]], operands[1] != nullptr ? operands[1][at[1]] : 0,
                                         operands[2] != nullptr ? operands[2][at[2]] : 0);
            sum = j == piece ? value : sum + value;
        }
        to.put(i, scale * sum);
    }

    TENSORLOADER_HOST_DEVICE float evaluate(float x, float y, float z) const {
        switch (term) {
        case Term::x: return x;
        case Term::x_plus_y: return x + y;
        case Term::x_minus_y: return x - y;
        case Term::x_times_y: return x * y;
        case Term::x_over_y: return x / y;
        case Term::x_times_y_over_z: return x * y / z;
        case Term::x_minus_y_times_z: return (x - y) * z;
        default: return x / sqrtf(y + epsilon);
        }
    }

    Term term;
    const float* operands[3] = {};
    Axes kept, summed;
    Target to;
    float scale, epsilon = 0;
    Index pieces = 1; ///< With more, the result is as many partial sums, one after another.
    Index count;
};

inline Zip copy(const float* from, Target to, Index count) { return {Term::x, {count}, {Reading(from, {count})}, to}; }

} // namespace tensorloader::nn::detail
