// Decides what is made next, so that the ring holds the batches that come after the caller's position.
#pragma once

#include <tensorloader/loader/batch_maker.hpp>
#include <tensorloader/loader/ring.hpp>
#include <tensorloader/loader/upcoming_batches.hpp>

namespace tensorloader::detail {

/// The cursor is the position of the first batch that has no slot yet. The prefetcher has no thread of its own: workers
/// call `try_work`, and so does a caller who would otherwise wait. The caller of each member but the constructor holds
/// the ring's lock.
class Prefetcher {
public:
    /// Orders epoch 0, and gives the ring its slots. Those beyond what may be filled ahead get their memory only if the
    /// caller comes to hold that many batches.
    Prefetcher(Ring& ring, const BatchMaker& maker, int slots, int workers, Index prefetch_bytes)
        : ring_(ring), maker_(maker), order_(maker.make_order(0)) {
        constexpr Index fewest_ahead = 2;
        const Index fitting = std::max(maker_.batches_in(prefetch_bytes, *order_), fewest_ahead);
        most_ahead_ = static_cast<int>(std::min<Index>(fitting, slots));
        for (int i = 0; i < slots; ++i) ring_.pool().add(i < most_ahead_ ? maker_.allocate(*order_) : nullptr);
        const DatasetBody& data = maker_.data();
        if (data.origin.decode_ahead == nullptr) return;
        std::unique_ptr<DecodeAhead> decode_ahead = data.origin.decode_ahead(data, workers + 1);
        decode_ahead->check(UpcomingBatches(maker_.schedule(), *order_, cursor_, data.size));
        if (workers > 0) decode_ahead_ = std::move(decode_ahead);
        wait_for_start();
    }

    /// Says that the caller is waiting for the cursor's very batch. Until then, an epoch of compressed data is not
    /// begun, because a loader that is about to be restored or destroyed would decode a whole window in vain.
    void start() {
        if (!is_held_) return;
        is_held_ = false;
        ring_.pool().to_producers.notify_all();
    }

    /// Discards what was prefetched and goes on from `at`. `order` is that epoch's, if the caller has it. At its end it
    /// releases the lock for a moment.
    void seek(Lock& lock, Position at, std::shared_ptr<const AnyOrder> order) {
        std::vector<std::exception_ptr> errors;
        ring_.discard(&errors);
        std::shared_ptr<const AnyOrder> old_order = order_;
        set_cursor(at);
        after_seek_ = true;
        wait_for_start();
        if (order) order_ = std::move(order);
        wake_everyone();
        // Users' destructors may be slow, so they do not run under the lock.
        lock.unlock();
        errors.clear();
        old_order = nullptr;
        relock(lock);
    }

    /// Says that a batch has left the ring. If the bytes ahead are what holds the workers back, one can now go on.
    void note_delivery() {
        if (most_ahead_ < ring_.pool().size()) ring_.pool().to_producers.notify_one();
    }

    /// The order of the cursor's epoch, or null if it has not been made yet.
    const AnyOrder* cursor_order() const { return order_.get(); }

    /// Does one piece of work, which is to order the cursor's epoch, decode a chunk or make the cursor's batch. It
    /// returns false if there is none to do now. The lock is released while a user's code runs: the sampler, the
    /// dataset, and the destructors of orders and exceptions.
    ///
    /// `is_due` says that the caller is waiting for the cursor's very batch. Only such a caller gets the exception of a
    /// sampler that cannot order the epoch. For anyone else that epoch is no work, once it has failed.
    bool try_work(Lock& lock, bool is_due) {
        if (is_held_) return false;
        if (!order_) {
            if (is_ordering_ || (order_failed_ && !is_due)) return false;
            order_epoch(lock, is_due);
            return true;
        }
        if (decode_ahead_ && try_decoding(lock, /*is_idle=*/false)) return true;
        const bool has_room = ring_.pool().has_free() && ring_.pool().in_ring_count() < most_ahead_;
        if (!has_room || !maker_.schedule().has_batch(cursor_.offset, *order_)) return false;
        make_next_batch(lock);
        return true;
    }

