// Resizes RGB pixels: down the columns into one line, then along that line. The portable loops and those for AVX2 give
// the same bytes.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/io/image/filter.hpp>

#include <cstdint>
#include <cstring>
#include <vector>

#ifdef TENSORLOADER_AVX2
#include <immintrin.h>
#endif

namespace tensorloader::detail::image {

/// `set` works out the filters for one image, and `run` applies them.
class Resizer {
public:
    explicit Resizer(Isa isa) : isa_(isa) {}

    void set(const Stretch& rows, Index height, const Stretch& columns, Index width) {
        down.set(rows, height, vector_taps_down);
        across.set(columns, width, vector_taps_across);
        offsets_.clear();
        for (const Index start : across.starts)
            offsets_.push_back(static_cast<std::int32_t>(3 * (start - across.starts[0])));
        grouped_.clear();
        for (Index x = 0; x + vector_pixels < width; x += vector_pixels)
            for (Index k = 0; k < across.taps; k += vector_taps_across)
                for (Index i = 0; i < vector_pixels; ++i)
                    std::memcpy(&grouped_.emplace_back(), &across.weights[(x + i) * across.taps + k],
                                sizeof(std::uint64_t));
    }

    /// `from` covers the reach of both filters. `to` gets packed rows, and not a byte more.
    void run(const Pixels& from, std::uint8_t* to) {
        const Span reach = across.reach();
        std::uint8_t* line = line_.reserve(3 * (reach.size + across.taps));
        for (Index y = 0; y < down.size(); ++y) {
            const std::uint8_t* top =
                from.data + (down.starts[y] - from.rows.first) * from.stride + 3 * (reach.first - from.columns.first);
            const Mix mix{
                .first = top, .stride = from.stride, .weights = &down.weights[y * down.taps], .count = down.counts[y]};
            Index done = 0;
#ifdef TENSORLOADER_AVX2
            if (isa_ == Isa::avx2) {
                mix_rows_avx2(mix, 3 * reach.size, line);
                done = mix_columns_avx2(line, to);
            }
#endif
            if (isa_ == Isa::portable) mix_rows(mix, 3 * reach.size, line);
            for (Index x = done; x < across.size(); ++x) {
                const Mix pixel{.first = line + 3 * (across.starts[x] - reach.first),
                                .stride = 3,
                                .weights = &across.weights[x * across.taps],
                                .count = across.counts[x]};
                for (Index channel = 0; channel < 3; ++channel) to[3 * x + channel] = pixel(channel);
            }
            to += 3 * across.size();
        }
    }

    Filter down;
    Filter across;

private:
    static constexpr int half = 1 << (Filter::bits - 1); ///< Adding it makes the final shift round to the nearest.

    // The vector loops take this many taps, and make this many pixels across, at a time.
    static constexpr Index vector_taps_down = 2;
    static constexpr Index vector_taps_across = 4;
    static constexpr Index vector_pixels = 4;

    /// A weighted sum of `count` rows or pixels that lie `stride` bytes apart. Calling it gives one byte of the result.
    struct Mix {
        const std::uint8_t* first;
        Index stride;
        const std::int16_t* weights;
        Index count;

        std::uint8_t operator()(Index at) const {
            int sum = half;
            for (Index k = 0; k < count; ++k) sum += first[k * stride + at] * weights[k];
            return static_cast<std::uint8_t>(sum >> Filter::bits);
        }
    };

    static void mix_rows(const Mix mix, Index bytes, std::uint8_t* line) {
        constexpr Index run_bytes = 16; // Compilers vectorise loops of a fixed length even at -O2.
        for (Index at = 0; at < bytes; at += run_bytes) {
            int sums[run_bytes] = {};
            for (Index k = 0; k < mix.count; ++k)
                for (Index i = 0; i < run_bytes; ++i) sums[i] += mix.first[k * mix.stride + at + i] * mix.weights[k];
            for (Index i = 0; i < run_bytes; ++i)
                line[at + i] = static_cast<std::uint8_t>((sums[i] + half) >> Filter::bits);
        }
    }

#ifdef TENSORLOADER_AVX2
    TENSORLOADER_AVX2 static __m256i add_products(__m256i sums, __m256i values, __m256i weights) {
        return _mm256_add_epi32(sums, _mm256_madd_epi16(values, weights));
    }

    TENSORLOADER_AVX2 static __m256i narrow(__m256i low, __m256i high) {
        return _mm256_packs_epi32(_mm256_srai_epi32(low, Filter::bits), _mm256_srai_epi32(high, Filter::bits));
    }

