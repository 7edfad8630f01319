// Broadcasting, transposing and summing on a GPU. sum_plan.cuh says which thread takes which term.
#pragma once

#include <tensorloader/nn/math/cuda/launch.cuh>
#include <tensorloader/nn/math/cuda/sum_plan.cuh>
#include <tensorloader/nn/math/cuda/zip_terms.cuh>

#include <algorithm>

namespace tensorloader::nn::detail {

template <int Operands> struct ZipTask {
    explicit ZipTask(const Zip& job)
        : terms(job), to(job.to), scale(job.scale), results(static_cast<unsigned>(job.count)) {}

    ZipTerms<Operands> terms;
    Target to;
    float scale;
    unsigned results;
};

/// Each thread makes one result, of one term.
template <int Operands> __global__ void zip_elements(const __grid_constant__ ZipTask<Operands> task) {
    const unsigned result = blockIdx.x * blockDim.x + threadIdx.x;
    if (result >= task.results) return;
    task.to.put(result, task.scale * task.terms.value(task.terms.first_of(result)));
}

template <int Operands> struct SumTask : ZipTask<Operands> {
    SumTask(const Zip& job, const SumPlan& plan)
        : ZipTask<Operands>(job), length(static_cast<unsigned>(job.summed.size)),
          step(static_cast<unsigned>(plan.pieces * plan.lanes)), lanes_adjacent(plan.lanes_adjacent), lanes(plan.lanes),
          tile(plan.tile), tiles(plan.tiles) {}

    unsigned length; ///< The terms of one result.
    unsigned step;   ///< From one of a thread's terms to its next.
    bool lanes_adjacent;
    cuda::Divisor lanes;
    cuda::Divisor tile;
    cuda::Divisor tiles;
};

/// Each block sums one piece for one tile of results. The target is [pieces, results].
template <int Operands>
__global__ void __launch_bounds__(SumPlan::most_threads) zip_sums(const __grid_constant__ SumTask<Operands> task) {
    __shared__ float lane_sums[SumPlan::most_threads]; // It is [lanes, tile].
    const unsigned lanes = task.lanes.value();
    const unsigned tile = task.tile.value();
    unsigned piece = blockIdx.x;
    const unsigned first_result = task.tiles.peel(piece) * tile;

    unsigned outer = threadIdx.x;
    const unsigned inner = task.lanes_adjacent ? task.lanes.peel(outer) : task.tile.peel(outer);
    const unsigned lane = task.lanes_adjacent ? inner : outer;
    const unsigned place_in_tile = task.lanes_adjacent ? outer : inner;

    float sum = 0;
    if (first_result + place_in_tile < task.results) {
        const auto first = task.terms.first_of(first_result + place_in_tile);
        for (unsigned term = piece * lanes + lane; term < task.length; term += task.step)
            sum += task.terms.value(task.terms.later(first, term));
    }
    lane_sums[lane * tile + place_in_tile] = sum;
    __syncthreads();

    // The first threads of the block each finish one result.
    const unsigned result = first_result + threadIdx.x;
    if (threadIdx.x >= tile || result >= task.results) return;
    float total = 0;
    for (unsigned other = 0; other < lanes; ++other) total += lane_sums[other * tile + threadIdx.x];
    task.to.put(piece * task.results + result, task.scale * total);
}

/// Queues Zip jobs on one stream.
class DeviceZipper {
public:
    DeviceZipper(Math& math, cudaStream_t stream) : math_(math), stream_(stream) {}

    void execute(const Zip& job) {
        if (job.count == 0) return;
        if (job.term == Term::x)
            execute_with<1>(job);
        else
            execute_with<zip_operands>(job);
    }

private:
    template <int Operands> void execute_with(const Zip& job) {
        if (job.summed.size == 1) {
            constexpr Index most_threads = 256;
            const Index threads = std::min(job.count, most_threads);
            launch_kernel(zip_elements<Operands>, ZipTask<Operands>(job), {divide_up(job.count, threads), threads},
                          stream_);
            return;
        }
        const SumPlan plan(job);
        if (plan.pieces == 1) {
            launch_sums<Operands>(job, plan);
            return;
        }
        // One launch leaves a sum for each piece, and a second adds those.
        const Shape shape{plan.pieces, job.count};
        Zip first = job;
        first.to = {piece_sums_.reserve(math_, shape.elements())};
        first.scale = 1;
        launch_sums<Operands>(first, plan);

        const Zip second(Term::x, shape, {Reading(first.to.data, shape)}, {job.count}, job.to, job.scale);
        SumPlan uncut(second);
        uncut.pieces = 1;
        launch_sums<1>(second, uncut);
    }

    template <int Operands> void launch_sums(const Zip& job, const SumPlan& plan) const {
        const LaunchSize size{.blocks = plan.pieces * plan.tiles, .threads = plan.lanes * plan.tile};
        launch_kernel(zip_sums<Operands>, SumTask<Operands>(job, plan), size, stream_);
    }

    Math& math_;
    cudaStream_t stream_;
    MathArray<float> piece_sums_;
};

} // namespace tensorloader::nn::detail
