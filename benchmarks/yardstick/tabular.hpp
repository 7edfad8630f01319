// The tabular workload: rows of 28 floats and their targets are gathered from a table far larger than the caches.
#pragma once

#include "comparison.hpp"
#include "epoch_order.hpp"
#include "tuning.hpp"

#include <tensorloader/tensorloader.hpp>

#include <immintrin.h>

#include <cstddef>
#include <cstdint>

namespace yardstick::tabular {

constexpr std::size_t samples = 4000000;
constexpr std::size_t batch_size = 1024;
constexpr std::size_t columns = 28;
/// How many rows before its use a row is prefetched.
constexpr std::size_t prefetch_rows = 16;

/// `indices` must hold `rows + ahead` valid indices, so that the prefetching needs no bound.
YARDSTICK_LOOP inline void make_batch(const float* features, const float* values, const std::uint32_t* indices,
                                      std::size_t rows, float* out, float* targets, std::size_t ahead) {
    constexpr std::size_t floats_in_a_line = cache_line_bytes / sizeof(float);
    for (std::size_t i = 0; i < rows; ++i) {
        if (ahead != 0) {
            // A row's 112 bytes lie in up to three cache lines.
            const float* later_row = features + indices[i + ahead] * columns;
            __builtin_prefetch(later_row);
            __builtin_prefetch(later_row + floats_in_a_line);
            __builtin_prefetch(later_row + columns - 1);
            __builtin_prefetch(values + indices[i + ahead]);
        }
        // A row is three and a half registers.
        const float* row = features + indices[i] * columns;
        _mm256_storeu_ps(out, _mm256_loadu_ps(row));
        _mm256_storeu_ps(out + lanes, _mm256_loadu_ps(row + lanes));
        _mm256_storeu_ps(out + 2 * lanes, _mm256_loadu_ps(row + 2 * lanes));
        _mm_storeu_ps(out + 3 * lanes, _mm_loadu_ps(row + 3 * lanes));
        targets[i] = values[indices[i]];
        out += columns;
    }
}

/// Returns the loader's speed as a fraction of make_batch's.
inline double compare(const float* features, const float* values, const Outputs& outputs, int threads) {
    const auto data = tl::zip(field_over(features, {samples, columns}, "x"), field_over(values, {samples}, "y"));

    return relative_speed(data, {.batch_size = batch_size}, threads, [&](BatchRange range) {
        const EpochOrder order(samples, range.epoch);
        std::uint32_t indices[batch_size + prefetch_rows] = {};
        for (std::size_t batch = range.first; batch < range.end; ++batch) {
            order.fill(batch * batch_size, batch_size, indices);
            make_batch(features, values, indices, batch_size, outputs.samples[range.thread],
                       outputs.targets[range.thread], prefetch_rows);
        }
    });
}

} // namespace yardstick::tabular
