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
        if (plan.source.dtype != DType::u8 || !can_store(plan.output.dtype)) return false;
        if (lines.length < 8 || g.row_stride < 16 || g.pixel_stride > 8) return false;
        return lines.depth == 1 ? g.pixel_stride <= 5 : g.channel_stride == 1;
    }

    TENSORLOADER_SETUP explicit ByteImageKernel(const Plan& plan)
        : geometry_(plan.geometry), lines_(geometry_), from_bytes_(bytes_of(plan.source)),
          to_bytes_(bytes_of(plan.output)), vectors_(divide_up(lines_.length, 8)), recipes_(lines_.planes * vectors_),
          output_type_(plan.output.dtype) {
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

    void run(const FieldJob& job) const override;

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

    TENSORLOADER_AVX2 void prepare(const Window& w, const Recipe* recipes, Index first, Index count, Index size,
                                   Pick* picks) const {
        const int pixel = static_cast<int>(geometry_.pixel_stride);
        const __m256i left = _mm256_set1_epi32(static_cast<int>(w.left) * pixel);
        const __m256i step = _mm256_set1_epi32(static_cast<int>(w.direction) * pixel);
        const __m256i begin = _mm256_set1_epi32(static_cast<int>(w.x_begin)),
                      end = _mm256_set1_epi32(static_cast<int>(w.x_end));
        const __m256i last_start = _mm256_set1_epi32(static_cast<int>(geometry_.row_stride) - 16);
        for (Index i = 0; i < count; ++i) {
            const Recipe& recipe = recipes[first + i];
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
                        place_of(first + i) * size};
        }
    }

    template <class To>
    TENSORLOADER_AVX2 TENSORLOADER_INLINE static void make(const Pick& pick, const std::byte* row, std::byte* line) {
        const __m256i bytes = _mm256_inserti128_si256(_mm256_castsi128_si256(load_16_bytes(row + pick.low)),
                                                      load_16_bytes(row + pick.high), 1);
        const __m256 lanes = _mm256_cvtepi32_ps(_mm256_shuffle_epi8(bytes, pick.shuffle));
        store_lanes<To>(line + pick.place, _mm256_fmadd_ps(lanes, pick.a, pick.b));
    }

    template <class To> TENSORLOADER_AVX2 void run_as(const FieldJob& job) const {
        const Geometry& g = geometry_;
        const Index line_bytes = lines_.length * Index{sizeof(To)}, height = g.height, row_stride = g.row_stride;
        const Index distance = prefetch_distance(from_bytes_);
        const Index share = distance == 0 ? 0 : from_bytes_ / (lines_.planes * height * divide_up(vectors_, strip));
        Pick picks[strip];
        for (Index row = 0; row < job.count; ++row) {
            const Window w = g.window(job.sample_key(row));
            const std::byte* ahead = job.rows[row + distance];
            for (Index plane = 0; plane < lines_.planes; ++plane) {
                const std::byte* from = job.rows[row] + (g.channel_stride == 1 ? 0 : plane * g.channel_stride);
                const Recipe* recipes = &recipes_[plane * vectors_];
                for (Index first = 0; first < vectors_; first += strip) {
                    const Index count = std::min(strip, vectors_ - first);
                    prepare(w, recipes, first, count, sizeof(To), picks);
                    std::byte* line = job.output + row * to_bytes_ + plane * height * line_bytes;
                    for (Index y = 0; y < height; ++y, line += line_bytes, ahead += share) {
                        for (Index offset = 0; offset < share; offset += cache_line) __builtin_prefetch(ahead + offset);
                        if (y < w.y_begin || y >= w.y_end) {
                            for (Index i = 0; i < count; ++i)
                                store_lanes<To>(line + picks[i].place, _mm256_load_ps(recipes[first + i].fill));
                            continue;
                        }
                        const std::byte* stored = from + (w.top + y) * row_stride;
                        for (const Pick* pick = picks; pick != picks + count; ++pick) make<To>(*pick, stored, line);
                    }
                }
            }
        }
    }

    Geometry geometry_;
    Lines lines_;
    Index from_bytes_, to_bytes_, vectors_;
    std::vector<Recipe> recipes_; ///< For each plane, one a vector of its lines.
    DType output_type_;
};

inline void ByteImageKernel::run(const FieldJob& job) const {
    visit_store(output_type_, [&]<class To>(To) { run_as<To>(job); });
}

} // namespace tensorloader::detail::cpu::avx2
#endif
