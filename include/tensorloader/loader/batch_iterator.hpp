// The iterator behind a range-for over a loader.
#pragma once

#include <tensorloader/loader/batch.hpp>
#include <tensorloader/loader/range_loop.hpp>

#include <iterator>

namespace tensorloader::detail {

/// An input iterator. It holds the current batch, which the caller may move out of it. `Feeder` is an Engine or a
/// PushStream.
template <Architecture Arch, class Feeder> class BatchIterator {
public:
    using value_type = Batch<Arch>;
    using difference_type = std::ptrdiff_t;

    explicit BatchIterator(const std::shared_ptr<Feeder>& feeder) : feeder_(feeder), loop_(feeder->begin_loop()) {
        ++*this;
    }

    Batch<Arch>& operator*() const& {
        if (ended_) fail({"the loader's iterator is at its end, and has no batch."});
        return batch_;
    }
    Batch<Arch>* operator->() const& { return &**this; }

    /// A temporary iterator gives its batch away, so that `*loader.begin()` cannot dangle.
    Batch<Arch> operator*() && { return std::move(**this); }
    /// A view through a temporary iterator would outlive the lease. Use `auto batch = loader.next()`.
    Batch<Arch>* operator->() && = delete;

    /// Releases the current batch before it takes the next, so one slot is enough.
    BatchIterator& operator++() {
        batch_ = {};
        const std::shared_ptr<Feeder> feeder = feeder_.lock();
        if (!feeder) fail({"the loader was destroyed or replaced during a loop over it."});
        Lease lease = feeder->take(&loop_);
        ended_ = !lease;
        batch_ = Batch<Arch>(std::move(lease));
        return *this;
    }
    void operator++(int) { ++*this; }

    bool operator==(std::default_sentinel_t /*end*/) const { return ended_; }

private:
    std::weak_ptr<Feeder> feeder_;
    RangeLoop loop_;
    mutable Batch<Arch> batch_;
    bool ended_ = false;
};

} // namespace tensorloader::detail
