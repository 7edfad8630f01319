// Conversion loops, each of which takes a run of adjacent elements from one type to another. These are the portable
// ones. chain.hpp chooses the loops for a plan, and a Converter calls them.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/host_memory.hpp>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>

namespace tensorloader::detail::cpu {

/// A coefficient that a whole run shares is stored this many times, so that a loop can load it as a vector.
inline constexpr Index coefficient_copies = 8;

/// The values of `ElementRun::mask`.
inline constexpr Index same_coefficients = 0;
inline constexpr Index coefficients_per_element = -1;

/// The work of one call of a conversion loop. A loop first copies it to a local variable: otherwise each store through
/// `to` might change it, as far as the compiler knows, and its members could not stay in registers.
struct ElementRun {
    const std::byte* from = nullptr;
    std::byte* to = nullptr; ///< It never overlaps `from`.
    Index count = 0;
    /// An affine loop turns element i into fma(x, a[i & mask], b[i & mask]). Both point to floats or both to doubles,
    /// as the loop's arithmetic needs. The other loops ignore them.
    const std::byte* a = nullptr;
    const std::byte* b = nullptr;
    Index mask = same_coefficients;
    const std::byte* ahead = nullptr; ///< Stored bytes that are needed later. A loop may prefetch as many as it reads.
};

using ConversionLoop = void (*)(const ElementRun&);

/// Converts with no arithmetic.
template <class From, class To> void direct_loop(const ElementRun& given) {
    const ElementRun run = given;
    for (Index i = 0; i < run.count; ++i) store(run.to, i, convert<To>(load<From>(run.from, i)));
}

/// Turns 64-bit integers into doubles that will be rounded again, in such a way that the two roundings act as one.
template <class From> void sticky_loop(const ElementRun& given) {
    const ElementRun run = given;
    for (Index i = 0; i < run.count; ++i) store(run.to, i, sticky_double(load<From>(run.from, i)));
}

/// Computes fma(x, a, b) in the type `Real`, one element at a time.
template <class From, class Real, class To> TENSORLOADER_INLINE void affine_elements(const ElementRun run) {
    for (Index i = 0; i < run.count; ++i) {
        const auto x = static_cast<Real>(load<From>(run.from, i));
        const Real result = std::fma(x, load<Real>(run.a, i & run.mask), load<Real>(run.b, i & run.mask));
        // An integer gives no NaN, so it can do without the check that `convert` makes.
        store(run.to, i, std::integral<From> ? static_cast<To>(result) : convert<To>(result));
    }
}

template <class From, class Real, class To> void affine_loop(const ElementRun& run) {
    for (Index offset = 0; offset < run.count * Index{sizeof(From)}; offset += cache_line)
        __builtin_prefetch(run.ahead + offset);
    affine_elements<From, Real, To>(run);
}

/// The loop from any type to double. `rounded_again` says whether the doubles go straight on to a narrower type.
inline ConversionLoop loop_to_double(DType from, bool rounded_again) {
    if (rounded_again && from == DType::i64) return sticky_loop<std::int64_t>;
    if (rounded_again && from == DType::u64) return sticky_loop<std::uint64_t>;
    return visit_dtype(from, []<class From>(From) -> ConversionLoop { return direct_loop<From, double>; });
}

/// The loop from double to any type.
inline ConversionLoop loop_from_double(DType to) {
    return visit_dtype(to, []<class To>(To) -> ConversionLoop { return direct_loop<double, To>; });
}

/// The loop between two integer types, or null. There is one for the pairs whose values a double cannot carry, and for
/// those that labels and tokens take.
inline ConversionLoop find_integer_loop(DType from, DType to) {
    if (from == DType::i64 && to == DType::u64) return direct_loop<std::int64_t, std::uint64_t>;
    if (to != DType::i64) return nullptr;
    switch (from) {
    case DType::u8: return direct_loop<std::uint8_t, std::int64_t>;
    case DType::u16: return direct_loop<std::uint16_t, std::int64_t>;
    case DType::i32: return direct_loop<std::int32_t, std::int64_t>;
    case DType::u32: return direct_loop<std::uint32_t, std::int64_t>;
    case DType::u64: return direct_loop<std::uint64_t, std::int64_t>;
    default: return nullptr;
    }
}

} // namespace tensorloader::detail::cpu
