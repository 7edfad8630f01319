#include "statement.hpp"

#include "fault.hpp"

#include <algorithm>

namespace ptx {

Statement::Statement(Tokens source, Symbols& symbols) : operands(source), symbols_(symbols) {
    instruction.guard = symbols_.literal(1);
    if (operands.take_if("@")) {
        instruction.runs_if = !operands.take_if("!");
        instruction.guard = symbols_.find(operands.take());
    }

    std::string_view rest = operands.take();
    opcode_ = rest.substr(0, rest.find('.'));
    rest.remove_prefix(opcode_.size());
    while (!rest.empty()) {
        rest.remove_prefix(1);
        modifiers_.push_back(rest.substr(0, rest.find('.')));
        rest.remove_prefix(modifiers_.back().size());
    }
}

bool Statement::has_float_type() const {
    return std::any_of(modifiers_.begin(), modifiers_.end(), [](std::string_view modifier) {
        const std::optional<Type> type = type_named(modifier);
        return type && type->is_float();
    });
}

bool Statement::take(std::string_view modifier) {
    const auto found = std::find(modifiers_.begin(), modifiers_.end(), modifier);
    if (found == modifiers_.end()) return false;
    modifiers_.erase(found);
    return true;
}

bool Statement::take_any(std::initializer_list<std::string_view> modifiers) {
    for (const std::string_view modifier : modifiers)
        if (take(modifier)) return true;
    return false;
}

Type Statement::take_type() {
    for (const std::string_view modifier : modifiers_) {
        const std::optional<Type> type = type_named(modifier);
        if (!type) continue;
        take(modifier);
        return *type;
    }
    throw Fault("unknown or missing type");
}

Space Statement::take_space() {
    for (const std::string_view modifier : modifiers_) {
        const std::optional<Space> space = space_named(modifier);
        if (!space) continue;
        take(modifier);
        return *space;
    }
    return Space::generic;
}

std::optional<Rounding> Statement::take_rounding(std::string_view suffix) {
    const std::string ending(suffix);
    if (take("rn" + ending)) return Rounding::nearest_even;
    if (take("rz" + ending)) return Rounding::toward_zero;
    if (take("rm" + ending)) return Rounding::down;
    if (take("rp" + ending)) return Rounding::up;
    return std::nullopt;
}

void Statement::read_value() {
    if (operands.empty()) throw Fault("an operand is missing");
    if (operands.at_number())
        append_literal(operands.take_number());
    else
        append(symbols_.find(operands.take()));
}

void Statement::read_values(std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
        read_value();
        operands.take_if(",");
    }
}

std::uint8_t Statement::read_vector() {
    if (!operands.take_if("{")) {
        read_values(1);
        return 1;
    }
    std::uint8_t count = 0;
    while (!operands.take_if("}")) {
        read_values(1);
        ++count;
    }
    operands.take_if(",");
    return count;
}

void Statement::read_address() {
    operands.expect("[");
    read_value();
    append_literal(operands.take_if("+") ? operands.take_number() : 0);
    operands.expect("]");
    operands.take_if(",");
}

void Statement::append(Slot slot) {
    if (operand_count_ == Instruction::max_operands) throw Fault("too many operands");
    instruction.operands[operand_count_] = slot;
    ++operand_count_;
}

void Statement::expect_end() const {
    if (!modifiers_.empty()) throw Fault("unknown modifier " + in_quotes("." + std::string(modifiers_.front())));
    operands.expect_end();
}

} // namespace ptx
