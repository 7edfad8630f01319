// Loads of eight elements into the float lanes of a vector, and stores from them. The AVX2 kernels are made of these.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/half.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/isa.hpp>

#ifdef TENSORLOADER_AVX2

#include <immintrin.h>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace tensorloader::detail::cpu::avx2 {

/// The floats in a vector.
inline constexpr Index lane_count = 8;

TENSORLOADER_AVX2 TENSORLOADER_INLINE __m128i load_8_bytes(const std::byte* from) {
    return _mm_loadl_epi64(reinterpret_cast<const __m128i*>(from));
}

TENSORLOADER_AVX2 TENSORLOADER_INLINE __m128i load_16_bytes(const std::byte* from) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(from));
}

/// Loads eight elements of type `T`. A float holds every value of these types, so nothing is rounded.
template <class T> TENSORLOADER_AVX2 TENSORLOADER_INLINE __m256 load_lanes(const std::byte* from) {
    if constexpr (std::same_as<T, std::uint8_t>) return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(load_8_bytes(from)));
    if constexpr (std::same_as<T, std::int8_t>) return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(load_8_bytes(from)));
    if constexpr (std::same_as<T, std::uint16_t>) return _mm256_cvtepi32_ps(_mm256_cvtepu16_epi32(load_16_bytes(from)));
    if constexpr (std::same_as<T, std::int16_t>) return _mm256_cvtepi32_ps(_mm256_cvtepi16_epi32(load_16_bytes(from)));
    if constexpr (std::same_as<T, float16>) return _mm256_cvtph_ps(load_16_bytes(from));
    if constexpr (std::same_as<T, bfloat16>) // A bfloat16 is the upper half of a float.
        return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_cvtepu16_epi32(load_16_bytes(from)), 16));
    if constexpr (std::same_as<T, float>) return _mm256_loadu_ps(reinterpret_cast<const float*>(from));
}

/// Replaces every NaN with the one quiet NaN that all backends give.
TENSORLOADER_AVX2 TENSORLOADER_INLINE __m256 with_one_nan(__m256 lanes) {
    constexpr int quiet_nan_bits = 0x7fc00000;
    const __m256 quiet_nan = _mm256_castsi256_ps(_mm256_set1_epi32(quiet_nan_bits));
    return _mm256_blendv_ps(lanes, quiet_nan, _mm256_cmp_ps(lanes, lanes, _CMP_UNORD_Q));
}

/// Narrows eight signed 32-bit integers to unsigned 16-bit ones, with saturation.
TENSORLOADER_AVX2 TENSORLOADER_INLINE __m128i pack_to_16_bits(__m256i lanes) {
    return _mm_packus_epi32(_mm256_castsi256_si128(lanes), _mm256_extracti128_si256(lanes, 1));
}

/// Stores eight elements of type `T`, each as `convert` would give it. Any NaN among the lanes must already be the one
/// quiet NaN.
template <class T> TENSORLOADER_AVX2 TENSORLOADER_INLINE void store_lanes(std::byte* to, __m256 lanes) {
    auto* half_vector = reinterpret_cast<__m128i*>(to);
    if constexpr (std::same_as<T, float>) {
        _mm256_storeu_ps(reinterpret_cast<float*>(to), lanes);
    } else if constexpr (std::same_as<T, float16>) {
        _mm_storeu_si128(half_vector, _mm256_cvtps_ph(lanes, _MM_FROUND_TO_NEAREST_INT));
    } else if constexpr (std::same_as<T, bfloat16>) {
        // The upper 16 bits are kept. Adding just under half of their last place rounds to nearest, and adding one more
        // where they are odd sends ties to even.
        constexpr int just_under_half = 0x7fff;
        const __m256i bits = _mm256_castps_si256(lanes);
        const __m256i odd = _mm256_and_si256(_mm256_srli_epi32(bits, 16), _mm256_set1_epi32(1));
        const __m256i rounded = _mm256_add_epi32(_mm256_add_epi32(bits, _mm256_set1_epi32(just_under_half)), odd);
        _mm_storeu_si128(half_vector, pack_to_16_bits(_mm256_srli_epi32(rounded, 16)));
    } else {
        static_assert(std::same_as<T, std::uint8_t>);
        // The minimum lets a NaN through. It converts to INT_MIN, which the packing turns into 0 like any negative.
        const __m256 capped = _mm256_min_ps(_mm256_set1_ps(UINT8_MAX), lanes);
        const __m128i words = pack_to_16_bits(_mm256_cvttps_epi32(capped));
        _mm_storel_epi64(half_vector, _mm_packus_epi16(words, words));
    }
}

/// Whether `store_lanes` takes the type.
constexpr bool can_store(DType type) {
    return type == DType::f32 || type == DType::f16 || type == DType::bf16 || type == DType::u8;
}

/// Calls `function` with a zero of the C++ type that `type` names. `can_store(type)` must hold.
template <class Function> auto visit_storable(DType type, Function function) {
    if (type == DType::f32) return function(float{});
    if (type == DType::f16) return function(float16{});
    if (type == DType::bf16) return function(bfloat16{});
    return function(std::uint8_t{});
}

} // namespace tensorloader::detail::cpu::avx2
#endif
