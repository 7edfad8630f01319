// The state of one of a kernel's threads.
#pragma once

#include "kernel.hpp"

#include <bit>
#include <type_traits>

namespace ptx {

class Memory;

/// The value of type T in the low bits. A predicate is a `bool`.
template <class T> T from_bits(Bits bits) {
    if constexpr (std::is_same_v<T, bool>)
        return (bits & 1) != 0;
    else if constexpr (std::is_same_v<T, float>)
        return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    else if constexpr (std::is_same_v<T, double>)
        return std::bit_cast<double>(bits);
    else
        return static_cast<T>(bits);
}

/// A signed integer is extended by its sign, since loads and conversions may write to a register wider than their type.
template <class T> Bits to_bits(T value) {
    if constexpr (std::is_same_v<T, float>)
        return std::bit_cast<std::uint32_t>(value);
    else if constexpr (std::is_same_v<T, double>)
        return std::bit_cast<Bits>(value);
    else
        return static_cast<Bits>(value);
}

struct Thread {
    template <class T = Bits> T get(Slot slot) const { return from_bits<T>(registers[slot]); }
    template <class T> void set(Slot slot, T value) { registers[slot] = to_bits(value); }

    std::vector<Bits> registers;
    std::vector<std::byte> own_storage; ///< It holds the local variables and the arguments of calls.
    Memory* memory = nullptr;

    const Instruction* next = nullptr;     ///< Where it goes on after a barrier. It is null once the thread has ended.
    std::vector<std::uint64_t> executions; ///< How often it reached each instruction. It is empty unless counts are on.
};

} // namespace ptx
