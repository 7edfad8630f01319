// The tabular workload: rows of 28 floats and their targets are gathered from a table far larger than the caches. The
// same is done for rows of 7 floats.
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
constexpr std::size_t narrow_columns = 7;
/// How many rows before its use a row is prefetched.
constexpr std::size_t prefetch_rows = 16;
constexpr std::size_t narrow_prefetch_rows = 32;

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

/// The same for rows of 7 floats. Each is copied as one register, whose last float the next row overwrites.
YARDSTICK_LOOP inline void make_narrow_batch(const float* features, const float* values, const std::uint32_t* indices,
                                             std::size_t rows, float* out, float* targets) {
    for (std::size_t i = 0; i < rows; ++i) {
        const std::size_t later = indices[i + narrow_prefetch_rows];
        __builtin_prefetch(features + later * narrow_columns);
        __builtin_prefetch(features + later * narrow_columns + lanes - 1);
        __builtin_prefetch(values + later);
        _mm256_storeu_ps(out + i * narrow_columns, _mm256_loadu_ps(features + indices[i] * narrow_columns));
        targets[i] = values[indices[i]];
    }
}

/// Returns the loader's speed as a fraction of make_batch's, in batches of `rows`.
inline double compare(const float* features, const float* values, const Outputs& outputs, int threads,
                      std::size_t rows = batch_size) {
    const auto data = tl::zip(field_over(features, {samples, columns}, "x"), field_over(values, {samples}, "y"));

    return relative_speed(data, {.batch_size = static_cast<tl::Index>(rows)}, threads, [&](BatchRange range) {
        for_each_batch(EpochOrder(samples, range.epoch), range, rows, [&](const std::uint32_t* indices, std::size_t) {
            make_batch(features, values, indices, rows, outputs.samples[range.thread], outputs.targets[range.thread],
                       prefetch_rows);
        });
    });
}

/// Returns the loader's speed as a fraction of make_narrow_batch's.
inline double compare_narrow(const float* features, const float* values, const Outputs& outputs, int threads) {
    const auto data = tl::zip(field_over(features, {samples, narrow_columns}, "x"), field_over(values, {samples}, "y"));

    return relative_speed(data, {.batch_size = batch_size}, threads, [&](BatchRange range) {
        for_each_batch(EpochOrder(samples, range.epoch), range, batch_size,
                       [&](const std::uint32_t* indices, std::size_t) {
                           make_narrow_batch(features, values, indices, batch_size, outputs.samples[range.thread],
                                             outputs.targets[range.thread]);
                       });
    });
}

} // namespace yardstick::tabular
