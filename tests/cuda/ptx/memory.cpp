#include "memory.hpp"

#include "fault.hpp"

#include <sstream>
#include <utility>

namespace ptx {
namespace {

[[noreturn]] void refuse(const Access& access, const char* reason, const std::string& details = "") {
    std::ostringstream message;
    message << "a " << (access.is_store ? "store" : "load") << " of " << access.bytes << " bytes at 0x" << std::hex
            << access.address << ' ' << reason << details;
    throw Fault(message.str());
}

[[noreturn]] void refuse_overrun(const Access& access, Bits offset, const std::string& what, std::size_t bytes) {
    refuse(access, "is out of bounds",
           ": it starts at byte " + std::to_string(static_cast<std::int64_t>(offset)) + " of " + what + ", which has " +
               std::to_string(bytes));
}

/// Whether an instruction that names the first space may reach a variable of the second.
bool reaches(Space named, Space actual) {
    if (named == actual || named == Space::generic) return true;
    return actual == Space::argument && (named == Space::parameter || named == Space::local);
}

Bits start_of(const stand_in::Allocation& allocation) { return reinterpret_cast<std::uintptr_t>(allocation.start); }

} // namespace

Memory::Memory(const Kernel& kernel, std::vector<std::byte> read_only)
    : kernel_(kernel), read_only_(std::move(read_only)) {}

void Memory::start_block() { shared_.assign(kernel_.shared_bytes, unwritten); }

std::byte* Memory::locate(const Access& access, Thread& thread) {
    if ((access.address & (access.bytes - 1)) != 0) refuse(access, "is misaligned");
    // An address within any other space may come from a register of 32 bits.
    if (access.space != Space::generic && access.space != Space::global)
        return locate_in_variable(access, static_cast<std::uint32_t>(access.address), thread);
    if (access.address >= generic_base) return locate_in_variable(access, access.address - generic_base, thread);
    return locate_in_allocation(access);
}

const stand_in::Allocation& Memory::allocation_for(const Access& access) {
    for (const stand_in::Allocation& known : allocations_)
        if (access.address - start_of(known) < known.bytes) return known;

    // NOLINTNEXTLINE(performance-no-int-to-ptr): a register holds an address as a number.
    const stand_in::Allocation found = stand_in::allocation_at(reinterpret_cast<const void*>(access.address));
    if (found.bytes == 0) refuse(access, "is outside every allocation");
    return allocations_.emplace_back(found);
}

std::byte* Memory::locate_in_allocation(const Access& access) {
    const stand_in::Allocation& allocation = allocation_for(access);
    const Bits offset = access.address - start_of(allocation);
    if (offset + access.bytes > allocation.bytes) refuse_overrun(access, offset, "an allocation", allocation.bytes);

    if (access.is_store) {
        if (allocation.pinned) refuse(access, "is in pinned host memory, which kernels may only read");
        traffic_.stored_bytes += access.bytes;
        ++traffic_.stores;
    } else {
        traffic_.loaded_bytes += access.bytes;
    }
    return reinterpret_cast<std::byte*>(const_cast<char*>(allocation.start)) + offset;
}

std::byte* Memory::locate_in_variable(const Access& access, Bits address, Thread& thread) {
    const Bits range = address / Variable::range_bytes;
    if (range == 0 || range > kernel_.variables.size()) refuse(access, "is outside every variable");
    const Variable& variable = kernel_.variables[range - 1];
    if (!reaches(access.space, variable.space)) refuse(access, "is in another address space, at ", variable.name);

    const Bits offset = address - variable.address;
    if (address < variable.address || offset + access.bytes > variable.bytes)
        refuse_overrun(access, offset, variable.name, variable.bytes);

    if (variable.space == Space::shared) return &shared_[variable.offset + offset];
    if (variable.space == Space::local || variable.space == Space::argument)
        return &thread.own_storage[variable.offset + offset];
    if (access.is_store) refuse(access, "is in the read-only variable ", variable.name);
    return &read_only_[variable.offset + offset];
}

} // namespace ptx
