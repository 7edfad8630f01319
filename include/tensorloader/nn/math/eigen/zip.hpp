// Broadcasting and summing, a run of one axis at a time.
#pragma once

#include <tensorloader/nn/math/eigen/arrays.hpp>

#include <algorithm>
#include <concepts>

namespace tensorloader::nn::detail::eigen {

/// Evaluates runs of a Zip's terms.
class Terms {
public:
    /// The most terms in one run.
    static constexpr Index longest = 1024;

    explicit Terms(const Zip& job) : job_(job) {}

    /// The run starts at `at` in each operand, and goes on by `strides`. The result lasts until the next call.
    In operator()(const Index* at, const int* strides, Index count) {
        const In x = read(0, at, strides, count);
        if (job_.term == Term::x) return x;
        const In y = read(1, at, strides, count);
        Out result(result_, count);
        switch (job_.term) {
        case Term::x_plus_y: result = x + y; break;
        case Term::x_minus_y: result = x - y; break;
        case Term::x_times_y: result = x * y; break;
        case Term::x_over_y: result = x / y; break;
        case Term::x_times_y_over_z: result = x * y / read(2, at, strides, count); break;
        case Term::x_minus_y_times_z: result = (x - y) * read(2, at, strides, count); break;
        default:
            for (Index i = 0; i < count; ++i) result[i] = job_.evaluate(x[i], y[i], 0);
        }
        return {result_, count};
    }

private:
    /// A run of operand `k`: in place if it is contiguous, and otherwise as a copy.
    In read(int k, const Index* at, const int* strides, Index count) {
        const float* first = job_.operands[k] + at[k];
        if (strides[k] == 1) return {first, count};
        if (strides[k] == 0)
            Out(gathered_[k], count).setConstant(*first);
        else
            for (Index i = 0; i < count; ++i) gathered_[k][i] = first[i * strides[k]];
        return {gathered_[k], count};
    }

    const Zip& job_;
    alignas(packet_alignment) float gathered_[zip_operands][longest];
    alignas(packet_alignment) float result_[longest];
};

/// Calls `visit(place, count)` on runs along the innermost axis that cover [first, end).
template <std::invocable<Index, Index> Visit>
void for_each_run(const Zip::Axes& axes, Index first, Index end, Visit visit) {
    while (first < end) {
        const Index count = std::min({Terms::longest, end - first, axes.extents[0] - first % axes.extents[0]});
        visit(first, count);
        first += count;
    }
}

inline void execute(Team& team, const Zip& job) {
    if (job.summed.size == 0) {
        prepare_sum(job.to, job.count);
        return;
    }
    // Where the summed axis is the contiguous one, runs go along it.
    const bool along_sum = job.summed.rank > 0 && job.summed.strides[0][0] == 1;
    constexpr Index shortest_kept_run = 64;
    const Index piece = std::max<Index>(2 * grain / job.summed.size, along_sum ? 1 : shortest_kept_run);
    team.for_pieces(job.count, piece, [&](Index first, Index length) {
        Terms terms(job);
        const auto run = [&](Index place, Index term, const Zip::Axes& along, Index count) {
            Index at[zip_operands] = {};
            job.kept.advance(place, at);
            job.summed.advance(term, at);
            return terms(at, along.strides[0], count);
        };
        if (along_sum) {
            for (Index place = first; place < first + length; ++place) {
                float sum = 0;
                for_each_run(job.summed, 0, job.summed.size,
                             [&](Index term, Index count) { sum += run(place, term, job.summed, count).sum(); });
                job.to.put(place, job.scale * sum);
            }
            return;
        }
        for_each_run(job.kept, first, first + length, [&](Index place, Index count) {
            for (Index term = 0; term < job.summed.size; ++term)
                put({job.to.data + place, job.to.add || term > 0}, count,
                    job.scale * run(place, term, job.kept, count));
        });
    });
}

} // namespace tensorloader::nn::detail::eigen
