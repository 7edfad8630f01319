// Gives a kernel's names and literals their slots, and its variables their addresses.
#pragma once

#include "module.hpp"

#include <unordered_map>

namespace ptx {

class Symbols {
public:
    Symbols(const Module& module, Kernel& kernel);

    /// A name that is declared in a scope hides the same name outside it, and ends with the scope.
    void open_scope();
    void close_scope();

    void bind(std::string_view name, Slot slot);
    /// The slot of a register, or the one that holds a variable's address.
    Slot find(std::string_view name);

    Slot new_slot();
    Slot literal(Bits value);
    /// Makes room for a variable, and returns the slot that holds its address.
    Slot allocate(const Declaration& declaration);

private:
    std::size_t reserve_storage(const Declaration& declaration);

    const Module& module_;
    Kernel& kernel_;
    std::vector<std::unordered_map<std::string, Slot>> scopes_;
    std::map<Bits, Slot> literals_;
    std::map<const char*, Slot> allocated_; ///< The key is the place of the declaration in the text.
};

} // namespace ptx
