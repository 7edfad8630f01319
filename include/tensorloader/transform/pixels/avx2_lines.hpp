// The loops of lines.hpp, with AVX2. Each returns how much of the line it has made. lines.ipp has what they mean.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/transform/pixels/line_terms.hpp>

#ifdef TENSORLOADER_AVX2

#include <immintrin.h>

#include <cstdint>

namespace tensorloader::detail::pixels::avx2 {

/// Adds to each 32-bit sum the products of two 16-bit values with their weights.
TENSORLOADER_AVX2 TENSORLOADER_INLINE __m256i add_products(__m256i sums, __m256i values, __m256i weights) {
    return _mm256_add_epi32(sums, _mm256_madd_epi16(values, weights));
}

/// Shifts the sums of two vectors, and packs them to 16 bits.
TENSORLOADER_AVX2 TENSORLOADER_INLINE __m256i narrow(__m256i low, __m256i high, int bits) {
    return _mm256_packs_epi32(_mm256_srai_epi32(low, bits), _mm256_srai_epi32(high, bits));
}

/// Two lines are interleaved, so that one instruction multiplies and adds both.
TENSORLOADER_AVX2 inline Index add_lines(const LineSum sum, Index bytes, std::uint8_t* to) {
    constexpr Index vector_bytes = sizeof(__m256i);
    if (bytes < vector_bytes) return 0;
    const __m256i zero = _mm256_setzero_si256();
    for (Index next = 0; next < bytes; next += vector_bytes) {
        // The last vector may overlap the one before it.
        const Index at = next + vector_bytes < bytes ? next : bytes - vector_bytes;
        __m256i sums0 = _mm256_set1_epi32(sum.rounding);
        __m256i sums1 = sums0;
        __m256i sums2 = sums0;
        __m256i sums3 = sums0;
        for (Index k = 0; k < sum.count; k += 2) {
            const Index other = k + 1 < sum.count ? k + 1 : k;
            const __m256i upper = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(sum.lines[k] + at));
            const __m256i lower = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(sum.lines[other] + at));
            const __m256i pair = _mm256_broadcastd_epi32(_mm_loadu_si32(sum.weights + k));
            const __m256i low = _mm256_unpacklo_epi8(upper, lower);
            const __m256i high = _mm256_unpackhi_epi8(upper, lower);
            sums0 = add_products(sums0, _mm256_unpacklo_epi8(low, zero), pair);
            sums1 = add_products(sums1, _mm256_unpackhi_epi8(low, zero), pair);
            sums2 = add_products(sums2, _mm256_unpacklo_epi8(high, zero), pair);
            sums3 = add_products(sums3, _mm256_unpackhi_epi8(high, zero), pair);
        }
        const __m256i packed = _mm256_packus_epi16(narrow(sums0, sums1, sum.bits), narrow(sums2, sums3, sum.bits));
        _mm256_storeu_si256(reinterpret_cast<__m256i*>(to + at), packed);
    }
    return bytes;
}

/// Eight RGB pixels, with one in each lane. Loading and storing them touches the bytes of ten.
struct EightPixels {
    static constexpr Index count = 8;
    static constexpr Index touched = 10;
    static constexpr Index half_bytes = 12;

    TENSORLOADER_AVX2 TENSORLOADER_INLINE static EightPixels load(const std::uint8_t* from) {
        const __m256i bytes = _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(from + half_bytes),
                                                  reinterpret_cast<const __m128i*>(from));
        return {{pick(bytes, 0), pick(bytes, 1), pick(bytes, 2)}};
    }

    TENSORLOADER_AVX2 TENSORLOADER_INLINE void store(std::uint8_t* to) const {
        const __m256i close_up =
            _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, -1, -1, -1, -1));
        const __m256i upper = _mm256_or_si256(_mm256_slli_epi32(channels[1], 8), _mm256_slli_epi32(channels[2], 16));
        const __m256i bytes = _mm256_shuffle_epi8(_mm256_or_si256(channels[0], upper), close_up);
        _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm256_castsi256_si128(bytes));
        _mm_storeu_si128(reinterpret_cast<__m128i*>(to + half_bytes), _mm256_extracti128_si256(bytes, 1));
    }

    TENSORLOADER_AVX2 TENSORLOADER_INLINE static __m256i pick(__m256i bytes, int channel) {
        constexpr int zeros_above = -256; // A shuffle gives a zero for each byte whose top bit is set.
        const __m256i starts = _mm256_setr_epi32(0, 3, 6, 9, 0, 3, 6, 9);
        return _mm256_shuffle_epi8(bytes, _mm256_add_epi32(starts, _mm256_set1_epi32(zeros_above + channel)));
    }

    __m256i channels[3];
};

