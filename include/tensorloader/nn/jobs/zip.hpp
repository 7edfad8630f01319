// One job for broadcasting, transposing and summing: each result is a sum of terms in up to three strided tensors.
#pragma once

#include <tensorloader/nn/jobs/target.hpp>

#include <array>
#include <cmath>

namespace tensorloader::nn::detail {

/// What is computed from the operands x, y and z at each place.
enum class Term { x, x_plus_y, x_minus_y, x_times_y, x_over_y, x_times_y_over_z, x_minus_y_times_z, x_over_root_y };

TENSORLOADER_HOST_DEVICE inline float evaluate_term(Term term, float x, float y, float z, float epsilon) {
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
    Index strides[Shape::max_rank] = {}; ///< 0 along an axis on which the tensor is broadcast.
};

inline constexpr int zip_operands = 3;
using Readings = std::array<Reading, zip_operands>;

/// The axes of the terms are split into those that the result keeps and those that it sums over. An element of the job
/// is one place along the kept axes.
struct Zip {
    /// Some of the axes, from the innermost on.
    struct Axes {
        int rank = 0;
        Index size = 1;
        int extents[Shape::max_rank] = {1};
        int strides[Shape::max_rank][zip_operands] = {};

        /// Adds each operand's offset for a place along these axes.
        TENSORLOADER_HOST_DEVICE void advance(Index place, Index* offsets) const {
            for (int axis = 0; axis < rank; ++axis) {
                const Index coordinate = peel(place, extents[axis]);
                for (int k = 0; k < zip_operands; ++k) offsets[k] += coordinate * strides[axis][k];
            }
        }

        /// Adds the readings' axis `back` as the outermost. It is merged with the one before where that is possible.
        void append(const Readings& readings, int back, Index extent) {
            if (!continues(readings, back)) {
                for (int k = 0; k < zip_operands; ++k) strides[rank][k] = static_cast<int>(readings[k].strides[back]);
                extents[rank] = 1;
                ++rank;
            }
            extents[rank - 1] *= static_cast<int>(extent);
            size *= extent;
        }

        /// Whether, in every operand, axis `back` goes on just where the outermost axis so far ends.
        bool continues(const Readings& readings, int back) const {
            if (rank == 0) return false;
            for (int k = 0; k < zip_operands; ++k)
                if (readings[k].strides[back] != Index{strides[rank - 1][k]} * extents[rank - 1]) return false;
            return true;
        }
    };

    /// The terms are laid out as `whole`. Axes on which `result` has 1, or nothing, are summed.
    Zip(Term kind, const Shape& whole, const Readings& readings, const Shape& result, Target target, float factor = 1)
        : term(kind), to(target), scale(factor) {
        for (int back = 0; back < whole.rank(); ++back) {
            const Index extent = whole.end()[-1 - back];
            if (extent == 1) continue;
            Axes& axes = back < result.rank() && result.end()[-1 - back] == extent ? kept : summed;
            axes.append(readings, back, extent);
        }
        for (int k = 0; k < zip_operands; ++k) operands[k] = readings[k].data;
        count = kept.size;
    }

    /// A job that sums over no axis.
    Zip(Term kind, const Shape& whole, const Readings& readings, Target target, float factor = 1)
        : Zip(kind, whole, readings, whole, target, factor) {}

    TENSORLOADER_HOST_DEVICE void operator()(Index i) const {
        float sum = 0;
        for (Index j = 0; j < summed.size; ++j) {
            Index at[zip_operands] = {};
            kept.advance(i, at);
            summed.advance(j, at);
            const float value = evaluate(operands[0][at[0]], operands[1] != nullptr ? operands[1][at[1]] : 0,
                                         operands[2] != nullptr ? operands[2][at[2]] : 0);
            sum = j == 0 ? value : sum + value;
        }
        to.put(i, scale * sum);
    }

    TENSORLOADER_HOST_DEVICE float evaluate(float x, float y, float z) const {
        return evaluate_term(term, x, y, z, epsilon);
    }

    Term term;
    const float* operands[zip_operands] = {};
    Axes kept;
    Axes summed;
    Target to;
    float scale;
    float epsilon = 0; ///< Added under the root of `x_over_root_y`.
    Index count;
};

inline Zip copy_job(const float* from, Target to, Index count) {
    return {Term::x, {count}, {Reading(from, {count})}, to};
}

} // namespace tensorloader::nn::detail
