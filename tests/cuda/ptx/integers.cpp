// Integer arithmetic.
#include "semantics.hpp"

#include <algorithm>
#include <set>

namespace ptx {
namespace integers {
namespace {

// The low bits of these results depend only on the low bits of the inputs, so one function serves every type.
Bits add(Bits a, Bits b) { return a + b; }
Bits subtract(Bits a, Bits b) { return a - b; }
Bits negate(Bits a) { return -a; }
Bits low_product(Bits a, Bits b) { return a * b; }

template <class T> Bits wide_product(T a, T b) { return to_bits(a) * to_bits(b); }

template <class T> Bits high_product(T a, T b) {
    using Wide = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;
    return static_cast<Bits>(Wide{a} * Wide{b} >> bits_of<T>);
}

template <class T, Bits (*product)(T, T)> Bits multiply_add(T a, T b, Bits c) { return product(a, b) + c; }

/// The manual leaves the result of a division by zero open, and a GPU does not trap. The compiler may divide before it
/// knows that the result is needed, so this is not a fault.
constexpr Bits divided_by_zero = ~Bits{0};

/// Dividing the most negative number by -1 would trap on the host.
template <class T> bool is_minus_one(T value) { return std::is_signed_v<T> && value == static_cast<T>(-1); }

template <class T> Bits divide(T a, T b) {
    if (b == 0) return divided_by_zero;
    return is_minus_one(b) ? -to_bits(a) : to_bits(a / b);
}

template <class T> Bits remainder(T a, T b) {
    if (b == 0) return divided_by_zero;
    return is_minus_one(b) ? 0 : to_bits(a % b);
}

template <class T> Bits absolute(T a) { return a > 0 ? to_bits(a) : -to_bits(a); }
template <class T> T minimum(T a, T b) { return std::min(a, b); }
template <class T> T maximum(T a, T b) { return std::max(a, b); }

template <class T, Bits (*product)(T, T)> bool compute_product(Statement& statement) {
    return statement.opcode() == "mul" ? compute<product>(statement) : compute<multiply_add<T, product>>(statement);
}

template <class T> bool decode_product(Statement& statement) {
    if (statement.take("lo")) return compute_product<Bits, low_product>(statement);
    if (statement.take("hi")) return compute_product<T, high_product<T>>(statement);
    if (statement.take("wide")) return compute_product<T, wide_product<T>>(statement);
    throw Fault("a product of integers needs .lo, .hi or .wide");
}

template <class T> bool decode(Statement& statement) {
    const std::string_view opcode = statement.opcode();
    if (opcode == "add") return compute<add>(statement);
    if (opcode == "sub") return compute<subtract>(statement);
    if (opcode == "neg") return compute<negate>(statement);
    if (opcode == "div") return compute<divide<T>>(statement);
    if (opcode == "rem") return compute<remainder<T>>(statement);
    if (opcode == "abs") return compute<absolute<T>>(statement);
    if (opcode == "min") return compute<minimum<T>>(statement);
    if (opcode == "max") return compute<maximum<T>>(statement);
    return decode_product<T>(statement);
}

} // namespace
} // namespace integers

bool decode_integer(Statement& statement) {
    const std::set<std::string_view> opcodes{"add", "sub", "neg", "div", "rem", "abs", "min", "max", "mul", "mad"};
    if (!opcodes.contains(statement.opcode())) return false;
    return with_integer_type(statement.take_type(), [&]<class T>(T) { return integers::decode<T>(statement); });
}

} // namespace ptx
