// The settings of a PushLoader, and what can become of a push.
#pragma once

#include <tensorloader/loader/options.hpp>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct PushOptions {
    Index batch_size = 1;
    /// Samples that are held back, of which a random one leaves as each new one comes. With 0 the order is kept.
    Index shuffle_buffer = 0;
    std::uint64_t seed = 0;
    std::vector<Transform> transforms{};
    Tail tail = Tail::keep; ///< For the short batch that `close` or `flush` leaves.
    int slots = 5;          ///< Buffers in the ring, which is also the most batches that can be held at once.
};

enum class PushResult {
    accepted,
    full,  ///< There was no room in time.
    closed ///< No more samples are taken.
};

} // namespace tensorloader
