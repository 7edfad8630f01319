// How the sums of a Zip are shared among a GPU's threads.
//
// A block makes a tile of neighbouring results. Each of those has several threads, its lanes, which take its terms in
// rotation. If that would leave most of the GPU idle, each sum is also cut into pieces, which go to different blocks.
#pragma once

#include <tensorloader/nn/jobs/zip.hpp>

#include <algorithm>

namespace tensorloader::nn::detail {

/// It depends on the job's sizes alone, so terms are added in the same order in every run and on every GPU.
struct SumPlan {
    static constexpr int most_threads = 512; ///< In a block.

    /// The job has at least one result.
    explicit SumPlan(const Zip& job)
        : lanes_adjacent(job.summed.strides[0][0] == 1), lanes(choose_lanes(job, lanes_adjacent)),
          tile(std::min(job.count, most_threads / lanes)), tiles(divide_up(job.count, tile)),
          pieces(choose_pieces(job, lanes)) {}

    /// Neighbouring threads should read neighbouring addresses. So they are lanes of one result if its terms lie side
    /// by side in memory, and otherwise they belong to neighbouring results.
    bool lanes_adjacent;
    Index lanes;
    Index tile; ///< How many results a block makes.
    Index tiles;
    Index pieces;

private:
    /// Fewer terms than this do not repay what it costs to start a thread.
    static constexpr Index terms_per_lane = 8;

    static Index choose_lanes(const Zip& job, bool adjacent) {
        // One thread adds up all the lanes of a result, so it has more than a warp only to fill its block.
        constexpr Index warp = 32;
        constexpr Index most_lanes = 128;
        // A GPU reads memory in sectors of 32 bytes.
        constexpr Index floats_per_sector = 8;
        const Index most = std::clamp(most_threads / job.count, warp, most_lanes);
        const Index least = adjacent ? std::clamp<Index>(job.summed.size, 1, floats_per_sector) : 1;
        return std::clamp(divide_up(job.summed.size, terms_per_lane), least, most);
    }

    static Index choose_pieces(const Zip& job, Index lanes) {
        // Pieces need a second launch, which a lane of up to this many terms does not repay.
        constexpr Index longest_uncut_lane = 32;
        // An H100 runs about this many threads at once.
        constexpr Index enough_threads = Index{1} << 18;
        if (job.summed.size <= lanes * longest_uncut_lane) return 1;
        return std::min(divide_up(job.summed.size, lanes * terms_per_lane),
                        divide_up(enough_threads, job.count * lanes));
    }
};

} // namespace tensorloader::nn::detail
