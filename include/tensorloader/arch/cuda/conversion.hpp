// Which of the kernel's loops turns a stage's stored elements into its output elements.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/transform/plan.hpp>

namespace tensorloader::detail::cuda {

/// Each has a loop that is compiled for its types. `general` takes any plan, and looks at the types at run time.
enum class Conversion {
    copy_1_byte,
    copy_2_bytes,
    copy_4_bytes,
    u8_to_f32,
    u8_to_f16,
    u8_to_bf16,
    f32_to_f32,
    f32_to_f16,
    f32_to_bf16,
    u16_to_f32,
    i16_to_f32,
    f16_to_f32,
    u16_to_i32,
    // These have only narrow strips. An element of 8 bytes is enough for one load or store, and labels are not side by
    // side.
    copy_8_bytes,
    f64_to_f32,
    u8_to_i64,
    u16_to_i64,
    i32_to_i64,
    one_hot_of_u8,
    one_hot_of_i32,
    one_hot_of_i64,
    general
};

inline bool has_wide_strips(Conversion conversion) { return conversion < Conversion::copy_8_bytes; }

inline Conversion copy_of(Index element_bytes) {
    if (element_bytes == 1) return Conversion::copy_1_byte;
    if (element_bytes == 2) return Conversion::copy_2_bytes;
    return element_bytes == 4 ? Conversion::copy_4_bytes : Conversion::copy_8_bytes;
}

inline Conversion one_hot_conversion(const Plan& plan) {
    if (plan.arithmetic || plan.output.dtype != DType::f32) return Conversion::general;
    if (plan.source.dtype == DType::u8) return Conversion::one_hot_of_u8;
    if (plan.source.dtype == DType::i32) return Conversion::one_hot_of_i32;
    return plan.source.dtype == DType::i64 ? Conversion::one_hot_of_i64 : Conversion::general;
}

inline Conversion choose_conversion(const Plan& plan) {
    struct Pair {
        DType from;
        DType to;
        Conversion conversion;
    };
    static constexpr Pair pairs[] = {
        {DType::u8, DType::f32, Conversion::u8_to_f32},   {DType::u8, DType::f16, Conversion::u8_to_f16},
        {DType::u8, DType::bf16, Conversion::u8_to_bf16}, {DType::f32, DType::f32, Conversion::f32_to_f32},
        {DType::f32, DType::f16, Conversion::f32_to_f16}, {DType::f32, DType::bf16, Conversion::f32_to_bf16},
        {DType::u16, DType::f32, Conversion::u16_to_f32}, {DType::i16, DType::f32, Conversion::i16_to_f32},
        {DType::f16, DType::f32, Conversion::f16_to_f32}, {DType::u16, DType::i32, Conversion::u16_to_i32},
        {DType::f64, DType::f32, Conversion::f64_to_f32}, {DType::u8, DType::i64, Conversion::u8_to_i64},
        {DType::u16, DType::i64, Conversion::u16_to_i64}, {DType::i32, DType::i64, Conversion::i32_to_i64}};

    if (plan.keeps_bits()) return copy_of(size_of(plan.output.dtype));
    if (plan.classes != 0) return one_hot_conversion(plan);
    if (plan.arithmetic && !is_float(plan.output.dtype)) return Conversion::general;
    for (const Pair& pair : pairs)
        if (pair.from == plan.source.dtype && pair.to == plan.output.dtype) return pair.conversion;
    return Conversion::general;
}

} // namespace tensorloader::detail::cuda
