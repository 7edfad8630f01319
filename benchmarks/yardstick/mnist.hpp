// The mnist workload: rows of 784 bytes become floats from 0 to 1, and their labels become 64-bit integers.
#pragma once

#include "comparison.hpp"
#include "epoch_order.hpp"
#include "tuning.hpp"

#include <tensorloader/tensorloader.hpp>

#include <immintrin.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace yardstick::mnist {

constexpr std::size_t samples = 60000;
constexpr std::size_t batch_size = 256;
constexpr int row_bytes = 784;
/// How many rows before its use a row is prefetched.
constexpr std::size_t prefetch_rows = 4;

/// Converts and scales one register's worth of pixels. `to` is aligned to 32 bytes.
__attribute__((target("avx2"), always_inline)) inline void convert(const std::uint8_t* from, __m256 scale, float* to) {
    const __m128i bytes = _mm_loadl_epi64(reinterpret_cast<const __m128i*>(from));
    _mm256_store_ps(to, scale * _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(bytes)));
}

/// While it converts a cache line of one row, it prefetches the same line of the row that is `ahead` places later.
/// There are `known` indices, which may be more than the rows.
YARDSTICK_LOOP inline void make_batch(const std::uint8_t* pixels, const std::uint8_t* classes,
                                      const std::uint32_t* indices, std::size_t rows, std::size_t known, float* out,
                                      std::int64_t* labels, std::size_t ahead) {
    constexpr int bytes_in_whole_lines = row_bytes / cache_line_bytes * cache_line_bytes;
    const __m256 scale = _mm256_set1_ps(1 / 255.f);
    for (std::size_t i = 0; i < rows; ++i) {
        const std::uint8_t* row = pixels + indices[i] * std::size_t{row_bytes};
        const std::uint8_t* later_row = pixels + indices[std::min(i + ahead, known - 1)] * std::size_t{row_bytes};
        for (int line = 0; line < bytes_in_whole_lines; line += cache_line_bytes) {
            __builtin_prefetch(later_row + line);
#pragma GCC unroll 8
            for (int k = line; k < line + cache_line_bytes; k += lanes) convert(row + k, scale, out + k);
        }
        __builtin_prefetch(later_row + row_bytes - 1);
        for (int k = bytes_in_whole_lines; k < row_bytes; k += lanes) convert(row + k, scale, out + k);
        labels[i] = classes[indices[i]];
        out += row_bytes;
    }
}

/// Returns the loader's speed as a fraction of make_batch's, in batches of `rows`.
inline double compare(const std::uint8_t* pixels, const std::uint8_t* classes, const Outputs& outputs, int threads,
                      std::size_t rows = batch_size) {
    const auto data = tl::zip(field_over(pixels, {samples, row_bytes}, "x"), field_over(classes, {samples}, "y"));
    const tl::LoaderOptions options{
        .batch_size = static_cast<tl::Index>(rows),
        .transforms = {tl::on("x", tl::scale(1 / 255.f)), tl::on("y", tl::cast(tl::DType::i64))}};

    return relative_speed(data, options, threads, [&](BatchRange range) {
        for_each_batch(EpochOrder(samples, range.epoch), range, rows,
                       [&](const std::uint32_t* indices, std::size_t known) {
                           make_batch(pixels, classes, indices, rows, known, outputs.samples[range.thread],
                                      outputs.labels[range.thread], prefetch_rows);
                       });
    });
}

} // namespace yardstick::mnist
