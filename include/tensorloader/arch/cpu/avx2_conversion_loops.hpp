// The AVX2 conversion loops. All of them are affine: a plan with no arithmetic gives them coefficients that change
// nothing.
#pragma once

#include <tensorloader/arch/cpu/avx2_lanes.hpp>
#include <tensorloader/arch/cpu/conversion_loops.hpp>
#include <tensorloader/arch/cpu/prefetch.hpp>
#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/core/isa.hpp>

#ifdef TENSORLOADER_AVX2

#include <immintrin.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>

namespace tensorloader::detail::cpu::avx2 {

static_assert(coefficient_copies >= lane_count);

/// Converts the eight elements of a run that start at element `first`.
template <class From, class To>
TENSORLOADER_AVX2 TENSORLOADER_INLINE void affine_vector(const ElementRun& run, Index first, __m256 a, __m256 b) {
    __m256 lanes = _mm256_fmadd_ps(load_lanes<From>(run.from + first * Index{sizeof(From)}), a, b);
    if constexpr (!std::integral<From>) lanes = with_one_nan(lanes);
    store_lanes<To>(run.to + first * Index{sizeof(To)}, lanes);
}

/// Loads `From`, multiplies and adds in f32, and stores `To`.
template <class From, class To> TENSORLOADER_AVX2 void float_loop(const ElementRun& given) {
    const ElementRun run = given;

    // A run of less than a vector goes through a whole one on the stack, so that nothing past its end is touched.
    if (run.count < lane_count) {
        std::byte from[lane_count * sizeof(From)] = {};
        std::byte to[lane_count * sizeof(To)];
        std::memcpy(from, run.from, run.count * sizeof(From));
        affine_vector<From, To>({.from = from, .to = to}, 0, load_lanes<float>(run.a), load_lanes<float>(run.b));
        std::memcpy(run.to, to, run.count * sizeof(To));
        return;
    }

    // The fastest way takes a cache line's worth of input at a time, with the coefficients in registers. Only the
    // common types are worth its code.
    Index done = 0;
    if (OneOf<From, std::uint8_t, float> && run.mask == same_coefficients) {
        constexpr Index per_line = cache_line / sizeof(From);
        const __m256 a = load_lanes<float>(run.a);
        const __m256 b = load_lanes<float>(run.b);
        for (; done + per_line <= run.count; done += per_line) {
            __builtin_prefetch(run.ahead + done * Index{sizeof(From)});
            prefetch_output_if_needed(run.to + done * Index{sizeof(To)}, per_line * Index{sizeof(To)});
#pragma GCC unroll 8
            for (Index i = 0; i < per_line; i += lane_count) affine_vector<From, To>(run, done + i, a, b);
        }
        __builtin_prefetch(run.ahead + done * Index{sizeof(From)});
        for (; done + lane_count <= run.count; done += lane_count) affine_vector<From, To>(run, done, a, b);
    }

    // The rest goes a vector at a time. The last vector may overlap the one before it.
    __builtin_prefetch(run.ahead + run.count * Index{sizeof(From)} - 1);
    for (; done < run.count; done += lane_count) {
        const Index first = done + lane_count <= run.count ? done : run.count - lane_count;
        const Index offset = (first & run.mask) * Index{sizeof(float)};
        __builtin_prefetch(run.ahead + first * Index{sizeof(From)});
        affine_vector<From, To>(run, first, load_lanes<float>(run.a + offset), load_lanes<float>(run.b + offset));
    }
}

/// Loads doubles, multiplies and adds in f64, and stores `To`, which is float or double.
template <class To> TENSORLOADER_AVX2 void double_loop(const ElementRun& given) {
    constexpr Index per_vector = sizeof(__m256d) / sizeof(double);
    constexpr std::int64_t quiet_nan_bits = 0x7ff8000000000000;
    const ElementRun run = given;
    if (run.count < per_vector) {
        affine_elements<double, double, To>(run);
        return;
    }

    const __m256d quiet_nan = _mm256_castsi256_pd(_mm256_set1_epi64x(quiet_nan_bits));
    for (Index done = 0; done < run.count; done += per_vector) {
        // The last vector may overlap the one before it.
        const Index first = done + per_vector <= run.count ? done : run.count - per_vector;
        const Index offset = first * Index{sizeof(double)};
        __builtin_prefetch(run.ahead + offset);
        const __m256d x = _mm256_loadu_pd(reinterpret_cast<const double*>(run.from + offset));
        const __m256d a = _mm256_loadu_pd(reinterpret_cast<const double*>(run.a) + (first & run.mask));
        const __m256d b = _mm256_loadu_pd(reinterpret_cast<const double*>(run.b) + (first & run.mask));
        __m256d lanes = _mm256_fmadd_pd(x, a, b);
        lanes = _mm256_blendv_pd(lanes, quiet_nan, _mm256_cmp_pd(lanes, lanes, _CMP_UNORD_Q));
        if constexpr (std::same_as<To, float>)
            _mm_storeu_ps(reinterpret_cast<float*>(run.to) + first, _mm256_cvtpd_ps(lanes));
        else
            _mm256_storeu_pd(reinterpret_cast<double*>(run.to) + first, lanes);
    }
}

/// The `float_loop` from `from` to `to`, or null. Bytes and floats go to every type that can be stored. The other
/// narrow types go only to f32, which keeps the loops few.
inline ConversionLoop find_float_loop(DType from, DType to) {
    if (!can_store(to)) return nullptr;
    if (from == DType::u8)
        return visit_storable(to, []<class To>(To) -> ConversionLoop { return float_loop<std::uint8_t, To>; });
    if (from == DType::f32)
        return visit_storable(to, []<class To>(To) -> ConversionLoop { return float_loop<float, To>; });
    if (to != DType::f32) return nullptr;
    switch (from) {
    case DType::i8: return float_loop<std::int8_t, float>;
    case DType::u16: return float_loop<std::uint16_t, float>;
    case DType::i16: return float_loop<std::int16_t, float>;
    case DType::f16: return float_loop<float16, float>;
    case DType::bf16: return float_loop<bfloat16, float>;
    default: return nullptr;
    }
}

} // namespace tensorloader::detail::cpu::avx2
#endif
