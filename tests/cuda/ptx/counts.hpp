// Counts the work of the kernels that run on the interpreter. These are PTX instructions: a GPU's assembler merges some
// and expands others, a division of integers most of all.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ptx {

/// All but `local_bytes` are sums over the launches.
struct KernelCounts {
    std::string name; ///< It is demangled.
    std::uint64_t launches = 0;
    std::uint64_t threads = 0;
    /// Summed over the threads. An instruction counts also where its guard is false.
    std::uint64_t instructions = 0;
    /// What warps in lockstep would issue, in the same unit: for each warp and instruction, 32 times the most often
    /// that one of its threads reached the instruction.
    std::uint64_t issued = 0;
    std::uint64_t global_bytes_loaded = 0; ///< This includes pinned host memory.
    std::uint64_t global_bytes_stored = 0;
    std::uint64_t global_stores = 0; ///< Summed over the threads. A vector counts once.
    std::uint64_t local_bytes = 0;   ///< The local memory of one thread, with that of the functions that it calls.
};

/// Counting slows the interpreter, so it begins only with the first call of this.
void reset_counts();

/// The kernels that ran since the reset, in the order of their first runs. The stand-in runs a kernel as late as it
/// can, so synchronise before this and before the reset.
std::vector<KernelCounts> counts();

// The interpreter calls these two.
bool is_counting();
void add_counts(const KernelCounts& launch);

} // namespace ptx