    /// Two rows are interleaved, so that one instruction multiplies and adds both.
    TENSORLOADER_AVX2 static void mix_rows_avx2(const Mix mix, Index bytes, std::uint8_t* line) {
        const __m256i zero = _mm256_setzero_si256();
        for (Index at = 0; at < bytes; at += 32) {
            __m256i sums0 = _mm256_set1_epi32(half);
            __m256i sums1 = sums0;
            __m256i sums2 = sums0;
            __m256i sums3 = sums0;
            for (Index k = 0; k < mix.count; k += vector_taps_down) {
                const std::uint8_t* row = mix.first + k * mix.stride + at;
                const __m256i upper = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(row));
                const __m256i lower =
                    _mm256_loadu_si256(reinterpret_cast<const __m256i*>(k + 1 < mix.count ? row + mix.stride : row));
                const __m256i pair = _mm256_broadcastd_epi32(_mm_loadu_si32(mix.weights + k));
                const __m256i low = _mm256_unpacklo_epi8(upper, lower);
                const __m256i high = _mm256_unpackhi_epi8(upper, lower);
                sums0 = add_products(sums0, _mm256_unpacklo_epi8(low, zero), pair);
                sums1 = add_products(sums1, _mm256_unpackhi_epi8(low, zero), pair);
                sums2 = add_products(sums2, _mm256_unpacklo_epi8(high, zero), pair);
                sums3 = add_products(sums3, _mm256_unpackhi_epi8(high, zero), pair);
            }
            const __m256i packed = _mm256_packus_epi16(narrow(sums0, sums1), narrow(sums2, sums3));
            _mm256_storeu_si256(reinterpret_cast<__m256i*>(line + at), packed);
        }
    }

    /// Makes two output pixels in each half of a vector, four taps at a time, and returns how many it made. It writes
    /// eight bytes for every six, so it leaves at least the last pixel to the caller.
    TENSORLOADER_AVX2 Index mix_columns_avx2(const std::uint8_t* line, std::uint8_t* to) const {
        // These two widen the first and the last two of four pixels to 16 bits, with each channel's values side by
        // side.
        const __m256i first_two =
            _mm256_broadcastsi128_si256(_mm_setr_epi8(0, -1, 3, -1, 1, -1, 4, -1, 2, -1, 5, -1, -1, -1, -1, -1));
        const __m256i last_two =
            _mm256_broadcastsi128_si256(_mm_setr_epi8(6, -1, 9, -1, 7, -1, 10, -1, 8, -1, 11, -1, -1, -1, -1, -1));
        // This one drops the unused fourth byte of each pixel.
        const __m256i close_up = _mm256_set1_epi64x(0x0000060504020100);
        const Index bytes = 3 * across.taps;
        const Index count = across.size();
        const std::int32_t* offsets = offsets_.data();
        const auto* weights = reinterpret_cast<const __m256i*>(grouped_.data());
        Index x = 0;
        for (; x + vector_pixels < count; x += vector_pixels) {
            __m256i even = _mm256_set1_epi32(half);
            __m256i odd = even;
            for (const std::uint8_t* from = line; from != line + bytes; from += 3 * vector_taps_across) {
                const auto pixels = [&](Index i) { return reinterpret_cast<const __m128i*>(from + offsets[x + i]); };
                const __m256i for_even = _mm256_loadu2_m128i(pixels(2), pixels(0));
                const __m256i for_odd = _mm256_loadu2_m128i(pixels(3), pixels(1));
                const __m256i all = _mm256_loadu_si256(weights);
                ++weights;
                even = add_products(even, _mm256_shuffle_epi8(for_even, first_two), _mm256_shuffle_epi32(all, 0x00));
                even = add_products(even, _mm256_shuffle_epi8(for_even, last_two), _mm256_shuffle_epi32(all, 0x55));
                odd = add_products(odd, _mm256_shuffle_epi8(for_odd, first_two), _mm256_shuffle_epi32(all, 0xaa));
                odd = add_products(odd, _mm256_shuffle_epi8(for_odd, last_two), _mm256_shuffle_epi32(all, 0xff));
            }
            const __m256i words = narrow(even, odd);
            const __m256i packed = _mm256_shuffle_epi8(_mm256_packus_epi16(words, words), close_up);
            _mm_storeu_si64(to + 3 * x, _mm256_castsi256_si128(packed));
            _mm_storeu_si64(to + 3 * x + 6, _mm256_extracti128_si256(packed, 1));
        }
        return x;
    }
#endif

    Isa isa_;
    Scratch line_;
    std::vector<std::int32_t> offsets_;  ///< Where each output's first pixel is in the line, in bytes.
    std::vector<std::uint64_t> grouped_; ///< The weights across, in the order in which the vector loop takes them.
};

} // namespace tensorloader::detail::image