TENSORLOADER_AVX2 TENSORLOADER_INLINE __m256i times(__m256i lanes, int factor) {
    return _mm256_mullo_epi32(lanes, _mm256_set1_epi32(factor));
}

TENSORLOADER_AVX2 inline Index make_grey(const std::uint8_t* from, Index pixels, std::uint8_t* to) {
    Index x = 0;
    for (; x + EightPixels::touched <= pixels; x += EightPixels::count) {
        const EightPixels colour = EightPixels::load(from + 3 * x);
        __m256i sum = _mm256_setzero_si256();
#pragma GCC unroll 3
        for (int channel = 0; channel < 3; ++channel)
            sum = add_products(sum, colour.channels[channel], _mm256_set1_epi32(grey_weights[channel]));
        const __m256i grey = _mm256_srli_epi32(sum, grey_bits);
        EightPixels{{grey, grey, grey}}.store(to + 3 * x);
    }
    return x;
}

/// Gives `value` modulo `period`, for a value below twice that. Where the difference is negative it is a huge unsigned
/// number, so the smaller of the two is right.
TENSORLOADER_AVX2 TENSORLOADER_INLINE __m256i wrapped(__m256i value, __m256i period) {
    return _mm256_min_epu32(value, _mm256_sub_epi32(value, period));
}

TENSORLOADER_AVX2 inline Index turn_hue(const std::uint8_t* from, Index pixels, int turn, std::uint8_t* to) {
    Index x = 0;
    for (; x + EightPixels::touched <= pixels; x += EightPixels::count) {
        EightPixels colour = EightPixels::load(from + 3 * x);
        const __m256i red = colour.channels[0];
        const __m256i green = colour.channels[1];
        const __m256i blue = colour.channels[2];
        const __m256i largest = _mm256_max_epi32(_mm256_max_epi32(red, green), blue);
        const __m256i chroma = _mm256_sub_epi32(largest, _mm256_min_epi32(_mm256_min_epi32(red, green), blue));
        const __m256i near_red = _mm256_add_epi32(times(chroma, 6), _mm256_sub_epi32(green, blue));
        const __m256i near_green = _mm256_add_epi32(times(chroma, 2), _mm256_sub_epi32(blue, red));
        __m256i hue = _mm256_add_epi32(times(chroma, 4), _mm256_sub_epi32(red, green));
        hue = _mm256_blendv_epi8(hue, near_green, _mm256_cmpeq_epi32(largest, green));
        hue = _mm256_blendv_epi8(hue, near_red, _mm256_cmpeq_epi32(largest, red));

        const __m256i sixth = _mm256_slli_epi32(chroma, hue_bits);
        const __m256i circle = times(sixth, 6);
        const __m256i unturned = wrapped(_mm256_slli_epi32(hue, hue_bits), circle);
        const __m256i turned = wrapped(_mm256_add_epi32(unturned, times(chroma, turn)), circle);
#pragma GCC unroll 3
        for (int channel = 0; channel < 3; ++channel) {
            const __m256i since_fall = wrapped(_mm256_add_epi32(turned, times(sixth, 5 - 2 * channel)), circle);
            const __m256i ramp = _mm256_min_epi32(since_fall, _mm256_sub_epi32(times(sixth, 4), since_fall));
            const __m256i drop = _mm256_max_epi32(_mm256_min_epi32(ramp, sixth), _mm256_setzero_si256());
            const __m256i value = _mm256_sub_epi32(_mm256_slli_epi32(largest, hue_bits), drop);
            colour.channels[channel] = _mm256_srli_epi32(value, hue_bits);
        }
        colour.store(to + 3 * x);
    }
    return x;
}

} // namespace tensorloader::detail::pixels::avx2
#endif
