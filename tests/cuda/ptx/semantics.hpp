// What the files that define instructions have in common. Most instructions are plain functions there, such as
// `T minimum(T a, T b)`, and `compute` connects such a function to an instruction's operands.
#pragma once

#include "fault.hpp"
#include "statement.hpp"
#include "thread.hpp"

#include <cmath>
#include <utility>

namespace ptx {

// Each of these fills in the statement's instruction, or returns false if the opcode is not one of its own.
bool decode_move(Statement& statement);       // moves.cpp
bool decode_conversion(Statement& statement); // conversions.cpp
bool decode_comparison(Statement& statement); // comparisons.cpp
bool decode_float(Statement& statement);      // floats.cpp
bool decode_integer(Statement& statement);    // integers.cpp
bool decode_bitwise(Statement& statement);    // bitwise.cpp

/// Decodes any instruction that does not change the flow of control.
inline bool decode_operation(Statement& statement) {
    if (decode_move(statement) || decode_conversion(statement) || decode_comparison(statement)) return true;
    if (statement.has_float_type()) return decode_float(statement);
    return decode_integer(statement) || decode_bitwise(statement);
}

template <class T> inline constexpr unsigned bits_of = sizeof(T) * 8;

/// A mask of the lowest bits. The count may be 64 or more.
inline Bits low_mask(Bits count) { return count >= bits_of<Bits> ? ~Bits{0} : (Bits{1} << count) - 1; }

/// A GPU gives one NaN in single precision, whatever the operands were. In double precision it keeps their payloads.
template <class T> T with_gpu_nan(T value) {
    constexpr Bits gpu_nan = 0x7fffffff;
    return std::is_same_v<T, float> && std::isnan(value) ? from_bits<T>(gpu_nan) : value;
}

/// Applies the modifier `.ftz`, if the instruction has it.
template <class T> T flushed(const Instruction& instruction, T value) {
    const bool vanishes = instruction.flushes_subnormals && std::fpclassify(value) == FP_SUBNORMAL;
    return vanishes ? std::copysign(T{0}, value) : value;
}

/// What the modifier `.sat` does to a float. NaN becomes 0.
template <class T> T clamp_to_unit(T value) {
    if (value > 1) return 1;
    return value > 0 ? value : 0;
}

template <class Result, class... Inputs> constexpr std::size_t input_count(Result (* /*function*/)(Inputs...)) {
    return sizeof...(Inputs);
}

/// Reads the operands after the first as the function's parameter types, and puts its result into the first.
template <auto function, class Result, class... Inputs, std::size_t... index>
void call_on_operands(Result (* /*signature*/)(Inputs...), std::index_sequence<index...> /*indices*/,
                      const Instruction& instruction, Thread& thread) {
    thread.set(instruction.operands[0], function(thread.get<Inputs>(instruction.operands[index + 1])...));
}

/// Makes `opcode d, a, b` mean `d = function(a, b)`, for any number of inputs.
template <auto function> bool compute(Statement& statement) {
    statement.read_values(1 + input_count(function));
    statement.instruction.execute = [](const Instruction& instruction, Thread& thread) {
        call_on_operands<function>(function, std::make_index_sequence<input_count(function)>{}, instruction, thread);
    };
    return true;
}

/// Calls `visit` with a zero of the C++ integer that has the type's size and sign. A float counts as unsigned.
template <class Visit> bool with_integer_type(Type type, Visit visit) {
    switch (type.bits) {
    case 8: return type.is_signed() ? visit(std::int8_t{}) : visit(std::uint8_t{});
    case 16: return type.is_signed() ? visit(std::int16_t{}) : visit(std::uint16_t{});
    case 32: return type.is_signed() ? visit(std::int32_t{}) : visit(std::uint32_t{});
    case 64: return type.is_signed() ? visit(std::int64_t{}) : visit(std::uint64_t{});
    default: throw Fault("a predicate is not supported here");
    }
}

/// Calls `visit` with a zero of type `float` or `double`.
template <class Visit> bool with_float_type(Type type, Visit visit) {
    if (type.bits == 16) throw Fault("floats of 16 bits can only be moved and converted");
    return type.bits == 32 ? visit(float{}) : visit(double{});
}

} // namespace ptx
