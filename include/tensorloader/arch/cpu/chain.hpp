// Chooses the conversion loops that take a plan's stored type to its output type, and the constants that go with them.
#pragma once

#include <tensorloader/arch/cpu/avx2_conversion_loops.hpp>
#include <tensorloader/arch/cpu/conversion_loops.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/transform/plan.hpp>

#include <cstddef>
#include <cstdint>

namespace tensorloader::detail::cpu {

/// Conversion loops that run one after another, each on the output of the one before. Common pairs of types have a loop
/// of their own. The others go by way of float or double, which saves compiling a loop for every pair.
struct Chain {
    /// The longest chain converts to double, does the arithmetic and converts to the output type.
    static constexpr int max_length = 3;
    static constexpr int no_loop = -1;

    ConversionLoop loops[max_length] = {};
    int length = 0;
    /// The index of the loop that takes the plan's coefficients. Any other affine loop gets some that change nothing.
    int arithmetic_loop = no_loop;

    void add(ConversionLoop loop) {
        loops[length] = loop;
        ++length;
    }

    void add_arithmetic(ConversionLoop loop) {
        arithmetic_loop = length;
        add(loop);
    }
};

#ifdef TENSORLOADER_AVX2
/// The chain is empty if AVX2 has nothing for the plan's types.
inline Chain avx2_chain(const Plan& plan) {
    const DType from = plan.source.dtype;
    const DType to = plan.output.dtype;
    Chain chain;
    if (!plan.wide()) {
        const ConversionLoop single = avx2::find_float_loop(from, to);
        if (single != nullptr) {
            chain.add_arithmetic(single);
        } else if (avx2::can_store(to)) {
            chain.add_arithmetic(avx2::find_float_loop(from, DType::f32));
            chain.add(avx2::find_float_loop(DType::f32, to));
        }
    } else if (plan.arithmetic || from == DType::f64) {
        if (from != DType::f64) chain.add(loop_to_double(from, /*rounded_again=*/false));
        chain.add_arithmetic(to == DType::f32 ? avx2::double_loop<float> : avx2::double_loop<double>);
        if (to != DType::f32 && to != DType::f64) chain.add(loop_from_double(to));
    }
    return chain;
}
#endif

/// There is a portable chain for every pair of types.
inline Chain portable_chain(const Plan& plan) {
    const DType from = plan.source.dtype;
    const DType to = plan.output.dtype;
    const ConversionLoop integer_loop = find_integer_loop(from, to);
    Chain chain;
    if (!plan.arithmetic && integer_loop != nullptr) {
        chain.add(integer_loop);
    } else if (from == DType::u8 && to == DType::f32) {
        chain.add_arithmetic(affine_loop<std::uint8_t, float, float>);
    } else if (from == DType::f32 && to == DType::f32) {
        chain.add_arithmetic(affine_loop<float, float, float>);
    } else {
        const bool rounded_again = !plan.arithmetic && to != DType::f64;
        if (from != DType::f64) chain.add(loop_to_double(from, rounded_again));
        if (plan.arithmetic && plan.wide()) chain.add_arithmetic(affine_loop<double, double, double>);
        if (plan.arithmetic && !plan.wide()) chain.add_arithmetic(affine_loop<double, float, double>);
        if (to != DType::f64) chain.add(loop_from_double(to));
    }
    return chain;
}

/// The chain is empty if the plan keeps each value's bits.
inline Chain choose_chain(const Plan& plan, [[maybe_unused]] Isa isa) {
    if (plan.keeps_bits()) return {};
#ifdef TENSORLOADER_AVX2
    if (isa == Isa::avx2) {
        const Chain chain = avx2_chain(plan);
        if (chain.length != 0) return chain;
    }
#endif
    return portable_chain(plan);
}

/// Rounds `value` to the precision of the plan's arithmetic, and writes it as one element of the plan's output type.
inline void store_constant(const Plan& plan, double value, std::byte* to) {
    const double rounded = plan.wide() ? value : static_cast<float>(value);
    const ConversionLoop loop = loop_from_double(plan.output.dtype);
    loop({.from = reinterpret_cast<const std::byte*>(&rounded), .to = to, .count = 1});
}

} // namespace tensorloader::detail::cpu
