#include "symbols.hpp"

#include "fault.hpp"

#include <limits>
#include <utility>

namespace ptx {

Symbols::Symbols(const Module& module, Kernel& kernel) : module_(module), kernel_(kernel) {
    open_scope();
    for (const std::string name : special_registers)
        for (const char* axis : {".x", ".y", ".z"}) bind(name + axis, new_slot());
    bind("_", new_slot()); // It takes the results that nothing needs.
}

void Symbols::open_scope() { scopes_.emplace_back(); }
void Symbols::close_scope() { scopes_.pop_back(); }

void Symbols::bind(std::string_view name, Slot slot) { scopes_.back()[std::string(name)] = slot; }

Slot Symbols::find(std::string_view name) {
    const std::string key(name);
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
        const auto found = scope->find(key);
        if (found != scope->end()) return found->second;
    }
    Tokens declaration = module_.variable(name);
    const Slot slot = allocate(read_declaration(declaration));
    declaration.expect_end();
    return slot;
}

Slot Symbols::new_slot() {
    constexpr Bits garbage = 0xa5a5a5a5a5a5a5a5;
    kernel_.initial_registers.push_back(garbage);
    return static_cast<Slot>(kernel_.initial_registers.size() - 1);
}

Slot Symbols::literal(Bits value) {
    if (!literals_.contains(value)) {
        const Slot slot = new_slot();
        kernel_.initial_registers[slot] = value;
        literals_[value] = slot;
    }
    return literals_[value];
}

Slot Symbols::allocate(const Declaration& declaration) {
    // A function that is called in several places has one set of variables.
    const auto known = allocated_.find(declaration.name.data());
    if (known != allocated_.end()) return known->second;

    // The variable is aligned as declared and no better, so that an access that counts on more is caught.
    const Bits address = (kernel_.variables.size() + 1) * Variable::range_bytes + declaration.alignment;
    if (declaration.alignment + declaration.bytes > Variable::range_bytes ||
        address > std::numeric_limits<std::uint32_t>::max())
        throw Fault("there is no room for the variable " + in_quotes(declaration.name));
    kernel_.variables.push_back({.name = std::string(declaration.name),
                                 .space = declaration.space,
                                 .address = address,
                                 .bytes = declaration.bytes,
                                 .offset = reserve_storage(declaration)});

    // In the global space, an address is the same as the generic one.
    const Slot slot = literal(declaration.space == Space::global ? generic_base + address : address);
    allocated_[declaration.name.data()] = slot;
    return slot;
}

std::size_t Symbols::reserve_storage(const Declaration& declaration) {
    if (declaration.space == Space::shared)
        return std::exchange(kernel_.shared_bytes, kernel_.shared_bytes + declaration.bytes);
    if (declaration.space == Space::local || declaration.space == Space::argument)
        return std::exchange(kernel_.own_bytes, kernel_.own_bytes + declaration.bytes);

    std::vector<std::byte>& storage = kernel_.read_only;
    const std::size_t offset = storage.size();
    storage.insert(storage.end(), declaration.initial_value.begin(), declaration.initial_value.end());
    storage.resize(offset + declaration.bytes);
    return offset;
}

} // namespace ptx
