// Rows of float or double to columns of either, in 4 x 4 tiles.
#pragma once

#include <tensorloader/core/isa.hpp>
#include <tensorloader/tmva/common.hpp>

#ifdef TENSORLOADER_AVX2

#include <immintrin.h>
namespace tensorloader::tmva::detail::avx2 {

template <Scalar T> struct Quad;

template <> struct Quad<float> {
    TENSORLOADER_AVX2 static __m128 load(const float* from) { return _mm_loadu_ps(from); }
    TENSORLOADER_AVX2 static __m128 load(const double* from) { return _mm256_cvtpd_ps(_mm256_loadu_pd(from)); }
    TENSORLOADER_AVX2 static void store(float* to, __m128 values) { _mm_storeu_ps(to, values); }

    TENSORLOADER_AVX2 static void store_columns(__m128 a, __m128 b, __m128 c, __m128 d, float* to, std::size_t stride) {
        const __m128 ab01 = _mm_unpacklo_ps(a, b), cd01 = _mm_unpacklo_ps(c, d);
        const __m128 ab23 = _mm_unpackhi_ps(a, b), cd23 = _mm_unpackhi_ps(c, d);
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
        const __m256d ab02 = _mm256_unpacklo_pd(a, b), cd02 = _mm256_unpacklo_pd(c, d);
        const __m256d ab13 = _mm256_unpackhi_pd(a, b), cd13 = _mm256_unpackhi_pd(c, d);
        store(to, _mm256_permute2f128_pd(ab02, cd02, 0x20));
        store(to + stride, _mm256_permute2f128_pd(ab13, cd13, 0x20));
        store(to + 2 * stride, _mm256_permute2f128_pd(ab02, cd02, 0x31));
        store(to + 3 * stride, _mm256_permute2f128_pd(ab13, cd13, 0x31));
    }
};

/// Columns `j` to `j + 3` of four rows. They are stored in rising order.
template <Scalar S, Scalar T>
TENSORLOADER_AVX2 TENSORLOADER_INLINE void tile(const S* const* rows, std::size_t j, T* to, std::size_t stride) {
    Quad<T>::store_columns(Quad<T>::load(rows[0] + j), Quad<T>::load(rows[1] + j), Quad<T>::load(rows[2] + j),
                           Quad<T>::load(rows[3] + j), to + j * stride, stride);
}

template <std::size_t Rows, Scalar S, Scalar T>
TENSORLOADER_AVX2 void strip(const S* const* rows, const S* const* next, std::size_t width, T* to, std::size_t stride) {
    for (std::size_t at = 0; at < width; at += 4) {
        const std::size_t j = at + 4 <= width ? at : width - 4; // The last tile may overlap the one before.
        if (at % (64 / sizeof(S)) == 0) {
#pragma GCC unroll 16
            for (std::size_t i = 0; i < Rows; ++i) __builtin_prefetch(next[i] + at);
        }
#pragma GCC unroll 4
        for (std::size_t i = 0; i < Rows; i += 4) tile(rows + i, j, to + i, stride);
    }
    for (std::size_t i = 0; i < Rows; ++i) __builtin_prefetch(next[i] + width - 1);
}

/// One row. Returns the columns done.
template <Scalar S, Scalar T>
TENSORLOADER_AVX2 std::size_t line(const S* row, const S* next, std::size_t width, T* to) {
    constexpr std::size_t step = 64 / sizeof(S);
    std::size_t j = 0;
    for (; j + step <= width; j += step) {
        __builtin_prefetch(next + j);
#pragma GCC unroll 4
        for (std::size_t k = 0; k < step; k += 4) Quad<T>::store(to + j + k, Quad<T>::load(row + j + k));
    }
    return j;
}

/// to[j * stride + i] = rows[i][j]. Returns the columns done.
template <Scalar S, Scalar T>
TENSORLOADER_AVX2 std::size_t transpose(const S* const* rows, const S* const* next, std::size_t count,
                                        std::size_t width, T* to, std::size_t stride) {
    if (width < 4 || (count < 4 && stride != count)) return 0;
    if (count == 1) return line(rows[0], next[0], width, to);
    if (count < 4) {
        // Each store spills into the next column, which is stored later. The last column is left to the caller.
        const S* const padded[4] = {rows[0], rows[1], rows[count - 1], rows[count - 1]};
        std::size_t j = 0;
        for (; j + 4 < width; j += 4) {
            __builtin_prefetch(next[0] + j), __builtin_prefetch(next[1] + j), __builtin_prefetch(next[count - 1] + j);
            tile(padded, j, to, count);
        }
        return j;
    }
    std::size_t i = 0;
    // Sixteen rows fill a cache line of each column.
    for (; i + 16 <= count; i += 16) strip<16>(rows + i, next + i, width, to + i, stride);
    for (; i < count; i += 4) {
        const std::size_t first = i + 4 <= count ? i : count - 4;
        strip<4>(rows + first, next + first, width, to + first, stride);
    }
    return width;
}

} // namespace tensorloader::tmva::detail::avx2
#endif
