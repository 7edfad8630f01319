// The streams on which a loader's batches cross the bus.
#pragma once

#include <tensorloader/arch/cuda/runtime.hpp>

#include <cuda_runtime.h>

#include <array>
#include <atomic>

namespace tensorloader::detail::cuda {

/// There are two, so that one copy can start while the other stream waits or marks the end of the last. More would gain
/// nothing, as they share one bus, and would take hardware queues from the caller's streams: by default a process has
/// eight.
class CopyStreams {
public:
    /// Gives them in turn. Threads may call this at once.
    cudaStream_t next() { return streams_[turns_.fetch_add(1, std::memory_order_relaxed) % streams_.size()].get(); }

private:
    std::array<Stream, 2> streams_{make_stream(), make_stream()};
    std::atomic<unsigned> turns_{0};
};

} // namespace tensorloader::detail::cuda