    /// Decodes a chunk that later batches will need, and returns false if there is none. A caller who waits for a batch
    /// does not do this, because it would then take that batch late.
    bool try_idle_work(Lock& lock) {
        return decode_ahead_ && !is_held_ && order_ && try_decoding(lock, /*is_idle=*/true);
    }

private:
    bool try_decoding(Lock& lock, bool is_idle) {
        std::shared_ptr<const AnyOrder> order = order_;
        const UpcomingBatches upcoming(maker_.schedule(), *order, cursor_, maker_.data().size);
        if (!decode_ahead_->try_work(lock, upcoming, is_idle)) return false;
        // There may now be more of that work than there are threads awake.
        ring_.pool().to_producers.notify_all();
        lock.unlock();
        order = nullptr;
        relock(lock);
        return true;
    }

    void wait_for_start() {
        if (!decode_ahead_) return;
        decode_ahead_->restart();
        is_held_ = true;
    }

    void set_cursor(Position to) {
        if (to.epoch != cursor_.epoch) {
            order_ = nullptr;
            wait_for_start();
        }
        order_failed_ = false;
        cursor_ = to;
    }

    void wake_everyone() {
        ring_.pool().to_producers.notify_all();
        ring_.pool().to_consumers.notify_all();
    }

    void order_epoch(Lock& lock, bool is_due) {
        const Index epoch = cursor_.epoch;
        std::shared_ptr<const AnyOrder> order;
        std::exception_ptr error;
        is_ordering_ = true;
        lock.unlock();
        try {
            order = maker_.make_order(epoch);
        } catch (...) {
            error = std::current_exception();
        }
        relock(lock);
        is_ordering_ = false;
        wake_everyone();
        // Meanwhile a seek may have left this epoch, or brought its order along.
        const bool is_wanted = epoch == cursor_.epoch && !order_;
        if (is_wanted) {
            order_.swap(order);
            order_failed_ = error != nullptr;
            if (error && is_due) std::rethrow_exception(error);
        }
        if (!order && !error) return;
        lock.unlock();
        order = nullptr;
        error = nullptr;
        relock(lock);
    }

    void make_next_batch(Lock& lock) {
        // Under the lock, the batch gets its slot and its turn, and the cursor goes past it.
        std::shared_ptr<const AnyOrder> order = order_;
        const Schedule& schedule = maker_.schedule();
        Slot& slot = ring_.claim();
        slot.info = schedule.batch_at(cursor_, *order);
        const Progress progress = schedule.progress_at(cursor_, slot.info, *order, ring_.pool().size(), after_seek_);
        after_seek_ = false;
        if (decode_ahead_) decode_ahead_->advance();
        set_cursor(slot.info.next);
        // After an epoch's last batch, another worker can start to order the next epoch.
        if (!order_) ring_.pool().to_producers.notify_one();

        lock.unlock();
        std::exception_ptr error;
        try {
            maker_.advise_paging(*order, progress);
            maker_.make(slot, *order);
        } catch (...) {
            error = std::current_exception();
        }
        order = nullptr;
        relock(lock);
        // The caller gets the error at this batch's turn. A discarded batch has none, so its error is destroyed here.
        if (!slot.discarded) std::swap(slot.error, error);
        ring_.publish(slot);
        if (!error) return;
        lock.unlock();
        error = nullptr;
        relock(lock);
    }

    Ring& ring_;
    const BatchMaker& maker_;
    int most_ahead_; ///< The most slots that may be in the ring at once.
    Position cursor_;
    std::shared_ptr<const AnyOrder> order_;     ///< Of the cursor's epoch, once it is made.
    bool is_ordering_ = false;                  ///< Whether some thread is making an order now.
    bool order_failed_ = false;                 ///< Whether the sampler threw for the cursor's epoch.
    bool after_seek_ = false;                   ///< Whether no batch has been claimed since the last seek.
    bool is_held_ = false;                      ///< Whether it waits for `start`.
    std::unique_ptr<DecodeAhead> decode_ahead_; ///< It is null unless the data is compressed and there are workers.
};

} // namespace tensorloader::detail
