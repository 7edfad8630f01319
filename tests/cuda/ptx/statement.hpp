// One instruction while it is decoded, such as `@%p1 add.rn.f32 %f1, %f2, %f3`. The code that knows the opcode takes
// the modifiers and reads the operands that it understands. Whatever is left over is a fault, so nothing is ignored.
#pragma once

#include "symbols.hpp"

#include <initializer_list>

namespace ptx {

class Statement {
public:
    /// Reads the guard, the opcode and the modifiers.
    Statement(Tokens source, Symbols& symbols);

    std::string_view opcode() const { return opcode_; }
    bool has_float_type() const;

    /// Each of these removes a modifier, which is named without its dot.
    bool take(std::string_view modifier);
    bool take_any(std::initializer_list<std::string_view> modifiers);
    Type take_type();
    /// The space is generic if none is named.
    Space take_space();
    /// Takes `rn`, `rz`, `rm` or `rp`, with the suffix after it.
    std::optional<Rounding> take_rounding(std::string_view suffix = "");

    /// Each of these appends to the instruction's operands. A value is a register, a literal or a variable's address.
    void read_values(std::size_t count);
    /// Reads `{a, b}` or a lone value, and returns how many values there were.
    std::uint8_t read_vector();
    /// Reads `[base+offset]` as two operands.
    void read_address();
    void append(Slot slot);
    void append_literal(Bits value) { append(symbols_.literal(value)); }
    void append_unused_result() { append(symbols_.find("_")); }

    /// Checks that no modifier or operand is left.
    void expect_end() const;

    Tokens operands; ///< Those that are yet to be read.
    Instruction instruction;

private:
    void read_value();

    Symbols& symbols_;
    std::string_view opcode_;
    std::vector<std::string_view> modifiers_;
    std::size_t operand_count_ = 0;
};

} // namespace ptx
