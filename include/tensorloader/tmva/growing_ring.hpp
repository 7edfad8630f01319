// The pool of slots in its growing mode: a caller that holds every slot gets a new one.
#pragma once

#include <tensorloader/loader/slot_pool.hpp>
#include <tensorloader/tmva/common.hpp>

namespace tensorloader::tmva::detail {

inline constexpr std::size_t max_streams = 1024;

/// Copies of a loader share one, from any thread.
template <class Slots> class GrowingRing {
public:
    GrowingRing(std::size_t bytes, std::size_t streams) : bytes_(static_cast<Index>(bytes)) {
        for (std::size_t i = 0; i < streams; ++i) pool_->add(slots.allocate(bytes_));
    }
    GrowingRing(const GrowingRing&) = delete;
    GrowingRing& operator=(const GrowingRing&) = delete;
    ~GrowingRing() {
        const Lock lock = lock_briefly(pool_->mutex);
        pool_->close();
    }

    /// Refuses what the constructor should not try to allocate.
    static void check(std::size_t bytes, std::size_t streams) {
        if (streams == 0 || streams > max_streams)
            fail({"TTensorDataLoader: nStreams is ", streams, ". It must be from 1 to ", max_streams, "."});
        if (capped_product(bytes, streams) > max_bytes)
            fail(
                {"TTensorDataLoader: the buffers are over the limit of 64 GiB. Use a smaller batch or fewer streams."});
    }

    /// The slot that has been free for longest. The lease ends with its last copy.
    std::shared_ptr<Lease> take() {
        auto lease = std::make_shared<Lease>();
        const Lock lock = lock_briefly(pool_->mutex);
        if (!pool_->has_free()) pool_->add(slots.allocate(bytes_));
        *lease = Lease(pool_, pool_->take_free());
        return lease;
    }

    const Slots slots{};

private:
    Index bytes_;
    std::shared_ptr<SlotPool> pool_ = SlotPool::make({}, Reuse::oldest);
};

} // namespace tensorloader::tmva::detail
