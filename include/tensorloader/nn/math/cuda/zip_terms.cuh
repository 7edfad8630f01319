// A Zip's terms as a kernel reads them: with offsets of 32 bits, and with no division.
#pragma once

#include <tensorloader/arch/cuda/divisor.hpp>
#include <tensorloader/nn/jobs/zip.hpp>

#include <algorithm>

namespace tensorloader::nn::detail {

/// `Operands` is 1 for `Term::x`, which is most of the work and needs only one offset. It is `zip_operands` otherwise.
template <int Operands> class ZipTerms {
public:
    /// A place in each operand.
    struct Offsets {
        unsigned of[Operands] = {};
    };

    explicit ZipTerms(const Zip& job) : term_(job.term), epsilon_(job.epsilon), kept_(job.kept), summed_(job.summed) {
        std::copy_n(job.operands, Operands, operands_);
    }

    /// Where the first term of a result is.
    TENSORLOADER_HOST_DEVICE Offsets first_of(unsigned result) const { return kept_.advance({}, result); }

    /// Where a later term of the same result is.
    TENSORLOADER_HOST_DEVICE Offsets later(Offsets first, unsigned term) const { return summed_.advance(first, term); }

    TENSORLOADER_HOST_DEVICE float value(Offsets at) const {
        const float x = operands_[0][at.of[0]];
        if constexpr (Operands == 1) {
            return x;
        } else {
            const float y = operands_[1] != nullptr ? operands_[1][at.of[1]] : 0;
            const float z = operands_[2] != nullptr ? operands_[2][at.of[2]] : 0;
            return evaluate_term(term_, x, y, z, epsilon_);
        }
    }

private:
    class Axes {
    public:
        explicit Axes(const Zip::Axes& axes) : outermost_(std::max(axes.rank - 1, 1)) {
            for (int axis = 0; axis < axes.rank; ++axis) {
                extents_[axis] = cuda::Divisor(std::max(axes.extents[axis], 1)); // An empty axis is never read.
                std::copy_n(axes.strides[axis], Operands, strides_[axis]);
            }
        }

        TENSORLOADER_HOST_DEVICE Offsets advance(Offsets at, unsigned place) const {
            // Most jobs have at most two axes, and so skip the loop. The outermost axis needs no quotient.
            move(at, 0, extents_[0].peel(place));
            for (int axis = 1; axis < outermost_; ++axis) move(at, axis, extents_[axis].peel(place));
            move(at, outermost_, place);
            return at;
        }

    private:
        TENSORLOADER_HOST_DEVICE void move(Offsets& at, int axis, unsigned steps) const {
            for (int k = 0; k < Operands; ++k) at.of[k] += steps * strides_[axis][k];
        }

        int outermost_; ///< There are at least two axes. One that the job lacks has the extent 1.
        cuda::Divisor extents_[Shape::max_rank];
        unsigned strides_[Shape::max_rank][Operands] = {};
    };

    Term term_;
    float epsilon_;
    const float* operands_[Operands] = {};
    Axes kept_;
    Axes summed_;
};

} // namespace tensorloader::nn::detail
