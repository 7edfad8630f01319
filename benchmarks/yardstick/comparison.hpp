// The method: a tuned loop and a loader make alternate epochs from the same memory, and the result is the median ratio
// of their times.
#pragma once

#include "epoch_order.hpp"

#include <tensorloader/tensorloader.hpp>

#include <immintrin.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>
#include <thread>
#include <vector>

namespace yardstick {

namespace tl = tensorloader;

constexpr int most_threads = 2;

/// Where each thread of a tuned loop writes its batches. Every batch overwrites the one before.
struct Outputs {
    float* samples[most_threads];
    float* targets[most_threads];
    std::int64_t* labels[most_threads];
};

/// The consecutive batches of one epoch that one thread of a tuned loop makes.
struct BatchRange {
    int epoch;
    int thread;
    std::size_t first;
    std::size_t end;
};

/// Calls `make(indices, known)` for each batch of the range. The indices of many small batches are worked out at once,
/// so that a loop can prefetch beyond its own batch: `known` counts those from this batch on, and zeros follow them.
template <class Make> void for_each_batch(const EpochOrder& order, BatchRange range, std::size_t rows, Make make) {
    constexpr std::size_t furthest_prefetch = 64;
    std::uint32_t indices[EpochOrder::most_rows + furthest_prefetch] = {};
    const std::size_t end = range.end * rows;
    for (std::size_t first = range.first * rows; first < end; first += EpochOrder::most_rows) {
        const std::size_t count = std::min<std::size_t>(EpochOrder::most_rows, end - first);
        order.fill(first, count, indices);
        for (std::size_t row = 0; row < count; row += rows) make(indices + row, count - row);
    }
}

/// A dataset of one field that reads `values` in place.
template <class T> auto field_over(const T* values, const tl::Shape& shape, const char* name) {
    return tl::array(std::span<const T>(values, shape.elements()), shape, name);
}

template <class Function> double seconds_taken_by(Function function) {
    const auto start = std::chrono::steady_clock::now();
    function();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Runs two epochs of a tuned loop, and returns the seconds that the second took. With two threads, each makes half of
/// the batches. They spin until both have done the first epoch, so that starting and waking a thread are not timed.
template <class Tuned> double time_tuned_epochs(Tuned& tuned, int first, int second, std::size_t batches, int threads) {
    std::atomic<int> halves_done = 0;
    const auto run_epoch = [&](int epoch, int thread) {
        tuned(BatchRange{.epoch = epoch,
                         .thread = thread,
                         .first = batches * thread / threads,
                         .end = batches * (thread + 1) / threads});
        ++halves_done;
        const int wanted = epoch == first ? threads : 2 * threads;
        while (halves_done < wanted) _mm_pause();
    };
    std::thread helper;
    if (threads > 1)
        helper = std::thread([&] {
            run_epoch(first, 1);
            run_epoch(second, 1);
        });
    run_epoch(first, 0);
    const double seconds = seconds_taken_by([&] { run_epoch(second, 0); });
    if (threads > 1) helper.join();
    return seconds;
}

template <class Loader> void run_loader_epoch(Loader& loader) {
    // The empty assembly makes the compiler assume that each batch is read.
    for (auto& batch : loader) asm volatile("" : : "r"(batch.template get<float>("x").data()) : "memory");
}

/// Returns the speed of a shuffling loader over `data` as a fraction of the speed of `tuned`, which is called with a
/// BatchRange. For one thread the loader has no workers, and otherwise it has its default.
template <class Data, class Tuned>
double relative_speed(const Data& data, tl::LoaderOptions options, int threads, Tuned tuned) {
    constexpr int epochs = 11;
    constexpr std::chrono::milliseconds prefetching_time(20);

    options.sampler = tl::Shuffle{};
    options.tail = tl::Tail::drop;
    if (threads == 1) options.workers = 0;
    tl::DataLoader loader(data, options);
    const std::size_t batches = loader.size();

    std::vector<double> ratios;
    for (int epoch = 0; epoch < epochs; ++epoch) {
        // Each is timed on the second of two epochs, because the loader has made the start of the first in the pause.
        const double tuned_seconds = time_tuned_epochs(tuned, epochs + epoch, epoch, batches, threads);
        run_loader_epoch(loader);
        const double loader_seconds = seconds_taken_by([&] { run_loader_epoch(loader); });
        ratios.push_back(tuned_seconds / loader_seconds);
        // The workers go on into the next epoch, and must be idle again before the tuned loop is timed.
        std::this_thread::sleep_for(prefetching_time);
    }
    std::sort(ratios.begin(), ratios.end());
    return ratios[ratios.size() / 2];
}

} // namespace yardstick
