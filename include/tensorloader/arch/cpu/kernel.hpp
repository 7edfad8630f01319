// The interface of the code that runs one stage of a field over a batch.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/dataset/field_in_memory.hpp>
#include <tensorloader/dataset/scratch_stack.hpp>

#include <cstddef>
#include <cstdint>

namespace tensorloader::detail::cpu {

/// One field of one batch, as a kernel sees it.
struct FieldJob {
    StoredRows rows;                 ///< The input, with one stored row for each valid row of the batch.
    std::byte* output;               ///< Where the output rows go, one directly after another.
    Key key;                         ///< The epoch's transform key.
    Index first_position;            ///< The position of the batch's first row in the epoch.
    ScratchStack* scratch = nullptr; ///< Only the kernel of an operation needs it.

    /// The key from which a row's crops and flips are drawn.
    Key sample_key(Index row) const { return derive(key, first_position + row); }

    /// Some of the rows, of which each has `output_bytes` in the output.
    FieldJob part(Index first, Index count, Index output_bytes) const {
        return {rows.part(first, count), output + first * output_bytes, key, first_position + first, scratch};
    }
};

/// Turns one field's stored rows into its output rows. A kernel is made for one plan and never changes afterwards, so
/// all workers use it at once.
class Kernel {
public:
    virtual ~Kernel() = default;
    /// Throws if a stored row holds a value that the plan has no result for. It is called before `run`.
    virtual void check(const BatchJob& /*job*/, const StoredRows& /*rows*/) const {}
    virtual void run(const FieldJob& job) const = 0;
};

/// Rows of this many bytes in all are still in the nearest cache when the last has been written.
inline constexpr Index nearest_cache_bytes = 24 << 10;

/// The bytes of an element of the widest types.
inline constexpr Index max_element_size = 8;

/// Calls `function` with an unsigned zero of `size` bytes, for code that copies elements without looking at them.
template <class Function> auto visit_size(Index size, Function function) {
    if (size == 1) return function(std::uint8_t{});
    if (size == 2) return function(std::uint16_t{});
    if (size == 4) return function(std::uint32_t{});
    return function(std::uint64_t{});
}

} // namespace tensorloader::detail::cpu
