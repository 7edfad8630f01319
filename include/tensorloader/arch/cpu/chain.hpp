// Chooses the stages that take a plan's stored type to its output type.
#pragma once

#include <tensorloader/arch/cpu/avx2_stage.hpp>
#include <tensorloader/transform/plan.hpp>

namespace tensorloader::detail::cpu {

/// Common pairs of types take one stage. The others take up to three, through tiles that stay in the first-level cache.
struct Chain {
    Stage stages[3] = {};
    int length = 0;
    int affine = -1; ///< The stage that takes the plan's coefficients. Any other that takes some gets the identity.

    void add(Stage stage) { stages[length++] = stage; }
    void add_affine(Stage stage) { affine = length, add(stage); }
};

#ifdef TENSORLOADER_AVX2
inline Chain avx2_chain(const Plan& plan) {
    const DType from = plan.source.dtype, to = plan.output.dtype;
    Chain chain;
    if (!plan.wide()) {
        if (const Stage fused = avx2::find_fused_stage(from, to)) {
            chain.add_affine(fused);
        } else if (avx2::can_store(to)) {
            chain.add_affine(avx2::find_fused_stage(from, DType::f32));
            chain.add(avx2::find_fused_stage(DType::f32, to));
        }
    } else if (plan.arithmetic || from == DType::f64) {
        if (from != DType::f64) chain.add(to_double_stage(from, false));
        chain.add_affine(to == DType::f32 ? avx2::wide_stage<float> : avx2::wide_stage<double>);
        if (to != DType::f32 && to != DType::f64) chain.add(from_double_stage(to));
    }
    return chain;
}
#endif

/// Empty if the plan keeps the bits.
inline Chain choose_chain(const Plan& plan, [[maybe_unused]] Isa isa) {
    const DType from = plan.source.dtype, to = plan.output.dtype;
    Chain chain;
    if (plan.keeps_bits()) return chain;
#ifdef TENSORLOADER_AVX2
    if (isa == Isa::avx2) chain = avx2_chain(plan);
    if (chain.length != 0) return chain;
#endif
    if (!plan.arithmetic && integer_stage(from, to) != nullptr) {
        chain.add(integer_stage(from, to));
    } else if (to == DType::f32 && (from == DType::u8 || from == DType::f32)) {
        chain.add_affine(from == DType::u8 ? affine_stage<std::uint8_t, float, float>
                                           : affine_stage<float, float, float>);
    } else {
        if (from != DType::f64) chain.add(to_double_stage(from, !plan.arithmetic && to != DType::f64));
        if (plan.arithmetic)
            chain.add_affine(plan.wide() ? affine_stage<double, double, double> : affine_stage<double, float, double>);
        if (to != DType::f64) chain.add(from_double_stage(to));
    }
    return chain;
}

/// Channel `index`'s coefficients. A direct conversion gets the pair that changes no value, not even a negative zero.
inline Coefficients effective_coefficients(const Plan& plan, Index index) {
    return plan.arithmetic ? plan.coefficients[index] : Coefficients{1, -0.0, plan.coefficients[index].fill};
}

/// Writes a value that the plan computed as one element of its output type.
inline void store_constant(const Plan& plan, double value, std::byte* to) {
    const double rounded = plan.wide() ? value : static_cast<float>(value);
    from_double_stage(plan.output.dtype)(
        {reinterpret_cast<const std::byte*>(&rounded), to, 1, nullptr, nullptr, 0, nullptr});
}

} // namespace tensorloader::detail::cpu
