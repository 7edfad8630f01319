// How the byte image kernel makes one vector of output. avx2_image.hpp says how these parts fit together.
#pragma once

#include <tensorloader/arch/cpu/avx2_lanes.hpp>
#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/transform/geometry.hpp>

#ifdef TENSORLOADER_AVX2

#include <immintrin.h>

#include <cstddef>
#include <cstdint>

namespace tensorloader::detail::cpu::avx2 {

/// A byte shuffle fills each half of a vector, which is four lanes, from this many adjacent bytes.
inline constexpr Index shuffle_reach = 16;

/// What the plan alone says about one vector of an output line. Each array has one entry a lane.
struct alignas(sizeof(__m256)) Recipe {
    int pixel[lane_count];   ///< The lane's x in the output, times the bytes from one stored pixel to the next.
    int channel[lane_count]; ///< The offset of the lane's byte within a stored pixel, if the line has all channels.
    float a[lane_count];
    float b[lane_count];
    float fill[lane_count]; ///< The lane's value where it is padding.
    Index output_offset;    ///< Where the vector starts in its line, in bytes.
};

/// How to make that vector for one sample. It serves every line, because all have the same crop and flip.
struct Pick {
    /// Makes this the pick of the plane that the recipe belongs to. Planes differ only in their coefficients.
    TENSORLOADER_AVX2 TENSORLOADER_INLINE void take_coefficients(const Recipe& recipe) {
        // A lane of padding computes fma(0, -0, fill), which is `fill` even if that is a negative zero.
        a = _mm256_blendv_ps(_mm256_set1_ps(-0.F), _mm256_load_ps(recipe.a), is_data);
        b = _mm256_blendv_ps(_mm256_load_ps(recipe.fill), _mm256_load_ps(recipe.b), is_data);
    }

    __m256i shuffle; ///< For each lane, it says which of its half's loaded bytes to take, or to take a zero.
    __m256 is_data;  ///< A lane is all ones, or zero if it is padding.
    __m256 a;
    __m256 b;
    Index low_start;  ///< Where the bytes for lanes 0 to 3 are loaded from, as an offset into a row of stored pixels.
    Index high_start; ///< The same offset for lanes 4 to 7.
};

/// Makes the pick's vector from a row of stored pixels.
TENSORLOADER_AVX2 TENSORLOADER_INLINE __m256 make_vector(const std::byte* row, const Pick& pick) {
    const __m128i low = load_16_bytes(row + pick.low_start);
    const __m128i high = load_16_bytes(row + pick.high_start);
    const __m256i bytes = _mm256_inserti128_si256(_mm256_castsi128_si256(low), high, 1);
    const __m256 values = _mm256_cvtepi32_ps(_mm256_shuffle_epi8(bytes, pick.shuffle));
    return _mm256_fmadd_ps(values, pick.a, pick.b);
}

/// The horizontal part of one sample's window, which is what turns a Recipe into a Pick. Its members hold the same
/// value in every lane, and count stored bytes rather than pixels.
class Placement {
public:
    /// No load may start more than `last_start` bytes into a row.
    TENSORLOADER_AVX2 TENSORLOADER_INLINE Placement(const Window& window, const Geometry& geometry, Index last_start)
        : left_(broadcast(window.left * geometry.pixel_stride)), direction_(broadcast(window.direction)),
          begin_(broadcast(window.x_begin * geometry.pixel_stride)),
          end_(broadcast(window.x_end * geometry.pixel_stride)), last_start_(broadcast(last_start)),
          last_pixel_(broadcast(geometry.row_stride - geometry.pixel_stride)), reflects_(geometry.reflects) {
        if (!reflects_) return;
        begin_ = broadcast(0); // No lane is padding.
        end_ = broadcast(INT32_MAX);
    }

    /// Sets all of a pick but its coefficients.
    TENSORLOADER_AVX2 TENSORLOADER_INLINE void aim(Pick& result, const Recipe& recipe) const {
        // Each lane's byte is at left + direction * pixel + channel in the stored row.
        const __m256i pixel = _mm256_load_si256(reinterpret_cast<const __m256i*>(recipe.pixel));
        const __m256i channel = _mm256_load_si256(reinterpret_cast<const __m256i*>(recipe.channel));
        __m256i place = _mm256_add_epi32(left_, _mm256_sign_epi32(pixel, direction_));
        if (reflects_) { // This is `reflected`. It brings no two lanes further apart.
            const __m256i from_last = _mm256_abs_epi32(_mm256_sub_epi32(last_pixel_, _mm256_abs_epi32(place)));
            place = _mm256_sub_epi32(last_pixel_, from_last);
        }
        const __m256i offset = _mm256_add_epi32(place, channel);

        // Each half is loaded from the least of its offsets, or from the nearest place that keeps the load in the row.
        const __m256i start =
            _mm256_max_epi32(_mm256_min_epi32(least_of_each_half(offset), last_start_), _mm256_setzero_si256());
        result.low_start = _mm256_extract_epi32(start, 0);
        result.high_start = _mm256_extract_epi32(start, lane_count / 2);

        // A lane of `inside` is all ones if begin <= pixel < end, and zero if the lane is padding.
        const __m256i inside = _mm256_andnot_si256(_mm256_cmpgt_epi32(begin_, pixel), _mm256_cmpgt_epi32(end_, pixel));

        // The shuffle gives a zero for each byte whose top bit is set. Zeroing the upper three bytes of a lane widens
        // its value to 32 bits. In a lane of padding, all four are zeroed.
        const __m256i kept_bytes = _mm256_srli_epi32(inside, 24);
        const __m256i zeroed_bytes = _mm256_xor_si256(kept_bytes, broadcast(-1));
        result.shuffle = _mm256_or_si256(_mm256_sub_epi32(offset, start), zeroed_bytes);
        result.is_data = _mm256_castsi256_ps(inside);
    }

private:
    TENSORLOADER_AVX2 TENSORLOADER_INLINE static __m256i broadcast(Index value) {
        return _mm256_set1_epi32(static_cast<int>(value));
    }

    /// Gives each lane the least of the four values in its half of the vector.
    TENSORLOADER_AVX2 TENSORLOADER_INLINE static __m256i least_of_each_half(__m256i values) {
        constexpr int swap_pairs = _MM_SHUFFLE(1, 0, 3, 2);
        constexpr int swap_neighbours = _MM_SHUFFLE(2, 3, 0, 1);
        const __m256i least_of_two = _mm256_min_epi32(values, _mm256_shuffle_epi32(values, swap_pairs));
        return _mm256_min_epi32(least_of_two, _mm256_shuffle_epi32(least_of_two, swap_neighbours));
    }

    __m256i left_;       ///< Where the output's first pixel is in the stored row. With padding, that may be outside it.
    __m256i direction_;  ///< It is -1 if the sample is flipped, and 1 otherwise.
    __m256i begin_;      ///< A lane whose `Recipe::pixel` is less than this is padding.
    __m256i end_;        ///< A lane whose `Recipe::pixel` is this or more is padding.
    __m256i last_start_; ///< A load that started after this offset would leave the stored row.
    __m256i last_pixel_; ///< The offset of a stored row's last pixel.
    bool reflects_;
};

} // namespace tensorloader::detail::cpu::avx2
#endif
