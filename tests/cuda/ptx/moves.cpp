// The instructions that move values between registers, and to and from memory.
#include "memory.hpp"
#include "semantics.hpp"

#include <cstring>

namespace ptx {
namespace moves {
namespace {

Bits same(Bits a) { return a; }
Bits select(Bits a, Bits b, bool take_a) { return take_a ? a : b; }
Bits to_generic(std::uint32_t address) { return generic_base + address; }
Bits from_generic(Bits address) { return address - generic_base; }

/// Runs `mov d, {a, b}`, where a becomes the lowest bits.
void pack(const Instruction& instruction, Thread& thread) {
    const unsigned width = instruction.type.bits / instruction.elements;
    Bits whole = 0;
    for (unsigned i = 0; i < instruction.elements; ++i)
        whole |= (thread.get(instruction.operands[i + 1]) & low_mask(width)) << i * width;
    thread.set(instruction.operands[0], whole);
}

/// Runs `mov {a, b}, d`.
void unpack(const Instruction& instruction, Thread& thread) {
    const unsigned width = instruction.type.bits / instruction.elements;
    const Bits whole = thread.get(instruction.operands[instruction.elements]);
    for (unsigned i = 0; i < instruction.elements; ++i) thread.set(instruction.operands[i], whole >> i * width);
}

/// The address is the sum of two operands, of which `first` is the earlier.
template <class T> Access access_of(const Instruction& instruction, const Thread& thread, unsigned first, bool stores) {
    return {.address = thread.get(instruction.operands[first]) + thread.get(instruction.operands[first + 1]),
            .bytes = sizeof(T) * instruction.elements,
            .space = instruction.space,
            .is_store = stores};
}

/// Runs `ld {a, b}, [base+offset]`.
template <class T> void load(const Instruction& instruction, Thread& thread) {
    const std::byte* from =
        thread.memory->locate(access_of<T>(instruction, thread, instruction.elements, false), thread);
    for (unsigned i = 0; i < instruction.elements; ++i) {
        T element{};
        std::memcpy(&element, from + i * sizeof(T), sizeof(T));
        thread.set(instruction.operands[i], element);
    }
}

/// Runs `st [base+offset], {a, b}`.
template <class T> void store(const Instruction& instruction, Thread& thread) {
    std::byte* to = thread.memory->locate(access_of<T>(instruction, thread, 0, true), thread);
    for (unsigned i = 0; i < instruction.elements; ++i) {
        const T element = thread.get<T>(instruction.operands[i + 2]);
        std::memcpy(to + i * sizeof(T), &element, sizeof(T));
    }
}

bool decode_mov(Statement& statement) {
    Instruction& instruction = statement.instruction;
    instruction.type = statement.take_type();
    if (statement.operands.peek() == "{") {
        instruction.elements = statement.read_vector();
        statement.read_values(1);
        instruction.execute = unpack;
    } else if (statement.operands.peek(2) == "{") {
        statement.read_values(1);
        instruction.elements = statement.read_vector();
        instruction.execute = pack;
    } else {
        compute<same>(statement);
    }
    return true;
}

bool decode_cvta(Statement& statement) {
    if (statement.take_type().bits != 64) throw Fault("generic addresses must have 64 bits");
    const bool leaves_generic = statement.take("to");
    if (statement.take_space() == Space::global) return compute<same>(statement);
    return leaves_generic ? compute<from_generic>(statement) : compute<to_generic>(statement);
}

/// These guide a GPU's caches and its optimiser. Here every access reaches memory at once.
void take_cache_hints(Statement& statement) {
    statement.take_any({"weak", "volatile"});
    statement.take("nc");
    statement.take_any({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
    statement.take_any({"L1::evict_normal", "L1::evict_first", "L1::evict_last", "L1::no_allocate"});
    statement.take_any({"L2::64B", "L2::128B", "L2::256B"});
}

bool decode_access(Statement& statement, bool stores) {
    Instruction& instruction = statement.instruction;
    instruction.space = statement.take_space();
    take_cache_hints(statement);
    if (statement.take("v2"))
        instruction.elements = 2;
    else if (statement.take("v4"))
        instruction.elements = 4;

    if (stores) statement.read_address();
    if (statement.read_vector() != instruction.elements) throw Fault("the vector has the wrong length");
    if (!stores) statement.read_address();
    return with_integer_type(statement.take_type(), [&]<class T>(T) {
        instruction.execute = stores ? store<T> : load<T>;
        return true;
    });
}

} // namespace
} // namespace moves

bool decode_move(Statement& statement) {
    const std::string_view opcode = statement.opcode();
    if (opcode == "mov") return moves::decode_mov(statement);
    if (opcode == "cvta") return moves::decode_cvta(statement);
    if (opcode == "ld" || opcode == "ldu") return moves::decode_access(statement, false);
    if (opcode == "st") return moves::decode_access(statement, true);
    if (opcode != "selp") return false;
    statement.take_type();
    return compute<moves::select>(statement);
}

} // namespace ptx
