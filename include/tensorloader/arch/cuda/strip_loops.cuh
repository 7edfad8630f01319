// The loops in which a thread goes down its strip.
#pragma once

#include <tensorloader/arch/cuda/conversion.hpp>
#include <tensorloader/arch/cuda/general_element.cuh>
#include <tensorloader/arch/cuda/makers.cuh>
#include <tensorloader/arch/cuda/strips.cuh>
#include <tensorloader/arch/cuda/tasks.hpp>
#include <tensorloader/arch/cuda/vectors.cuh>

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

namespace tensorloader::detail::cuda {

/// Makes a strip of `Width` columns.
template <Strip Kind, unsigned Width> class StripLoops {
public:
    /// `coefficients` are the stage's, and `output` is where the group's rows go.
    __device__ StripLoops(const Kind& strip, const DeviceCoefficients* coefficients, std::byte* output)
        : strip_(strip), coefficients_(coefficients), output_(output) {
#pragma unroll
        for (unsigned i = 0; i < Width; ++i) columns_[i] = strip.column(i);
    }

    __device__ __forceinline__ void run(const StageTask& task) const {
        switch (task.conversion) {
        case Conversion::copy_1_byte: return loop<IntegerMaker<std::uint8_t>>();
        case Conversion::copy_2_bytes: return loop<IntegerMaker<std::uint16_t>>();
        case Conversion::copy_4_bytes: return loop<IntegerMaker<std::uint32_t>>();
        case Conversion::u8_to_f32: return loop<FloatMaker<std::uint8_t, float>>();
        case Conversion::u8_to_f16: return loop<FloatMaker<std::uint8_t, float16>>();
        case Conversion::u8_to_bf16: return loop<FloatMaker<std::uint8_t, bfloat16>>();
        case Conversion::f32_to_f32: return loop<FloatMaker<float, float>>();
        case Conversion::f32_to_f16: return loop<FloatMaker<float, float16>>();
        case Conversion::f32_to_bf16: return loop<FloatMaker<float, bfloat16>>();
        case Conversion::u16_to_f32: return loop<FloatMaker<std::uint16_t, float>>();
        case Conversion::i16_to_f32: return loop<FloatMaker<std::int16_t, float>>();
        case Conversion::f16_to_f32: return loop<FloatMaker<float16, float>>();
        case Conversion::u16_to_i32: return loop<IntegerMaker<std::uint16_t, std::int32_t>>();
        default:
            if constexpr (Width == 1) run_narrow(task);
        }
    }

private:
    __device__ __forceinline__ void run_narrow(const StageTask& task) const {
        switch (task.conversion) {
        case Conversion::copy_8_bytes: return loop<IntegerMaker<std::uint64_t>>();
        case Conversion::f64_to_f32: return loop<FloatMaker<double, float>>();
        case Conversion::u8_to_i64: return loop<IntegerMaker<std::uint8_t, std::int64_t>>();
        case Conversion::u16_to_i64: return loop<IntegerMaker<std::uint16_t, std::int64_t>>();
        case Conversion::i32_to_i64: return loop<IntegerMaker<std::int32_t, std::int64_t>>();
        default: return general_loop(task.rules);
        }
    }

    template <Maker Types> __device__ __forceinline__ void loop() const {
        using Stored = typename Types::Stored;
        using Made = typename Types::Made;
        DeviceCoefficients coefficients[Width];
#pragma unroll
        for (unsigned i = 0; i < Width; ++i) coefficients[i] = coefficients_[columns_[i].coefficients];

        // Unrolled, the loop has the loads of four lines under way at once.
        unsigned line_number = strip_.first_line;
        Index place = strip_.output;
#pragma unroll 4
        for (unsigned done = 0; done < strip_.line_count; ++done) {
            const StripLine line = strip_.line(line_number, sizeof(Stored));
            const Vector<Stored, Width> stored = load_columns<Stored>(line.stored);
            Vector<Made, Width> made;
#pragma unroll
            for (unsigned i = 0; i < Width; ++i) {
                const Made value = Types::make(stored.lanes[i], coefficients[i]);
                made.lanes[i] = line.inside && columns_[i].inside ? value : static_cast<Made>(coefficients[i].fill);
            }
            store_vector(output_ + place * Index{sizeof(Made)}, made);
            line_number += strip_.line_step;
            place += strip_.output_step;
        }
    }

    template <Element Stored> __device__ Vector<Stored, Width> load_columns(const std::byte* line) const {
        if constexpr (Kind::is_contiguous) {
            return load_vector<Stored, Width>(line + columns_[0].stored * sizeof(Stored));
        } else {
            Vector<Stored, Width> result;
#pragma unroll
            for (unsigned i = 0; i < Width; ++i)
                result.lanes[i] = load_element<Stored>(line + columns_[i].stored * sizeof(Stored));
            return result;
        }
    }

    __device__ __forceinline__ void general_loop(const ElementRules rules) const {
        const StripColumn& column = columns_[0];
        const DeviceCoefficients coefficients = coefficients_[column.coefficients];
        unsigned line_number = strip_.first_line;
        Index place = strip_.output;
#pragma unroll 1
        for (unsigned done = 0; done < strip_.line_count; ++done) {
            const StripLine line = strip_.line(line_number, rules.stored_bytes);
            const std::byte* stored = line.stored + std::size_t{column.stored} * rules.stored_bytes;
            const std::uint64_t bits = general_element(rules, stored, column.channel, coefficients);
            const bool inside = line.inside && column.inside;
            store_bits(output_ + place * rules.output_bytes, rules.output_bytes, inside ? bits : coefficients.fill);
            line_number += strip_.line_step;
            place += strip_.output_step;
        }
    }

    const Kind& strip_;
    const DeviceCoefficients* coefficients_;
    std::byte* output_;
    StripColumn columns_[Width];
};

} // namespace tensorloader::detail::cuda
