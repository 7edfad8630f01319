// Adds a batch's scores to the running sums, with one block of threads.
#pragma once

#include <tensorloader/nn/jobs/score.hpp>
#include <tensorloader/nn/math/cuda/launch.cuh>

#include <algorithm>

namespace tensorloader::nn::detail {

/// What one thread found in its rows. Shared memory allows no default values, so this cannot be a Tally.
struct RowSums {
    double loss;
    Index correct;
    double correct_weight;
    double weight;
    Index first_refused; ///< It is the number of rows if none was refused.
};

/// The threads take the rows in rotation, and then the first adds up their sums in order. It is a template so that
/// several units of a program can define it.
template <int MostThreads> __global__ void add_up_rows(const __grid_constant__ AddUp job) {
    __shared__ RowSums thread_sums[MostThreads];
    Tally own;
    Index first_refused = job.rows;
    for (Index row = threadIdx.x; row < job.rows; row += blockDim.x) {
        if (job.scores[row].refused && row < first_refused) first_refused = row;
        job.add_row(own, row);
    }
    thread_sums[threadIdx.x] = {own.loss, own.correct, own.correct_weight, own.weight, first_refused};
    __syncthreads();

    if (threadIdx.x != 0) return;
    if (job.restart) job.record->tally = {};
    Tally tally = job.record->tally;
    for (unsigned thread = 0; thread < blockDim.x; ++thread) {
        const RowSums& sums = thread_sums[thread];
        tally.loss += sums.loss;
        tally.correct += sums.correct;
        tally.correct_weight += sums.correct_weight;
        tally.weight += sums.weight;
        if (sums.first_refused < first_refused) first_refused = sums.first_refused;
    }
    tally.samples += job.rows;
    if (first_refused < job.rows)
        job.note_bad_label(first_refused);
    else
        job.record->tally = tally;
}

inline void launch_add_up(const AddUp& job, cudaStream_t stream) {
    constexpr int most_threads = 256;
    constexpr Index rows_per_thread = 8;
    const Index threads = std::clamp<Index>(divide_up(job.rows, rows_per_thread), 1, most_threads);
    launch_kernel(add_up_rows<most_threads>, job, {.blocks = 1, .threads = threads}, stream);
}

} // namespace tensorloader::nn::detail
