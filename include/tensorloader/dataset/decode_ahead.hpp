// What a loader knows of compressed data. Only the readers of such data bring the code behind it.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/core/paged.hpp>

#include <memory>
#include <mutex>

namespace tensorloader::detail {

/// The batches that one rank has still to make in an epoch. They count from 0.
class Upcoming {
public:
    virtual Index batches() const = 0;
    /// The most rows in a batch.
    virtual Index batch_size() const = 0;
    /// The index of one sample, or -1 if the batch has no such row or the sampler fails there.
    virtual Index sample(Index batch, Index row) const = 0;

protected:
    ~Upcoming() = default;
};

/// Finds the chunks that a loader will soon read, and decodes them into the cache. It changes no batch.
class DecodeAhead {
public:
    virtual ~DecodeAhead() = default;

    /// Warns if these batches would decode the same chunks again and again. It decodes nothing.
    virtual void check(const Upcoming& upcoming) const = 0;

    // The caller of the members below holds the ring's lock.

    /// Says that the first of the upcoming batches is being made, and is upcoming no longer.
    virtual void advance() = 0;
    /// Says that the upcoming batches are now others, as they are after a seek or in the next epoch.
    virtual void restart() = 0;
    /// Does one piece of work without the lock, or returns false if there is none. Unless the thread `is_idle`, that is
    /// only work which the next batch would have to wait for. It never throws.
    virtual bool try_work(std::unique_lock<std::mutex>& lock, const Upcoming& upcoming, bool is_idle) = 0;
};

/// `data` must outlive the result. `threads` is how many may work at once.
using MakeDecodeAhead = std::unique_ptr<DecodeAhead> (*)(const Paged& data, int threads);

} // namespace tensorloader::detail
