// A kernel in the form that the interpreter runs. PTX is the assembly language that nvcc compiles device code to, and
// NVIDIA's manual "Parallel Thread Execution ISA" defines it. A kernel takes these steps:
//
//   runtime.cpp     nvcc's host code registers it and launches it, and launch.cpp queues it on the stand-in.
//   fatbinary.cpp   Its PTX is found in the program.
//   module.cpp      The PTX is cut into functions and variables.
//   decoder.cpp     Its statements become the instructions below. semantics.hpp lists the files that say what they do.
//   grid.cpp        Its threads run, and memory.cpp checks each of their accesses.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace ptx {

/// What a register holds. A narrower value lies in the low bits, and the bits above it mean nothing.
using Bits = std::uint64_t;

/// An index into a thread's registers. Literals and labels get slots too, so that every operand is read the same way.
using Slot = std::uint32_t;

/// The first slots hold x, y and z of each of these, in this order.
inline constexpr std::array special_registers{"%tid", "%ntid", "%ctaid", "%nctaid"};

struct Type {
    enum class Kind : std::uint8_t { predicate, untyped, unsigned_integer, signed_integer, floating, bfloat };

    Kind kind = Kind::untyped;
    std::uint8_t bits = 0;

    bool is_float() const { return kind == Kind::floating || kind == Kind::bfloat; }
    bool is_signed() const { return kind == Kind::signed_integer; }
    bool operator==(const Type&) const = default;
};

/// The manual's state spaces. An `argument` is a parameter or result of a device function.
enum class Space : std::uint8_t { generic, global, constant, parameter, shared, local, argument };

enum class Rounding : std::uint8_t { nearest_even, toward_zero, down, up };

/// Where a thread goes after an instruction.
enum class Flow : std::uint8_t { onward, branch, indexed_branch, barrier, exit };

struct Thread;

struct Instruction {
    static constexpr std::size_t max_operands = 6;

    void (*execute)(const Instruction&, Thread&) = nullptr; ///< It is set if the flow is `onward`.
    std::array<Slot, max_operands> operands{};              ///< They are in the order of the text.
    Slot guard = 0;                                         ///< The instruction runs if this predicate is `runs_if`.
    bool runs_if = true;
    Flow flow = Flow::onward;

    // The modifiers. Each matters only to some instructions.
    Type type{};
    Type source_type{};
    Space space = Space::generic;
    Rounding rounding = Rounding::nearest_even;
    std::uint8_t elements = 1; ///< The length of a vector operand.
    bool rounds_to_integer = false;
    bool flushes_subnormals = false;
    bool saturates = false;
    std::uint8_t true_relations = 0; ///< The outcomes for which a comparison holds.
    std::uint8_t truth_table = 0;    ///< How a comparison is combined with a predicate.
};

/// A named piece of memory. Each lies alone in a range of addresses, so that an overrun does not reach its neighbour.
struct Variable {
    static constexpr Bits range_bytes = Bits{1} << 20;

    std::string name;
    Space space = Space::local;
    Bits address = 0; ///< Its address within its space, which has 32 bits.
    std::size_t bytes = 0;
    std::size_t offset = 0; ///< Its place in the shared, the thread's own or the read-only storage.
};

/// A variable's generic address is this plus its address within its space. No host pointer is that large.
inline constexpr Bits generic_base = Bits{1} << 60;

struct Kernel {
    std::string name; ///< It is demangled.
    std::vector<Instruction> code;
    std::vector<std::string> texts;               ///< The PTX of each instruction, for messages.
    std::vector<std::vector<Slot>> branch_tables; ///< The labels that each indexed branch chooses from.
    std::vector<Bits> initial_registers;

    std::vector<Variable> variables; ///< The kernel's parameters come first. Variable i lies in range i + 1.
    std::size_t parameter_count = 0;
    std::vector<std::byte> read_only; ///< The tables of constants, and room for the parameters.
    std::size_t shared_bytes = 0;
    std::size_t own_bytes = 0; ///< What each thread needs for its local variables and for arguments.

    std::size_t max_threads = 0; ///< The most that a block may have.
    bool has_barrier = false;
};

} // namespace ptx
