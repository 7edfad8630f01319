// Logic, shifts and bit fields.
#include "semantics.hpp"

#include <algorithm>

namespace ptx {
namespace bitwise {
namespace {

using Word = std::uint32_t;

// These serve every type, predicates included.
Bits both(Bits a, Bits b) { return a & b; }
Bits either(Bits a, Bits b) { return a | b; }
Bits differing(Bits a, Bits b) { return a ^ b; }
Bits inverted(Bits a) { return ~a; }

// Unlike in C++, a shift may be by any amount.
Bits shift_left(Bits a, Word amount) { return amount < bits_of<Bits> ? a << amount : 0; }

template <class T> Bits shift_right(T a, Word amount) {
    if (amount < bits_of<T>) return to_bits(a >> amount);
    return std::cmp_less(a, 0) ? ~Bits{0} : 0;
}

Bits joined(Word low, Word high) { return Bits{high} << bits_of<Word> | low; }

/// Shifts two words as one, and keeps the word at the end that the bits move toward.
template <bool left, bool clamps> Bits funnel_shift(Word low, Word high, Word amount) {
    const Word by = clamps ? std::min(amount, bits_of<Word>) : amount % bits_of<Word>;
    return left ? joined(low, high) << by >> bits_of<Word> : joined(low, high) >> by;
}

/// A signed field is extended by its last bit that lies inside `a`.
template <class T> Bits extract_field(T a, std::uint8_t position, std::uint8_t length) {
    if (length == 0) return 0;
    const Bits field = shift_right(a, position) & low_mask(length);
    const bool negative = std::is_signed_v<T> && (shift_right(a, position + length - 1) & 1) != 0;
    return negative ? field | ~low_mask(length) : field;
}

Bits insert_field(Bits field, Bits base, std::uint8_t position, std::uint8_t length) {
    const Bits mask = shift_left(low_mask(length), position);
    return (base & ~mask) | (shift_left(field, position) & mask);
}

/// Each four bits of the selector choose one of the eight bytes. The highest of them asks for its sign, eight times.
Bits permute_bytes(Word low, Word high, Word selector) {
    Bits result = 0;
    for (unsigned i = 0; i < sizeof(Word); ++i) {
        const Word choice = selector >> 4 * i;
        Bits byte = joined(low, high) >> 8 * (choice & 0b0111) & 0xff;
        if ((choice & 0b1000) != 0) byte = byte >= 0x80 ? 0xff : 0;
        result |= byte << 8 * i;
    }
    return result;
}

template <class T> int count_ones(T a) { return std::popcount(static_cast<std::make_unsigned_t<T>>(a)); }
template <class T> int count_leading_zeros(T a) { return std::countl_zero(static_cast<std::make_unsigned_t<T>>(a)); }

template <class T> Bits reverse(T a) {
    Bits result = 0;
    for (unsigned i = 0; i < bits_of<T>; ++i) result = result << 1 | (to_bits(a) >> i & 1);
    return result;
}

template <bool left> bool decode_funnel_shift(Statement& statement) {
    if (statement.take("clamp")) return compute<funnel_shift<left, true>>(statement);
    if (statement.take("wrap")) return compute<funnel_shift<left, false>>(statement);
    throw Fault("a funnel shift needs .clamp or .wrap");
}

bool decode_for_any_type(Statement& statement) {
    const std::string_view opcode = statement.opcode();
    if (opcode == "and") return compute<both>(statement);
    if (opcode == "or") return compute<either>(statement);
    if (opcode == "xor") return compute<differing>(statement);
    if (opcode == "not") return compute<inverted>(statement);
    if (opcode == "shl") return compute<shift_left>(statement);
    if (opcode == "bfi") return compute<insert_field>(statement);
    if (opcode == "prmt") return compute<permute_bytes>(statement);
    if (opcode == "shf" && statement.take("l")) return decode_funnel_shift<true>(statement);
    if (opcode == "shf" && statement.take("r")) return decode_funnel_shift<false>(statement);
    return false;
}

template <class T> bool decode(Statement& statement) {
    const std::string_view opcode = statement.opcode();
    if (opcode == "shr") return compute<shift_right<T>>(statement);
    if (opcode == "bfe") return compute<extract_field<T>>(statement);
    if (opcode == "popc") return compute<count_ones<T>>(statement);
    if (opcode == "clz") return compute<count_leading_zeros<T>>(statement);
    return compute<reverse<T>>(statement);
}

} // namespace
} // namespace bitwise

bool decode_bitwise(Statement& statement) {
    if (bitwise::decode_for_any_type(statement)) {
        statement.take_type();
        return true;
    }
    const std::string_view opcode = statement.opcode();
    if (opcode != "shr" && opcode != "bfe" && opcode != "popc" && opcode != "clz" && opcode != "brev") return false;
    return with_integer_type(statement.take_type(), [&]<class T>(T) { return bitwise::decode<T>(statement); });
}

} // namespace ptx
