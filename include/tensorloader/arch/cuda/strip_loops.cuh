// The loops in which a thread goes down its strip.
#pragma once

#include <tensorloader/arch/cuda/conversion.hpp>
#include <tensorloader/arch/cuda/general_element.cuh>
#include <tensorloader/arch/cuda/makers.cuh>
#include <tensorloader/arch/cuda/strips.cuh>
#include <tensorloader/arch/cuda/tasks.hpp>
#include <tensorloader/arch/cuda/vectors.cuh>

#include <cuda_runtime.h>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace tensorloader::detail::cuda {

/// Chooses by a mask. With `?:` the compiler branches around the making of `value`, and the threads of a warp part
/// ways.
template <std::integral Bits> __device__ Bits choose(bool inside, Bits value, Bits fill) {
    const auto mask = static_cast<Bits>(-static_cast<std::int64_t>(inside));
    return static_cast<Bits>((value & mask) | (fill & ~mask));
}

/// Makes a strip of `Width` columns.
template <Strip Kind, unsigned Width> class StripLoops {
public:
    /// `coefficients` are the stage's, and `output` is where the group's rows go.
    __device__ StripLoops(const Kind& strip, const DeviceCoefficients* coefficients, std::byte* output)
        : strip_(strip), coefficients_(coefficients), output_(output) {
#pragma unroll
        for (unsigned i = 0; i < Width; ++i) columns_[i] = strip.column(i);
    }

    __device__ __forceinline__ void run(const StageTask& task) {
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
    __device__ __forceinline__ void run_narrow(const StageTask& task) {
        switch (task.conversion) {
        case Conversion::copy_8_bytes: return loop<IntegerMaker<std::uint64_t>>();
        case Conversion::f64_to_f32: return loop<FloatMaker<double, float>>();
        case Conversion::u8_to_i64: return loop<IntegerMaker<std::uint8_t, std::int64_t>>();
        case Conversion::u16_to_i64: return loop<IntegerMaker<std::uint16_t, std::int64_t>>();
        case Conversion::i32_to_i64: return loop<IntegerMaker<std::int32_t, std::int64_t>>();
        case Conversion::one_hot_of_u8: return loop<OneHotMaker<std::uint8_t>>();
        case Conversion::one_hot_of_i32: return loop<OneHotMaker<std::int32_t>>();
        case Conversion::one_hot_of_i64: return loop<OneHotMaker<std::int64_t>>();
        default: return general_loop(task.rules);
        }
    }

    template <Maker Types> __device__ __forceinline__ void loop() {
        DeviceCoefficients coefficients[Width];
#pragma unroll
        for (unsigned i = 0; i < Width; ++i) coefficients[i] = coefficients_[columns_[i].coefficients];

        // A thread waits for a load only where it uses the value, so it starts several before its first store. Their
        // values must fit in its registers.
        constexpr unsigned lines_at_once = Width == 1 ? 8 : 4;
        Index offset = strip_.output * Index{sizeof(typename Types::Made)};
        unsigned lines_left = strip_.line_count;
#pragma unroll 1
        for (; lines_left >= lines_at_once; lines_left -= lines_at_once)
            make_lines<Types, lines_at_once>(coefficients, offset);
#pragma unroll 1
        for (; lines_left > 0; --lines_left) make_lines<Types, 1>(coefficients, offset);
    }

    /// Makes the strip's next lines, and moves `offset`, which counts the output's bytes, past them.
    template <Maker Types, unsigned Count>
    __device__ __forceinline__ void make_lines(const DeviceCoefficients (&coefficients)[Width], Index& offset) {
        using Stored = typename Types::Stored;
        using Made = typename Types::Made;
        Vector<Stored, Width> stored[Count];
        bool line_is_inside[Count];
#pragma unroll
        for (unsigned k = 0; k < Count; ++k) {
            const StripLine line = strip_.next_line();
            stored[k] = load_columns<Stored>(line.stored);
            line_is_inside[k] = line.inside;
        }
#pragma unroll
        for (unsigned k = 0; k < Count; ++k) {
            Vector<Made, Width> made;
#pragma unroll
            for (unsigned i = 0; i < Width; ++i) {
                const Made value = Types::make(stored[k].lanes[i], coefficients[i], columns_[i].channel);
                const bool inside = line_is_inside[k] && columns_[i].inside;
                made.lanes[i] = choose(inside, value, static_cast<Made>(coefficients[i].fill));
            }
            store_vector(output_ + offset, made);
            offset += strip_.output_step * Index{sizeof(Made)};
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

    __device__ __forceinline__ void general_loop(const ElementRules rules) {
        const StripColumn& column = columns_[0];
        const DeviceCoefficients coefficients = coefficients_[column.coefficients];
        Index place = strip_.output;
#pragma unroll 1
        for (unsigned done = 0; done < strip_.line_count; ++done) {
            const StripLine line = strip_.next_line();
            const std::byte* stored = line.stored + std::size_t{column.stored} * rules.stored_bytes;
            const std::uint64_t bits = general_element(rules, stored, column.channel, coefficients);
            const bool inside = line.inside && column.inside;
            store_bits(output_ + place * rules.output_bytes, rules.output_bytes, inside ? bits : coefficients.fill);
            place += strip_.output_step;
        }
    }

    Kind strip_;
    const DeviceCoefficients* coefficients_;
    std::byte* output_;
    StripColumn columns_[Width];
};

} // namespace tensorloader::detail::cuda
