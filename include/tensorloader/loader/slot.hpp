// The place where one batch is made and held.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/loader/batch_info.hpp>

#include <atomic>
#include <exception>
#include <memory>
#include <vector>

namespace tensorloader::detail {

/// A slot is used over and over. It is free, then claimed by the thread that fills it, then ready, then leased to the
/// caller, and then free again.
struct alignas(cache_line) Slot {
    enum class State {
        unready,  ///< It is free, or is being filled.
        awaited,  ///< It is being filled, and a consumer is waiting for it.
        ready,    ///< It has its batch or its error.
        discarded ///< Its batch is no longer wanted, though a thread may still be making it.
    };

    /// Fetches the members that a delivery uses, which come first.
    void prefetch() const {
        prefetch_to_write(&state);
        __builtin_prefetch(&rejected);
    }

    /// Fetches the same members for the thread that is about to write them all.
    void prefetch_to_fill() const {
        prefetch_to_write(&state);
        prefetch_to_write(&rejected);
    }

    // These two are atomic because they change without the pool's lock too.
    std::atomic<State> state{State::unready};
    std::atomic<int> leases{0};
    int free_list = 0; ///< The list of FreeSlots that it goes back to.
    std::unique_ptr<Buffers> buffers{};
    std::exception_ptr error{};        ///< Set if the batch could not be made.
    BatchInfo info{};                  ///< Which batch it holds.
    std::vector<Rejection> rejected{}; ///< The rows of that batch which hold a replacement.
    Neighbours neighbours{};           ///< If the rows are mixed, those that it needs from other batches.
};

} // namespace tensorloader::detail
