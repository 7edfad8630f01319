// Runs a plan on images of bytes. One byte shuffle de-interleaves, widens, flips and pads eight elements.
#pragma once

#include <tensorloader/arch/cpu/avx2_lanes.hpp>
#include <tensorloader/arch/cpu/image.hpp>

#ifdef TENSORLOADER_AVX2

namespace tensorloader::detail::cpu::avx2 {

/// Each half of an output vector is shuffled out of 16 stored bytes. Those never reach outside their stored row, so the
/// kernel reads no byte that is not the sample's.
class ByteImageKernel final : public Kernel {
public:
    /// Whether any four neighbours in an output line lie within 16 bytes of one stored row.
    TENSORLOADER_SETUP static bool takes(const Plan& plan) {
        const Geometry& g = plan.geometry;
        const Lines lines(g);
        if (plan.source.dtype != DType::u8 || !can_store(plan.output.dtype) || !plan.same_at_each_pixel()) return false;
        if (lines.length < 8 || g.row_stride < 16 || g.pixel_stride > 8) return false;
        return lines.depth == 1 ? g.pixel_stride <= 5 : g.channel_stride == 1;
    }

    TENSORLOADER_SETUP explicit ByteImageKernel(const Plan& plan)
        : geometry_(plan.geometry), lines_(geometry_), from_bytes_(bytes_of(plan.source)),
          to_size_(size_of(plan.output.dtype)), vectors_(divide_up(lines_.length, 8)),
          recipes_(lines_.planes * vectors_) {
        choose_stores(plan.output.dtype);
        for (Index i = 0; i < std::ssize(recipes_) * 8; ++i) {
            const Index plane = i / 8 / vectors_, lane = i % 8, element = place_of(i / 8 % vectors_) + lane;
            const Index channel = plane + element % lines_.depth;
            const Coefficients c = effective_coefficients(plan, channel % std::ssize(plan.coefficients));
            Recipe& recipe = recipes_[i / 8];
            recipe.x[lane] = static_cast<int>(element / lines_.depth);
            recipe.channel[lane] = static_cast<int>(geometry_.channel_stride == 1 ? channel : 0);
            recipe.a[lane] = static_cast<float>(c.a);
            recipe.b[lane] = static_cast<float>(c.b);
            recipe.fill[lane] = static_cast<float>(c.fill);
        }
    }

    void run(const FieldJob& job) const override {
        const Geometry& g = geometry_;
        const Index line_bytes = lines_.length * to_size_, distance = prefetch_distance(from_bytes_);

        const Index ahead_step =
            distance == 0 ? 0 : std::min<Index>(16, divide_up(from_bytes_, std::ssize(recipes_) * g.height));
        Pick picks[strip];
        std::byte* output = job.output;
        for (Index row = 0; row < job.count; ++row) {
            const Window w = g.window(job.sample_key(row));
            Band band{nullptr,   nullptr, w.y_end - w.y_begin, g.row_stride, line_bytes, job.rows[row + distance],
                      ahead_step};
            for (Index plane = 0; plane < lines_.planes; ++plane, output += g.height * line_bytes) {
                const std::byte* stored = job.rows[row] + (g.channel_stride == 1 ? 0 : plane * g.channel_stride);
                for (Index first = 0; first < vectors_; first += strip) {
                    const Index count = std::min(strip, vectors_ - first);
                    const Recipe* recipes = &recipes_[plane * vectors_ + first];
                    prepare(w, recipes, first, count, picks);
                    pad_lines_(picks, recipes, count, output, output + w.y_begin * line_bytes, line_bytes);
                    if (band.lines > 0) {
                        band.stored = stored + (w.top + w.y_begin) * g.row_stride;
                        band.output = output + w.y_begin * line_bytes;
                        make_band_(picks, count, band);
                    }
                    pad_lines_(picks, recipes, count, output + w.y_end * line_bytes, output + g.height * line_bytes,
                               line_bytes);
                }
            }
        }
    }

private:
    /// What is known of one vector of a line before the sample is.
    struct alignas(32) Recipe {
        int x[8], channel[8];
        float a[8], b[8], fill[8];
    };

    /// How to make that vector in every line of one plane of one sample.
    struct alignas(32) Pick {
        __m256i shuffle;
        __m256 a, b;
        Index low, high; ///< Where each half's 16 bytes start in the stored row.
        Index place;     ///< In the output line, in bytes.
    };

    static constexpr Index strip = 128; ///< Vectors of a line whose picks are on the stack at once.

    /// The last vector overlaps the one before.
    Index place_of(Index vector) const { return std::min(vector * 8, lines_.length - 8); }

