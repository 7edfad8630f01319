// Stages: loops that convert a run of adjacent elements. These are the portable ones.
#pragma once

#include <tensorloader/core/convert.hpp>

#include <cmath>

namespace tensorloader::detail::cpu {

struct Run {
    const std::byte* from;
    std::byte* to; ///< Never overlaps `from`.
    Index count;
    /// Element i takes a[i & mask] and b[i & mask], as floats or doubles. With a mask of 0, both hold 8 equal values.
    const std::byte *a, *b;
    Index mask;
    const std::byte* ahead; ///< Stored bytes to prefetch, in step with `from`.
};

using Stage = void (*)(const Run&);

template <class From, class To> void convert_stage(const Run& given) {
    const Run run = given;
    for (Index i = 0; i < run.count; ++i) store(run.to, i, convert<To>(load<From>(run.from, i)));
}

/// Widens 64-bit integers that will be rounded again, so that the two roundings act as one.
template <class From> void sticky_stage(const Run& given) {
    const Run run = given;
    for (Index i = 0; i < run.count; ++i) store(run.to, i, sticky_double(load<From>(run.from, i)));
}

/// fma(x, a, b) in the type `Lane`.
template <class From, class Lane, class To> TENSORLOADER_INLINE void affine_loop(const Run run) {
    for (Index i = 0; i < run.count; ++i) {
        const auto x = static_cast<Lane>(load<From>(run.from, i));
        const Lane result = std::fma(x, load<Lane>(run.a, i & run.mask), load<Lane>(run.b, i & run.mask));
        store(run.to, i, std::integral<From> ? static_cast<To>(result) : convert<To>(result));
    }
}

template <class From, class Lane, class To> void affine_stage(const Run& run) {
    for (Index offset = 0; offset < run.count * Index{sizeof(From)}; offset += 64)
        __builtin_prefetch(run.ahead + offset);
    affine_loop<From, Lane, To>(run);
}

inline Stage to_double_stage(DType from, bool rounded_again) {
    if (rounded_again && from == DType::i64) return sticky_stage<std::int64_t>;
    if (rounded_again && from == DType::u64) return sticky_stage<std::uint64_t>;
    return visit_dtype(from, []<class From>(From) -> Stage { return convert_stage<From, double>; });
}

inline Stage from_double_stage(DType to) {
    return visit_dtype(to, []<class To>(To) -> Stage { return convert_stage<double, To>; });
}

/// Between integer types: the pairs that a double cannot carry, and those that labels and tokens take. Else null.
inline Stage integer_stage(DType from, DType to) {
    if (from == DType::i64 && to == DType::u64) return convert_stage<std::int64_t, std::uint64_t>;
    if (to != DType::i64) return nullptr;
    switch (from) {
    case DType::u8: return convert_stage<std::uint8_t, std::int64_t>;
    case DType::u16: return convert_stage<std::uint16_t, std::int64_t>;
    case DType::i32: return convert_stage<std::int32_t, std::int64_t>;
    case DType::u32: return convert_stage<std::uint32_t, std::int64_t>;
    case DType::u64: return convert_stage<std::uint64_t, std::int64_t>;
    default: return nullptr;
    }
}

} // namespace tensorloader::detail::cpu
