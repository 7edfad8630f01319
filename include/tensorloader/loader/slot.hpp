// The place where one batch is made and held.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/loader/batch_info.hpp>

#include <atomic>
#include <exception>
#include <memory>
#include <vector>

namespace tensorloader::detail {

/// A slot is used over and over. It is free, then claimed by the thread that fills it, then ready, then leased to the
/// caller, and then free again.
struct Slot {
    std::unique_ptr<Buffers> buffers{};
    BatchInfo info{};                  ///< Which batch it holds.
    std::vector<Rejection> rejected{}; ///< The rows of that batch which hold a replacement.
    Neighbours neighbours{};           ///< If the rows are mixed, those that it needs from other batches.
    std::exception_ptr error{};        ///< Set if the batch could not be made.
    bool ready = false;                ///< Whether it has its batch or its error.
    bool discarded = false;            ///< Whether its batch is no longer wanted, though a thread is still making it.
    std::atomic<int> leases{0};        ///< It is atomic because leases are added and ended without the pool's lock.
    Slot* next = nullptr;              ///< The slot after this one in the SlotList that it is in.
};

} // namespace tensorloader::detail