    TENSORLOADER_AVX2 void prepare(const Window& w, const Recipe* recipes, Index first, Index count,
                                   Pick* picks) const {
        const int pixel = static_cast<int>(geometry_.pixel_stride);
        const __m256i left = _mm256_set1_epi32(static_cast<int>(w.left) * pixel);
        const __m256i step = _mm256_set1_epi32(static_cast<int>(w.direction) * pixel);
        const __m256i begin = _mm256_set1_epi32(static_cast<int>(w.x_begin)),
                      end = _mm256_set1_epi32(static_cast<int>(w.x_end));
        const __m256i last_start = _mm256_set1_epi32(static_cast<int>(geometry_.row_stride) - 16);
        for (Index i = 0; i < count; ++i) {
            const Recipe& recipe = recipes[i];
            const __m256i x = _mm256_load_si256(reinterpret_cast<const __m256i*>(recipe.x));
            const __m256i channel = _mm256_load_si256(reinterpret_cast<const __m256i*>(recipe.channel));
            const __m256i offset = _mm256_add_epi32(_mm256_add_epi32(left, channel), _mm256_mullo_epi32(x, step));
            __m256i start = _mm256_min_epi32(offset, _mm256_shuffle_epi32(offset, 0x4e));
            start = _mm256_min_epi32(start, _mm256_shuffle_epi32(start, 0xb1));
            start = _mm256_max_epi32(_mm256_min_epi32(start, last_start), _mm256_setzero_si256());
            const __m256i inside = _mm256_andnot_si256(_mm256_cmpgt_epi32(begin, x), _mm256_cmpgt_epi32(end, x));
            // A byte with its top bit set shuffles in a zero.
            const __m256i bytes = _mm256_or_si256(_mm256_sub_epi32(offset, start), _mm256_set1_epi32(-256));
            // Padding is fma(0, -0, fill), which is `fill` whatever its sign.
            const __m256 keep = _mm256_castsi256_ps(inside);
            picks[i] = {_mm256_blendv_epi8(_mm256_set1_epi8(-1), bytes, inside),
                        _mm256_blendv_ps(_mm256_set1_ps(-0.F), _mm256_load_ps(recipe.a), keep),
                        _mm256_blendv_ps(_mm256_load_ps(recipe.fill), _mm256_load_ps(recipe.b), keep),
                        _mm256_extract_epi32(start, 0),
                        _mm256_extract_epi32(start, 4),
                        place_of(first + i) * to_size_};
        }
    }

    /// The lines of a plane that are not padding.
    struct Band {
        const std::byte* stored;
        std::byte* output;
        Index lines, row_stride, line_bytes;
        const std::byte* ahead; ///< Walks through a later sample, to prefetch it.
        Index ahead_step;       ///< For each vector made.
    };

    TENSORLOADER_AVX2 TENSORLOADER_INLINE static __m256 shuffled(const std::byte* low, const std::byte* high,
                                                                 __m256i shuffle) {
        const __m256i bytes =
            _mm256_inserti128_si256(_mm256_castsi128_si256(load_16_bytes(low)), load_16_bytes(high), 1);
        return _mm256_cvtepi32_ps(_mm256_shuffle_epi8(bytes, shuffle));
    }

    /// Makes `N` vectors of each line of the band, with their picks in registers.
    template <class To, int N> TENSORLOADER_AVX2 TENSORLOADER_INLINE static void make(const Pick* given, Band& band) {
        __m256i shuffle[N];
        __m256 a[N], b[N];
        Index low[N], high[N];
#pragma GCC unroll 4
        for (int i = 0; i < N; ++i)
            shuffle[i] = given[i].shuffle, a[i] = given[i].a, b[i] = given[i].b, low[i] = given[i].low,
            high[i] = given[i].high;
        const Index last = given[N - 1].place - given[0].place, row_stride = band.row_stride,
                    line_bytes = band.line_bytes;
        const Index ahead_step = band.ahead_step * N;
        const std::byte *row = band.stored, *ahead = band.ahead;
        std::byte* line = band.output + given[0].place;
        for (Index left = band.lines; left > 0; --left, row += row_stride, line += line_bytes, ahead += ahead_step) {
            __builtin_prefetch(ahead);
#pragma GCC unroll 4
            for (int i = 0; i < N; ++i)
                store_lanes<To>(line + (i == N - 1 ? last : i * 8 * Index{sizeof(To)}),
                                _mm256_fmadd_ps(shuffled(row + low[i], row + high[i], shuffle[i]), a[i], b[i]));
        }
        band.ahead = ahead;
    }

    template <class To> TENSORLOADER_AVX2 static void make_band(const Pick* picks, Index count, Band& band) {
        if (count <= 8) {
            for (; count >= 4; count -= 4, picks += 4) make<To, 4>(picks, band);
            for (; count > 0; --count, ++picks) make<To, 1>(picks, band);
            return;
        }
        // Going down wide lines in columns would scatter the stores, which costs more than reloading the picks.
        const Band b = band;
        for (Index y = 0; y < b.lines; ++y) {
            const std::byte *row = b.stored + y * b.row_stride,
                            *ahead = b.ahead_step == 0 ? row + 4 * b.row_stride : band.ahead;
            std::byte* line = b.output + y * b.line_bytes;
            const Index ahead_bytes = b.ahead_step == 0 ? b.row_stride : b.ahead_step * count;
            for (Index offset = 0; offset < ahead_bytes; offset += cache_line) __builtin_prefetch(ahead + offset);
            band.ahead += b.ahead_step * count;
#pragma GCC unroll 2
            for (const Pick* pick = picks; pick != picks + count; ++pick)
                store_lanes<To>(
                    line + pick->place,
                    _mm256_fmadd_ps(shuffled(row + pick->low, row + pick->high, pick->shuffle), pick->a, pick->b));
        }
    }

    template <class To>
    TENSORLOADER_AVX2 static void pad_lines(const Pick* picks, const Recipe* recipes, Index count, std::byte* line,
                                            const std::byte* end, Index line_bytes) {
        for (; line < end; line += line_bytes)
            for (Index i = 0; i < count; ++i) store_lanes<To>(line + picks[i].place, _mm256_load_ps(recipes[i].fill));
    }

    void choose_stores(DType type);

    Geometry geometry_;
    Lines lines_;
    Index from_bytes_, to_size_, vectors_;
    std::vector<Recipe> recipes_; ///< For each plane, one a vector of its lines.
    void (*make_band_)(const Pick*, Index, Band&) = nullptr;
    void (*pad_lines_)(const Pick*, const Recipe*, Index, std::byte*, const std::byte*, Index) = nullptr;
};

inline void ByteImageKernel::choose_stores(DType type) {
    visit_store(type, [&]<class To>(To) { make_band_ = make_band<To>, pad_lines_ = pad_lines<To>; });
}

} // namespace tensorloader::detail::cpu::avx2
#endif
