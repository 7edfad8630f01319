// The second pass of a resize, which goes along a line, with AVX2. Each loop returns how many pixels it has made.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/transform/pixels/avx2_lines.hpp>
#include <tensorloader/transform/pixels/filter.hpp>

#include <cstdint>

#ifdef TENSORLOADER_AVX2
#include <immintrin.h>
#endif

namespace tensorloader::detail::pixels {

struct Across {
    static constexpr Index group = 4; ///< The loops make this many pixels at a time, and take as many taps.

    const std::uint8_t* line;
    const std::int32_t* offsets; ///< Where each output's first tap is in the line, in bytes.
    /// For each group: the first four weights of each of its pixels, then the next four of each, and so on.
    const std::int16_t* weights;
    Index taps; ///< A multiple of four.
    Index count;
};

#ifdef TENSORLOADER_AVX2
namespace avx2 {

/// Makes two pixels in each half of a vector. It writes eight bytes for every six, so it leaves at least the last
/// pixel.
TENSORLOADER_AVX2 inline Index resize_rgb_line(const Across across, std::uint8_t* to) {
    // These two widen the first and the last two of four pixels to 16 bits, with each channel's values side by side.
    const __m256i first_two =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, -1, 3, -1, 1, -1, 4, -1, 2, -1, 5, -1, -1, -1, -1, -1));
    const __m256i last_two =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(6, -1, 9, -1, 7, -1, 10, -1, 8, -1, 11, -1, -1, -1, -1, -1));
    // This one drops the unused fourth byte of each pixel.
    const __m256i close_up = _mm256_set1_epi64x(0x0000060504020100);
    const std::uint8_t* end = across.line + 3 * across.taps;
    const auto* weights = reinterpret_cast<const __m256i*>(across.weights);
    Index x = 0;
    for (; x + Across::group < across.count; x += Across::group) {
        __m256i even = _mm256_set1_epi32(1 << (weight_bits - 1));
        __m256i odd = even;
        for (const std::uint8_t* from = across.line; from != end; from += 3 * Across::group) {
            const auto taps = [&](Index i) { return reinterpret_cast<const __m128i*>(from + across.offsets[x + i]); };
            const __m256i for_even = _mm256_loadu2_m128i(taps(2), taps(0));
            const __m256i for_odd = _mm256_loadu2_m128i(taps(3), taps(1));
            const __m256i all = _mm256_loadu_si256(weights);
            ++weights;
            even = add_products(even, _mm256_shuffle_epi8(for_even, first_two), _mm256_shuffle_epi32(all, 0x00));
            even = add_products(even, _mm256_shuffle_epi8(for_even, last_two), _mm256_shuffle_epi32(all, 0x55));
            odd = add_products(odd, _mm256_shuffle_epi8(for_odd, first_two), _mm256_shuffle_epi32(all, 0xaa));
            odd = add_products(odd, _mm256_shuffle_epi8(for_odd, last_two), _mm256_shuffle_epi32(all, 0xff));
        }
        const __m256i words = narrow(even, odd, weight_bits);
        const __m256i packed = _mm256_shuffle_epi8(_mm256_packus_epi16(words, words), close_up);
        _mm_storeu_si64(to + 3 * x, _mm256_castsi256_si128(packed));
        _mm_storeu_si64(to + 3 * x + 6, _mm256_extracti128_si256(packed, 1));
    }
    return x;
}

/// Each pixel of a group has two neighbouring lanes, which are added at the end.
TENSORLOADER_AVX2 inline Index resize_grey_line(const Across across, std::uint8_t* to) {
    const auto* weights = reinterpret_cast<const __m256i*>(across.weights);
    Index x = 0;
    for (; x + Across::group <= across.count; x += Across::group) {
        const std::int32_t* offsets = across.offsets + x;
        __m256i sums = _mm256_setzero_si256();
        for (const std::uint8_t* from = across.line; from != across.line + across.taps; from += Across::group) {
            const __m128i low =
                _mm_unpacklo_epi32(_mm_loadu_si32(from + offsets[0]), _mm_loadu_si32(from + offsets[1]));
            const __m128i high =
                _mm_unpacklo_epi32(_mm_loadu_si32(from + offsets[2]), _mm_loadu_si32(from + offsets[3]));
            sums = add_products(sums, _mm256_cvtepu8_epi16(_mm_unpacklo_epi64(low, high)), _mm256_loadu_si256(weights));
            ++weights;
        }
        const __m128i whole = _mm_hadd_epi32(_mm256_castsi256_si128(sums), _mm256_extracti128_si256(sums, 1));
        const __m128i values =
            _mm_srai_epi32(_mm_add_epi32(whole, _mm_set1_epi32(1 << (weight_bits - 1))), weight_bits);
        const __m128i words = _mm_packs_epi32(values, values);
        _mm_storeu_si32(to + x, _mm_packus_epi16(words, words));
    }
    return x;
}

} // namespace avx2
#endif

} // namespace tensorloader::detail::pixels
