// Resizes RGB pixels: down the columns into one line, then along that line. Both forms give the same bytes.
#pragma once

#include <tensorloader/core/isa.hpp>
#include <tensorloader/io/image/filter.hpp>

#include <cstring>

#ifdef TENSORLOADER_AVX2
#include <immintrin.h>
#endif

namespace tensorloader::detail::image {

class Resizer {
public:
    explicit Resizer(Isa isa) : isa_(isa) {}

    void set(const Stretch& rows, Index height, const Stretch& columns, Index width) {
        down.set(rows, height, 2);
        across.set(columns, width, 4);
        offsets_.clear(), grouped_.clear();
        for (const Index start : across.starts)
            offsets_.push_back(static_cast<std::int32_t>(3 * (start - across.starts[0])));
        for (Index x = 0; x + 4 < width; x += 4)
            for (Index k = 0; k < across.taps; k += 4)
                for (Index i = 0; i < 4; ++i)
                    std::memcpy(&grouped_.emplace_back(), &across.weights[(x + i) * across.taps + k], 8);
    }

    /// `from` covers the reach of both filters. `to` gets packed rows, and not a byte more.
    void run(const Pixels& from, std::uint8_t* to) {
        const Span reach = across.reach();
        std::uint8_t* line = line_.reserve(3 * (reach.size + across.taps));
        for (Index y = 0; y < down.size(); ++y, to += 3 * across.size()) {
            const std::uint8_t* top =
                from.data + (down.starts[y] - from.rows.first) * from.stride + 3 * (reach.first - from.columns.first);
            const Mix mix{top, from.stride, &down.weights[y * down.taps], down.counts[y]};
            Index done = 0;
#ifdef TENSORLOADER_AVX2
            if (isa_ == Isa::avx2) mix_rows_avx2(mix, 3 * reach.size, line), done = mix_columns_avx2(line, to);
#endif
            if (isa_ == Isa::portable) mix_rows(mix, 3 * reach.size, line);
            for (Index x = done; x < across.size(); ++x)
                for (Index c = 0; c < 3; ++c)
                    to[3 * x + c] = Mix{line + 3 * (across.starts[x] - reach.first), 3,
                                        &across.weights[x * across.taps], across.counts[x]}(c);
        }
    }

    Filter down, across;

private:
    static constexpr int half = 1 << (Filter::bits - 1);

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
        for (Index at = 0; at < bytes; at += 16) { // Compilers vectorise loops of a fixed length even at -O2.
            int sums[16] = {};
            for (Index k = 0; k < mix.count; ++k)
                for (Index i = 0; i < 16; ++i) sums[i] += mix.first[k * mix.stride + at + i] * mix.weights[k];
            for (Index i = 0; i < 16; ++i) line[at + i] = static_cast<std::uint8_t>((sums[i] + half) >> Filter::bits);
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
            __m256i a = _mm256_set1_epi32(half), b = a, c = a, d = a;
            for (Index k = 0; k < mix.count; k += 2) {
                const std::uint8_t* row = mix.first + k * mix.stride + at;
                const __m256i upper = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(row));
                const __m256i lower =
                    _mm256_loadu_si256(reinterpret_cast<const __m256i*>(k + 1 < mix.count ? row + mix.stride : row));
                const __m256i pair = _mm256_broadcastd_epi32(_mm_loadu_si32(mix.weights + k));
                const __m256i low = _mm256_unpacklo_epi8(upper, lower), high = _mm256_unpackhi_epi8(upper, lower);
                a = add_products(a, _mm256_unpacklo_epi8(low, zero), pair);
                b = add_products(b, _mm256_unpackhi_epi8(low, zero), pair);
                c = add_products(c, _mm256_unpacklo_epi8(high, zero), pair);
                d = add_products(d, _mm256_unpackhi_epi8(high, zero), pair);
            }
            _mm256_storeu_si256(reinterpret_cast<__m256i*>(line + at), _mm256_packus_epi16(narrow(a, b), narrow(c, d)));
        }
    }

    /// Two output pixels in each half of a vector, four taps at a time. Returns how many it made: it writes eight bytes
    /// for six, so it leaves the last.
    TENSORLOADER_AVX2 Index mix_columns_avx2(const std::uint8_t* line, std::uint8_t* to) const {
        const __m256i first_two =
            _mm256_broadcastsi128_si256(_mm_setr_epi8(0, -1, 3, -1, 1, -1, 4, -1, 2, -1, 5, -1, -1, -1, -1, -1));
        const __m256i last_two =
            _mm256_broadcastsi128_si256(_mm_setr_epi8(6, -1, 9, -1, 7, -1, 10, -1, 8, -1, 11, -1, -1, -1, -1, -1));
        const __m256i close_up = _mm256_set1_epi64x(0x0000060504020100);
        const Index bytes = 3 * across.taps, count = across.size();
        const std::int32_t* offsets = offsets_.data();
        const auto* weights = reinterpret_cast<const __m256i*>(grouped_.data());
        Index x = 0;
        for (; x + 4 < count; x += 4) {
            __m256i even = _mm256_set1_epi32(half), odd = even;
            for (const std::uint8_t* from = line; from != line + bytes; from += 12) {
                const auto pixels = [&](Index i) { return reinterpret_cast<const __m128i*>(from + offsets[x + i]); };
                const __m256i a = _mm256_loadu2_m128i(pixels(2), pixels(0)),
                              b = _mm256_loadu2_m128i(pixels(3), pixels(1));
                const __m256i all = _mm256_loadu_si256(weights++);
                even = add_products(even, _mm256_shuffle_epi8(a, first_two), _mm256_shuffle_epi32(all, 0x00));
                even = add_products(even, _mm256_shuffle_epi8(a, last_two), _mm256_shuffle_epi32(all, 0x55));
                odd = add_products(odd, _mm256_shuffle_epi8(b, first_two), _mm256_shuffle_epi32(all, 0xaa));
                odd = add_products(odd, _mm256_shuffle_epi8(b, last_two), _mm256_shuffle_epi32(all, 0xff));
            }
            const __m256i words = narrow(even, odd),
                          packed = _mm256_shuffle_epi8(_mm256_packus_epi16(words, words), close_up);
            _mm_storeu_si64(to + 3 * x, _mm256_castsi256_si128(packed));
            _mm_storeu_si64(to + 3 * x + 6, _mm256_extracti128_si256(packed, 1));
        }
        return x;
    }
#endif

    Isa isa_;
    Scratch line_;
    std::vector<std::int32_t> offsets_;  ///< Of each output's first pixel, in the line.
    std::vector<std::uint64_t> grouped_; ///< The weights across, in the order in which the vector loop takes them.
};

} // namespace tensorloader::detail::image
