// The instruction `cvt`. The common conversions are casts in C++. The others go through a number that holds every
// value of every type exactly, and are rounded once from there.
#include "semantics.hpp"

#include <algorithm>
#include <limits>

namespace ptx {
namespace conversions {
namespace {

using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64, "a long double must hold every integer of 64 bits");

constexpr Type f16{Type::Kind::floating, 16};
constexpr Type bf16{Type::Kind::bfloat, 16};
constexpr Type f32{Type::Kind::floating, 32};
constexpr Type f64{Type::Kind::floating, 64};

/// The layout of a float: a sign, a biased exponent and a fraction.
struct Format {
    int exponent_bits;
    int fraction_bits;

    Bits sign() const { return Bits{1} << (exponent_bits + fraction_bits); }
    Bits infinity() const { return low_mask(exponent_bits) << fraction_bits; }
    Bits nan() const { return sign() - 1; }
    /// The exponent of the smallest normal number, which the subnormal ones share.
    int min_exponent() const { return 2 - (1 << (exponent_bits - 1)); }
};

Format format_of(Type type) {
    if (type == f16) return {.exponent_bits = 5, .fraction_bits = 10};
    if (type == bf16) return {.exponent_bits = 8, .fraction_bits = 7};
    if (type == f32) return {.exponent_bits = 8, .fraction_bits = 23};
    return {.exponent_bits = 11, .fraction_bits = 52};
}

Exact value_of_half(Bits bits, Format format) {
    const Bits magnitude = bits & (format.sign() - 1);
    if (magnitude > format.infinity()) return std::numeric_limits<Exact>::quiet_NaN();
    const auto biased_exponent = static_cast<int>(magnitude >> format.fraction_bits);
    const Bits leading_one = biased_exponent > 0 ? Bits{1} << format.fraction_bits : 0;
    const Bits significand = leading_one | (magnitude & low_mask(format.fraction_bits));
    const int exponent = format.min_exponent() + std::max(biased_exponent - 1, 0);

    double value = std::ldexp(static_cast<double>(significand), exponent - format.fraction_bits);
    if (magnitude == format.infinity()) value = std::numeric_limits<double>::infinity();
    return (bits & format.sign()) != 0 ? -value : value;
}

Exact source_value(const Instruction& instruction, Bits bits) {
    const Type type = instruction.source_type;
    if (type == f64) return from_bits<double>(bits);
    if (type == f32) return flushed(instruction, from_bits<float>(bits));
    if (type.is_float()) return value_of_half(bits, format_of(type));
    const bool negative = type.is_signed() && (bits >> (type.bits - 1) & 1) != 0;
    return negative ? -static_cast<Exact>(-bits & low_mask(type.bits)) : static_cast<Exact>(bits & low_mask(type.bits));
}

Exact round_to_integer(Exact value, Rounding rounding) {
    if (rounding == Rounding::toward_zero) return std::trunc(value);
    if (rounding == Rounding::down) return std::floor(value);
    if (rounding == Rounding::up) return std::ceil(value);
    return std::rint(value);
}

Bits round_to_float(Exact value, Format format, Rounding rounding) {
    if (std::isnan(value)) return format.nan();
    const Bits sign = std::signbit(value) ? format.sign() : 0;
    if (std::isinf(value)) return sign | format.infinity();
    if (value == 0) return sign;

    // The value is scaled so that the last bit of the fraction is worth 1.
    const int exponent = std::max(std::ilogb(value), format.min_exponent());
    const Exact significand = round_to_integer(std::ldexp(value, format.fraction_bits - exponent), rounding);
    // The leading 1 of a normal number adds to the exponent's field, and so does a carry from the rounding.
    const auto exponent_field = static_cast<Bits>(exponent - format.min_exponent());
    const Bits magnitude = (exponent_field << format.fraction_bits) + static_cast<Bits>(std::fabs(significand));
    if (magnitude < format.infinity()) return sign | magnitude;

    const Rounding away_from_zero = sign != 0 ? Rounding::down : Rounding::up;
    const bool overflows = rounding == Rounding::nearest_even || rounding == away_from_zero;
    return sign | (overflows ? format.infinity() : format.infinity() - 1);
}

Bits clamp_to_integer(Exact value, Type type, Type source_type) {
    const Bits top_bit = Bits{1} << (type.bits - 1);
    const Exact lowest = type.is_signed() ? -static_cast<Exact>(top_bit) : 0;
    const auto highest = static_cast<Exact>(type.is_signed() ? top_bit - 1 : low_mask(type.bits));
    if (std::isnan(value)) {
        // The manual gives 0, unless either type has 64 bits. Then only the top bit is set.
        if (type.bits < 64 && source_type.bits < 64) return 0;
        return type.is_signed() ? -top_bit : top_bit;
    }
    const Exact clamped = std::clamp(value, lowest, highest);
    return clamped < 0 ? -static_cast<Bits>(-clamped) : static_cast<Bits>(clamped);
}

Bits convert(const Instruction& instruction, Bits source) {
    Exact value = source_value(instruction, source);
    if (instruction.rounds_to_integer) value = round_to_integer(value, instruction.rounding);
    if (!instruction.type.is_float()) return clamp_to_integer(value, instruction.type, instruction.source_type);

    if (instruction.saturates) value = clamp_to_unit(value);
    const Bits result = round_to_float(value, format_of(instruction.type), instruction.rounding);
    return instruction.type == f32 ? to_bits(flushed(instruction, from_bits<float>(result))) : result;
}

void convert_one(const Instruction& instruction, Thread& thread) {
    thread.set(instruction.operands[0], convert(instruction, thread.get(instruction.operands[1])));
}

/// The first input goes to the upper half of the result.
void convert_pair(const Instruction& instruction, Thread& thread) {
    const Bits upper = convert(instruction, thread.get(instruction.operands[1]));
    const Bits lower = convert(instruction, thread.get(instruction.operands[2]));
    thread.set(instruction.operands[0], upper << instruction.type.bits | lower);
}

template <class To, class From> To cast(From value) {
    if constexpr (std::is_floating_point_v<To>)
        return with_gpu_nan(static_cast<To>(value));
    else
        return static_cast<To>(value);
}

/// Whether a cast in C++ does the same as the instruction.
bool is_cast(const Instruction& instruction) {
    if (instruction.rounds_to_integer || instruction.saturates || instruction.flushes_subnormals) return false;
    if (instruction.rounding != Rounding::nearest_even) return false;
    const auto is_half = [](Type type) { return type == f16 || type == bf16; };
    return !is_half(instruction.type) && !is_half(instruction.source_type);
}

template <class Visit> bool with_any_type(Type type, Visit visit) {
    return type.is_float() ? with_float_type(type, visit) : with_integer_type(type, visit);
}

template <class To> bool compute_cast(Statement& statement) {
    return with_any_type(statement.instruction.source_type,
                         [&]<class From>(From) { return compute<cast<To, From>>(statement); });
}

bool decode(Statement& statement) {
    Instruction& instruction = statement.instruction;
    const bool is_f16_pair = statement.take("f16x2");
    const bool is_pair = is_f16_pair || statement.take("bf16x2");
    if (is_pair)
        instruction.type = is_f16_pair ? f16 : bf16;
    else
        instruction.type = statement.take_type();
    instruction.source_type = statement.take_type();

    std::optional<Rounding> rounding = statement.take_rounding("i");
    instruction.rounds_to_integer = rounding.has_value();
    if (!rounding) rounding = statement.take_rounding();
    instruction.rounding = rounding.value_or(Rounding::nearest_even);
    instruction.flushes_subnormals = statement.take("ftz");
    instruction.saturates = statement.take("sat");
    if (instruction.source_type.is_float() && !instruction.type.is_float() && !instruction.rounds_to_integer)
        throw Fault("a conversion from a float to an integer needs .rni, .rzi, .rmi or .rpi");

    if (is_cast(instruction))
        return with_any_type(instruction.type, [&]<class To>(To) { return compute_cast<To>(statement); });
    statement.read_values(is_pair ? 3 : 2);
    instruction.execute = is_pair ? convert_pair : convert_one;
    return true;
}

} // namespace
} // namespace conversions

bool decode_conversion(Statement& statement) { return statement.opcode() == "cvt" && conversions::decode(statement); }

} // namespace ptx
