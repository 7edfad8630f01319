// The loops of mixup.
#pragma once

#include <tensorloader/arch/cpu/avx2_lanes.hpp>
#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/transform/mix_rule.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace tensorloader::detail::cpu {

/// Two rows of `count` elements, each of which is blended in place with what the other held.
struct BlendedPair {
    std::byte* rows[2];
    float shares[2];
    Index count;
};

#ifdef TENSORLOADER_AVX2
namespace avx2 {

template <Element T> TENSORLOADER_AVX2 TENSORLOADER_INLINE __m256 blend_lanes(__m256 own, __m256 other, float share) {
    const __m256 lanes = _mm256_fmadd_ps(own, _mm256_set1_ps(share), _mm256_mul_ps(other, _mm256_set1_ps(1 - share)));
    return std::integral<T> ? _mm256_round_ps(lanes, _MM_FROUND_TO_NEAREST_INT) : lanes;
}

/// Returns how many elements it has made.
template <Element T> TENSORLOADER_AVX2 Index blend_pair(const BlendedPair pair) {
    const Index count = pair.count - pair.count % lane_count;
    const Index bytes = count * Index{sizeof(T)};
    // A NaN must get its one form. They are rare, so for floats this only notes whether there was one.
    constexpr bool mends_later = std::same_as<T, float>;
    __m256 nans = _mm256_setzero_ps();
#pragma GCC unroll 4
    for (Index offset = 0; offset < bytes; offset += lane_count * sizeof(T)) {
        const __m256 first = load_lanes<T>(pair.rows[0] + offset);
        const __m256 second = load_lanes<T>(pair.rows[1] + offset);
        const __m256 new_first = blend_lanes<T>(first, second, pair.shares[0]);
        const __m256 new_second = blend_lanes<T>(second, first, pair.shares[1]);
        if (mends_later) nans = _mm256_or_ps(nans, _mm256_cmp_ps(new_first, new_second, _CMP_UNORD_Q));
        store_lanes<T>(pair.rows[0] + offset, mends_later ? new_first : with_one_nan(new_first));
        store_lanes<T>(pair.rows[1] + offset, mends_later ? new_second : with_one_nan(new_second));
    }
    if (_mm256_movemask_ps(nans) == 0) return count;
    for (std::byte* row : pair.rows)
        for (Index i = 0; i < count; ++i) store(row, i, convert<T>(load<T>(row, i)));
    return count;
}

} // namespace avx2
#endif

inline void blend_pair(const BlendedPair& pair, DType type, [[maybe_unused]] Isa isa) {
    Index done = 0;
#ifdef TENSORLOADER_AVX2
    if (isa == Isa::avx2 && avx2::can_store(type))
        done = avx2::visit_storable(type, [&]<class T>(T) { return avx2::blend_pair<T>(pair); });
#endif
    visit_dtype(type, [pair, done]<class T>(T) {
        for (Index i = done; i < pair.count; ++i) {
            const T first = load<T>(pair.rows[0], i);
            const T second = load<T>(pair.rows[1], i);
            store(pair.rows[0], i, blended(first, second, pair.shares[0]));
            store(pair.rows[1], i, blended(second, first, pair.shares[1]));
        }
    });
}

} // namespace tensorloader::detail::cpu
