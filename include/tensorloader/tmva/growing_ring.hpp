// The slots of a TTensorDataLoader. They are used in rotation, and a caller that holds them all gets a new one.
#pragma once

#include <tensorloader/loader/lease.hpp>
#include <tensorloader/loader/signal.hpp>
#include <tensorloader/loader/slot_pool.hpp>
#include <tensorloader/tmva/common.hpp>

#include <cstddef>
#include <memory>

namespace tensorloader::tmva::detail {

/// ROOT's nStreams is how many slots a ring starts with.
inline constexpr std::size_t max_streams = 1024;

/// Copies of a loader share one ring, and may use it from any thread. `Slots` is HostSlots or DeviceSlots, and knows
/// how to allocate and fill a slot.
template <class Slots> class GrowingRing {
public:
    GrowingRing(std::size_t slot_bytes, std::size_t streams) : slot_bytes_(static_cast<Index>(slot_bytes)) {
        for (std::size_t i = 0; i < streams; ++i) pool_->add(slots_.allocate(slot_bytes_));
    }
    GrowingRing(const GrowingRing&) = delete;
    GrowingRing& operator=(const GrowingRing&) = delete;

    /// A slot that is still leased lives on until its lease ends.
    ~GrowingRing() {
        const Lock lock = lock_briefly(pool_->mutex);
        pool_->close();
    }

    /// Refuses what the constructor should not try to allocate.
    static void check(std::size_t slot_bytes, std::size_t streams) {
        if (streams == 0 || streams > max_streams)
            fail({"TTensorDataLoader: nStreams is ", streams, ". It must be from 1 to ", max_streams, "."});
        if (capped_product(slot_bytes, streams) > max_bytes)
            fail(
                {"TTensorDataLoader: the buffers are over the limit of 64 GiB. Use a smaller batch or fewer streams."});
    }

    /// Leases the slot that has been free for longest, or a new one. The lease ends with the last copy of the pointer.
    std::shared_ptr<Lease> take() try {
        // This may throw, so it comes first: a lease that ended under the lock would deadlock.
        auto lease = std::make_shared<Lease>();
        const Lock lock = lock_briefly(pool_->mutex);
        if (!pool_->has_free()) pool_->add(slots_.allocate(slot_bytes_));
        *lease = Lease(pool_, pool_->take_free());
        return lease;
    } catch (...) {
        rethrow_as_error("TTensorDataLoader");
    }

    const Slots& slots() const { return slots_; }

private:
    const Slots slots_{};
    Index slot_bytes_;
    std::shared_ptr<SlotPool> pool_ = SlotPool::make({}, Reuse::oldest);
};

} // namespace tensorloader::tmva::detail
