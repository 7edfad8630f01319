// The AVX2 stages.
#pragma once

#include <tensorloader/arch/cpu/avx2_lanes.hpp>
#include <tensorloader/arch/cpu/stage.hpp>

#ifdef TENSORLOADER_AVX2

namespace tensorloader::detail::cpu::avx2 {

template <class From, class To>
TENSORLOADER_AVX2 TENSORLOADER_INLINE void affine_8(const Run& run, Index i, __m256 a, __m256 b) {
    __m256 lanes = _mm256_fmadd_ps(load_lanes<From>(run.from + i * Index{sizeof(From)}), a, b);
    if constexpr (!std::integral<From>) lanes = with_one_nan(lanes);
    store_lanes<To>(run.to + i * Index{sizeof(To)}, lanes);
}

/// Loads, multiplies and adds in f32, and stores.
template <class From, class To> TENSORLOADER_AVX2 void fused_stage(const Run& given) {
    const Run run = given;
    if (run.count < 8) { // Goes through a whole vector on the stack.
        std::byte from[8 * sizeof(From)] = {}, to[8 * sizeof(To)];
        std::memcpy(from, run.from, run.count * sizeof(From));
        affine_8<From, To>({from, to, 0, nullptr, nullptr, 0, nullptr}, 0, load_lanes<float>(run.a),
                           load_lanes<float>(run.b));
        std::memcpy(run.to, to, run.count * sizeof(To));
        return;
    }
    constexpr Index line = 64 / sizeof(From);
    Index i = 0;
    if (OneOf<From, std::uint8_t, float> && run.mask == 0) { // Only the common types are worth a second loop.
        const __m256 a = load_lanes<float>(run.a), b = load_lanes<float>(run.b);
        for (; i + line <= run.count; i += line) {
            __builtin_prefetch(run.ahead + i * Index{sizeof(From)});
            prefetch_output(run.to + i * Index{sizeof(To)}, line * Index{sizeof(To)});
#pragma GCC unroll 8
            for (Index k = 0; k < line; k += 8) affine_8<From, To>(run, i + k, a, b);
        }
    }
    __builtin_prefetch(run.ahead + run.count * Index{sizeof(From)} - 1);
    for (; i < run.count; i += 8) {
        const Index at = i + 8 <= run.count ? i : run.count - 8; // The last vector overlaps the one before.
        const Index place = (at & run.mask) * Index{sizeof(float)};
        __builtin_prefetch(run.ahead + at * Index{sizeof(From)});
        affine_8<From, To>(run, at, load_lanes<float>(run.a + place), load_lanes<float>(run.b + place));
    }
}

/// Multiplies and adds doubles, and stores them as `To`: float or double.
template <class To> TENSORLOADER_AVX2 void wide_stage(const Run& given) {
    const Run run = given;
    if (run.count < 4) return affine_loop<double, double, To>(run);
    const __m256d nan = _mm256_castsi256_pd(_mm256_set1_epi64x(0x7ff8000000000000));
    for (Index i = 0; i < run.count; i += 4) {
        const Index at = i + 4 <= run.count ? i : run.count - 4;
        __builtin_prefetch(run.ahead + at * 8);
        __m256d lanes = _mm256_fmadd_pd(_mm256_loadu_pd(reinterpret_cast<const double*>(run.from + at * 8)),
                                        _mm256_loadu_pd(reinterpret_cast<const double*>(run.a) + (at & run.mask)),
                                        _mm256_loadu_pd(reinterpret_cast<const double*>(run.b) + (at & run.mask)));
        lanes = _mm256_blendv_pd(lanes, nan, _mm256_cmp_pd(lanes, lanes, _CMP_UNORD_Q));
        if constexpr (std::same_as<To, float>)
            _mm_storeu_ps(reinterpret_cast<float*>(run.to) + at, _mm256_cvtpd_ps(lanes));
        else
            _mm256_storeu_pd(reinterpret_cast<double*>(run.to) + at, lanes);
    }
}

/// One pass from `from` to `to`, or null. Bytes and floats go to every type with a store; the other narrow types go
/// only to f32, which keeps the kernels few.
inline Stage find_fused_stage(DType from, DType to) {
    if (!can_store(to)) return nullptr;
    if (from == DType::u8) return visit_store(to, []<class To>(To) -> Stage { return fused_stage<std::uint8_t, To>; });
    if (from == DType::f32) return visit_store(to, []<class To>(To) -> Stage { return fused_stage<float, To>; });
    if (to != DType::f32) return nullptr;
    switch (from) {
    case DType::i8: return fused_stage<std::int8_t, float>;
    case DType::u16: return fused_stage<std::uint16_t, float>;
    case DType::i16: return fused_stage<std::int16_t, float>;
    case DType::f16: return fused_stage<float16, float>;
    case DType::bf16: return fused_stage<bfloat16, float>;
    default: return nullptr;
    }
}

} // namespace tensorloader::detail::cpu::avx2
#endif
