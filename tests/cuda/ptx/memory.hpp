// The memory that one launch can reach, and the checks on each access.
#pragma once

#include "../stand_in.hpp"
#include "thread.hpp"

namespace ptx {

/// Memory that nothing has written is full of this. As a float it is NaN, so that it spoils every sum that it enters.
inline constexpr std::byte unwritten{0xff};

struct Access {
    Bits address = 0;
    std::size_t bytes = 0; ///< The size of the whole vector, which is a power of two.
    Space space = Space::generic;
    bool is_store = false;
};

/// The accesses to memory from cudaMalloc and cudaHostAlloc.
struct Traffic {
    std::uint64_t loaded_bytes = 0;
    std::uint64_t stored_bytes = 0;
    std::uint64_t stores = 0;
};

class Memory {
public:
    /// `read_only` is the kernel's storage of that name, with the parameters filled in.
    Memory(const Kernel& kernel, std::vector<std::byte> read_only);

    /// Forgets what the previous block left in shared memory.
    void start_block();

    /// Returns where the bytes of an access are on the host, or throws a `Fault` if it is not allowed.
    std::byte* locate(const Access& access, Thread& thread);

    const Traffic& traffic() const { return traffic_; }

private:
    std::byte* locate_in_allocation(const Access& access);
    std::byte* locate_in_variable(const Access& access, Bits address, Thread& thread);
    const stand_in::Allocation& allocation_for(const Access& access);

    const Kernel& kernel_;
    std::vector<std::byte> read_only_;
    std::vector<std::byte> shared_;
    std::vector<stand_in::Allocation> allocations_; ///< Those met so far. Nothing is freed while a kernel runs.
    Traffic traffic_;
};

} // namespace ptx
