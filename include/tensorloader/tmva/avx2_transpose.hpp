// Transposes rows of float or double to columns of either, in tiles of 4 x 4. Throughout, to[j * stride + i] becomes
// rows[i][j], and next[i] is a row to prefetch.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/tmva/cache_lines.hpp>
#include <tensorloader/tmva/common.hpp>

#include <cstddef>

#ifdef TENSORLOADER_AVX2

#include <immintrin.h>

namespace tensorloader::tmva::detail::avx2 {

/// The rows, and the columns, of a tile.
inline constexpr std::size_t tile_size = 4;
/// So many rows fill at least a cache line of each column.
inline constexpr std::size_t tall_strip_rows = 16;

/// Four values of type T in a register. `load` converts them to T, and `store_columns` stores the four columns of the
/// tile whose rows are a, b, c and d, in rising order. A name such as `ab01` means columns 0 and 1 of rows a and b.
template <Scalar T> struct Quad;

template <> struct Quad<float> {
    TENSORLOADER_AVX2 static __m128 load(const float* from) { return _mm_loadu_ps(from); }
    TENSORLOADER_AVX2 static __m128 load(const double* from) { return _mm256_cvtpd_ps(_mm256_loadu_pd(from)); }
    TENSORLOADER_AVX2 static void store(float* to, __m128 values) { _mm_storeu_ps(to, values); }

    TENSORLOADER_AVX2 static void store_columns(__m128 a, __m128 b, __m128 c, __m128 d, float* to, std::size_t stride) {
        const __m128 ab01 = _mm_unpacklo_ps(a, b);
        const __m128 cd01 = _mm_unpacklo_ps(c, d);
        const __m128 ab23 = _mm_unpackhi_ps(a, b);
        const __m128 cd23 = _mm_unpackhi_ps(c, d);
        store(to, _mm_movelh_ps(ab01, cd01));
        store(to + stride, _mm_movehl_ps(cd01, ab01));
        store(to + 2 * stride, _mm_movelh_ps(ab23, cd23));
        store(to + 3 * stride, _mm_movehl_ps(cd23, ab23));
    }
};

template <> struct Quad<double> {
    TENSORLOADER_AVX2 static __m256d load(const float* from) { return _mm256_cvtps_pd(_mm_loadu_ps(from)); }
    TENSORLOADER_AVX2 static __m256d load(const double* from) { return _mm256_loadu_pd(from); }
    TENSORLOADER_AVX2 static void store(double* to, __m256d values) { _mm256_storeu_pd(to, values); }

    TENSORLOADER_AVX2 static void store_columns(__m256d a, __m256d b, __m256d c, __m256d d, double* to,
                                                std::size_t stride) {
        constexpr int low_halves = 0x20;
        constexpr int high_halves = 0x31;
        const __m256d ab02 = _mm256_unpacklo_pd(a, b);
        const __m256d cd02 = _mm256_unpacklo_pd(c, d);
        const __m256d ab13 = _mm256_unpackhi_pd(a, b);
        const __m256d cd13 = _mm256_unpackhi_pd(c, d);
        store(to, _mm256_permute2f128_pd(ab02, cd02, low_halves));
        store(to + stride, _mm256_permute2f128_pd(ab13, cd13, low_halves));
        store(to + 2 * stride, _mm256_permute2f128_pd(ab02, cd02, high_halves));
        store(to + 3 * stride, _mm256_permute2f128_pd(ab13, cd13, high_halves));
    }
};

/// Transposes columns `j` to `j + 3` of four rows.
template <Scalar Stored, Scalar T>
TENSORLOADER_AVX2 TENSORLOADER_INLINE void transpose_tile(const Stored* const* rows, std::size_t j, T* to,
                                                          std::size_t stride) {
    Quad<T>::store_columns(Quad<T>::load(rows[0] + j), Quad<T>::load(rows[1] + j), Quad<T>::load(rows[2] + j),
                           Quad<T>::load(rows[3] + j), to + j * stride, stride);
}

/// Transposes all the columns of `Rows` rows. There are at least four columns.
template <std::size_t Rows, Scalar Stored, Scalar T>
TENSORLOADER_AVX2 void transpose_strip(const Stored* const* rows, const Stored* const* next, std::size_t width, T* to,
                                       std::size_t stride) {
    for (std::size_t column = 0; column < width; column += tile_size) {
        // The last tile may overlap the one before.
        const std::size_t j = column + tile_size <= width ? column : width - tile_size;
        if (column % elements_per_line<Stored> == 0) {
#pragma GCC unroll 16
            for (std::size_t i = 0; i < Rows; ++i) __builtin_prefetch(next[i] + column);
        }
#pragma GCC unroll 4
        for (std::size_t i = 0; i < Rows; i += tile_size) transpose_tile(rows + i, j, to + i, stride);
    }
    // A row need not start on a cache line, so its end may lie on one more.
    for (std::size_t i = 0; i < Rows; ++i) __builtin_prefetch(next[i] + width - 1);
}

/// Converts a single row, a cache line at a time. Returns how many of its first columns are done.
template <Scalar Stored, Scalar T>
TENSORLOADER_AVX2 std::size_t convert_row(const Stored* row, const Stored* next, std::size_t width, T* to) {
    constexpr std::size_t line = elements_per_line<Stored>;
    std::size_t j = 0;
    for (; j + line <= width; j += line) {
        __builtin_prefetch(next + j);
#pragma GCC unroll 4
        for (std::size_t k = 0; k < line; k += tile_size) Quad<T>::store(to + j + k, Quad<T>::load(row + j + k));
    }
    return j;
}

/// Transposes two or three rows into columns that lie end to end. Returns how many of the first columns are done.
///
/// The rows are padded to four, so each store spills into the next column, which a later store then puts right. The
/// last column has no room for the spill, and so is always left to the caller.
template <Scalar Stored, Scalar T>
TENSORLOADER_AVX2 TENSORLOADER_INLINE std::size_t
transpose_few_rows(const Stored* const* rows, const Stored* const* next, std::size_t count, std::size_t width, T* to) {
    const Stored* const padded[tile_size] = {rows[0], rows[1], rows[count - 1], rows[count - 1]};
    std::size_t j = 0;
    for (; j + tile_size < width; j += tile_size) {
        __builtin_prefetch(next[0] + j);
        __builtin_prefetch(next[1] + j);
        __builtin_prefetch(next[count - 1] + j);
        transpose_tile(padded, j, to, count);
    }
    return j;
}

/// Transposes `count` rows. Returns how many of the first columns are done, and leaves the rest to the caller.
template <Scalar Stored, Scalar T>
TENSORLOADER_AVX2 std::size_t transpose(const Stored* const* rows, const Stored* const* next, std::size_t count,
                                        std::size_t width, T* to, std::size_t stride) {
    if (width < tile_size || (count < tile_size && stride != count)) return 0;
    if (count == 1) return convert_row(rows[0], next[0], width, to);
    if (count < tile_size) return transpose_few_rows(rows, next, count, width, to);

    std::size_t i = 0;
    for (; i + tall_strip_rows <= count; i += tall_strip_rows)
        transpose_strip<tall_strip_rows>(rows + i, next + i, width, to + i, stride);
    for (; i < count; i += tile_size) {
        // The last strip may overlap the one before.
        const std::size_t first = i + tile_size <= count ? i : count - tile_size;
        transpose_strip<tile_size>(rows + first, next + first, width, to + first, stride);
    }
    return width;
}

} // namespace tensorloader::tmva::detail::avx2

#endif
