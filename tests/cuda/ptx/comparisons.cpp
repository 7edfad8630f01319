// The instruction `setp.comparison.logic.type p|q, a, b, c`. It sets p to `(a comparison b) logic c`, and q to the same
// with the comparison negated. The logic with its predicate c, and q, may each be left out.
#include "semantics.hpp"

namespace ptx {
namespace comparisons {
namespace {

// Two values stand in exactly one of these relations. They are unordered if either is NaN.
constexpr std::uint8_t less = 1;
constexpr std::uint8_t equal = 2;
constexpr std::uint8_t greater = 4;
constexpr std::uint8_t unordered = 8;

struct Comparison {
    std::string_view name;
    std::uint8_t true_relations;
};

constexpr Comparison known[] = {{"eq", equal},
                                {"ne", less | greater},
                                {"lt", less},
                                {"le", less | equal},
                                {"gt", greater},
                                {"ge", greater | equal},
                                {"lo", less},
                                {"ls", less | equal},
                                {"hi", greater},
                                {"hs", greater | equal},
                                {"equ", unordered | equal},
                                {"neu", unordered | less | greater},
                                {"ltu", unordered | less},
                                {"leu", unordered | less | equal},
                                {"gtu", unordered | greater},
                                {"geu", unordered | greater | equal},
                                {"num", less | equal | greater},
                                {"nan", unordered}};

// In a truth table, bit `2 * c + holds` is the result for the predicate c and a comparison that holds or not.
constexpr std::uint8_t where_it_holds = 0b1010;
constexpr std::uint8_t where_c_is_true = 0b1100;

template <class T> std::uint8_t relation(const Instruction& instruction, T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
        if (std::isunordered(a, b)) return unordered;
        a = flushed(instruction, a);
        b = flushed(instruction, b);
    }
    if (a == b) return equal;
    return a < b ? less : greater;
}

template <class T> void compare(const Instruction& instruction, Thread& thread) {
    const T a = thread.get<T>(instruction.operands[2]);
    const T b = thread.get<T>(instruction.operands[3]);
    const bool c = thread.get<bool>(instruction.operands[4]);
    const bool holds = (relation(instruction, a, b) & instruction.true_relations) != 0;
    thread.set(instruction.operands[0], instruction.truth_table >> (2 * c + holds) & 1);
    thread.set(instruction.operands[1], instruction.truth_table >> (2 * c + !holds) & 1);
}

std::uint8_t take_true_relations(Statement& statement) {
    for (const Comparison& comparison : known)
        if (statement.take(comparison.name)) return comparison.true_relations;
    throw Fault("unknown comparison");
}

/// Reads the predicate c, and returns the truth table of the logic.
std::uint8_t read_logic(Statement& statement) {
    if (statement.operands.empty()) {
        statement.append_literal(0);
        return where_it_holds;
    }
    const int c = statement.operands.take_if("!") ? ~where_c_is_true : where_c_is_true;
    statement.read_values(1);
    if (statement.take("and")) return where_it_holds & c;
    if (statement.take("or")) return where_it_holds | c;
    if (statement.take("xor")) return where_it_holds ^ c;
    throw Fault("a third input needs .and, .or or .xor");
}

} // namespace
} // namespace comparisons

bool decode_comparison(Statement& statement) {
    if (statement.opcode() != "setp") return false;
    Instruction& instruction = statement.instruction;
    instruction.true_relations = comparisons::take_true_relations(statement);

    statement.read_values(1);
    if (statement.operands.take_if("|"))
        statement.read_values(1);
    else
        statement.append_unused_result();
    statement.read_values(2);
    instruction.truth_table = comparisons::read_logic(statement);

    const auto choose = [&]<class T>(T) {
        instruction.execute = comparisons::compare<T>;
        return true;
    };
    const Type type = statement.take_type();
    if (!type.is_float()) return with_integer_type(type, choose);
    instruction.flushes_subnormals = statement.take("ftz");
    return with_float_type(type, choose);
}

} // namespace ptx
