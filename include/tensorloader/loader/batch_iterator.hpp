// The iterator behind a range-for over a loader.
#pragma once

#include <tensorloader/loader/batch.hpp>
#include <tensorloader/loader/engine.hpp>

#include <iterator>

namespace tensorloader::detail {

/// An input iterator. It holds the current batch, which the caller may move out of it.
template <Architecture Arch, class Feeder = Engine> class BatchIterator {
public:
    using value_type = Batch<Arch>;
    using difference_type = std::ptrdiff_t;

    explicit BatchIterator(const std::shared_ptr<Feeder>& engine) : engine_(engine), pass_(engine->begin_pass()) {
        ++*this;
    }

    Batch<Arch>& operator*() const& {
        if (ended_) fail({"the loader's iterator is at its end, and has no batch."});
        return batch_;
    }
    Batch<Arch>* operator->() const& { return &**this; }

    /// A temporary iterator gives its batch away, so that `*loader.begin()` cannot dangle.
    Batch<Arch> operator*() && { return std::move(**this); }
    /// A view through it would outlive the lease. Use `auto batch = loader.next()`.
    Batch<Arch>* operator->() && = delete;

    /// Releases the current batch before it takes the next, so one slot is enough.
    BatchIterator& operator++() {
        batch_ = {};
        const std::shared_ptr<Feeder> engine = engine_.lock();
        if (!engine) fail({"the loader was destroyed or replaced during a loop over it."});
        Lease lease = engine->take(&pass_);
        ended_ = !lease;
        batch_ = Batch<Arch>(std::move(lease));
        return *this;
    }
    void operator++(int) { ++*this; }

    bool operator==(std::default_sentinel_t /*end*/) const { return ended_; }

private:
    std::weak_ptr<Feeder> engine_;
    Pass pass_;
    mutable Batch<Arch> batch_;
    bool ended_ = false;
};

} // namespace tensorloader::detail
