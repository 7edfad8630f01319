// Decides what is made next, so that the ring holds the batches that come after the caller's position.
#pragma once

#include <tensorloader/loader/batch_maker.hpp>
#include <tensorloader/loader/burst.hpp>
#include <tensorloader/loader/pacer.hpp>
#include <tensorloader/loader/ring.hpp>
#include <tensorloader/loader/upcoming_batches.hpp>

#include <optional>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// Who is offering to work.
enum class Volunteer {
    worker,
    caller,          ///< It is waiting for a batch that another thread is making.
    caller_of_cursor ///< It is waiting for the cursor's very batch.
};

/// The cursor is the position of the first batch that has no slot yet. The prefetcher has no thread of its own: workers
/// call `try_work`, and so does a caller who would otherwise wait. The caller of each member but the constructor holds
/// the ring's lock.
class Prefetcher {
public:
    /// Orders epoch 0, and gives the ring its slots. Those beyond what may be filled ahead get their memory only if the
    /// caller comes to hold that many batches.
    Prefetcher(Ring& ring, const BatchMaker& maker, const LoaderOptions& options, int slots, int workers)
        : ring_(ring), maker_(maker), order_(maker.make_order(0)),
          size_(choose_ring_size(maker, *order_, options, slots, workers)), pacer_(ring.pool(), size_, workers),
          passed_epochs_(slots + 1) {
        for (int i = 0; i < slots + size_.spare_slots; ++i)
            ring_.add(i < size_.most_ahead ? maker_.allocate(*order_) : nullptr);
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

    Pacer& pacer() { return pacer_; }
    const RingSize& ring_size() const { return size_; }

    /// The batches in the cursor's epoch or in one that the ring still has some of, if its order has been made.
    std::optional<Index> batches_in(Index epoch) const {
        if (epoch == cursor_.epoch) return order_ ? std::optional(maker_.schedule().batches(*order_)) : std::nullopt;
        const PassedEpoch& passed = passed_epochs_[epoch % std::ssize(passed_epochs_)];
        return passed.epoch == epoch ? std::optional(passed.batches) : std::nullopt;
    }

    /// The order of the cursor's epoch, or null if it has not been made yet.
    const AnyOrder* cursor_order() const { return order_.get(); }

    /// Does one piece of work, which is to order the cursor's epoch, decode a chunk or make a burst of batches. It
    /// returns false if there is none to do now. The lock is released while a user's code runs: the sampler, the
    /// dataset, and the destructors of orders and exceptions.
    ///
    /// Only a caller who is waiting for the cursor's very batch gets the exception of a
    /// sampler that cannot order the epoch. For anyone else that epoch is no work, once it has failed.
    ///
    /// `thread` is a worker's number, from 1 on, or 0 for a caller.
    bool try_work(Lock& lock, Volunteer who, int thread = 0) {
        const bool is_due = who == Volunteer::caller_of_cursor;
        if (is_held_) return false;
        if (!order_) {
            if (is_ordering_ || (order_failed_ && !is_due)) return false;
            order_epoch(lock, is_due);
            return true;
        }
        if (decode_ahead_ && try_decoding(lock, /*is_idle=*/false)) return true;
        const int batches = next_burst_length(who);
        if (batches == 0) return false;
        make_burst(lock, batches, thread);
        return true;
    }

    /// Decodes a chunk that later batches will need, and returns false if there is none. A caller who waits for a batch
    /// does not do this, because it would then take that batch late.
    bool try_idle_work(Lock& lock) {
        return decode_ahead_ && !is_held_ && order_ && try_decoding(lock, /*is_idle=*/true);
    }

private:
    struct PassedEpoch {
        Index epoch = -1;
        Index batches = 0;
    };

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

    /// How many batches to make now, which is 0 if there is no room or the epoch has none left.
    int next_burst_length(Volunteer who) const {
        const SlotPool& pool = ring_.pool();
        // A discarded slot that is still being filled takes memory, but is no batch ahead of the caller.
        const int room = std::min(
            {pool.free_count(), size_.most_ahead - pool.in_ring_count(), pacer_.depth() - ring_.claimed_count()});
        if (room <= 0 || !maker_.schedule().has_batch(cursor_.offset, *order_)) return 0;
        // A user's dataset may be slow over a later batch, which must not hold up the one that the caller wants.
        if (who != Volunteer::worker && !maker_.reads_only_memory()) return 1;
        if (who != Volunteer::caller_of_cursor && room < pacer_.burst_length()) return 0;
        const Index left = maker_.schedule().steps_from(cursor_.offset, *order_);
        // A ring without spare slots is too short for a burst to take a share of it.
        const bool may_grow = who == Volunteer::worker && maker_.reads_only_memory() && size_.spare_slots > 0;
        const int wanted = may_grow ? pacer_.burst_length_ahead(ring_.claimed_count()) : pacer_.burst_length();
        return static_cast<int>(std::min<Index>({wanted, room, left}));
    }

    void make_burst(Lock& lock, int batches, int thread) {
        // Under the lock, the batches get their slots and their turns, and the cursor goes past them.
        std::shared_ptr<const AnyOrder> order = order_;
        const Schedule& schedule = maker_.schedule();
        const Position start = cursor_;
        Burst burst(ring_, maker_, batches, thread);
        const bool follows_seek = std::exchange(after_seek_, false);
        if (decode_ahead_) decode_ahead_->advance();
        set_cursor(schedule.batch_at(schedule.after(start, batches - 1, *order), *order).next);
        if (!order_) passed_epochs_[start.epoch % std::ssize(passed_epochs_)] = {start.epoch, schedule.batches(*order)};
        // Another worker can order the next epoch, or use the room that is left.
        if (!order_ || next_burst_length(Volunteer::worker) > 0) ring_.pool().to_producers.notify_one();

        lock.unlock();
        const bool is_timed = size_.spare_slots > 0;
        const Clock::time_point began = is_timed ? Clock::now() : Clock::time_point();
        burst.fill(*order, start, size_.most_ahead, follows_seek);
        const Clock::duration taken = is_timed ? Clock::now() - began : Clock::duration();
        order = nullptr;
        relock(lock);
        if (is_timed && burst.is_whole()) pacer_.note_making(taken, batches, burst.most_variable_bytes());
    }

    Ring& ring_;
    const BatchMaker& maker_;
    Position cursor_;
    std::shared_ptr<const AnyOrder> order_; ///< Of the cursor's epoch, once it is made.
    RingSize size_;
    Pacer pacer_;
    /// The last few that the cursor has left, each at its number modulo the size, because their orders are gone.
    std::vector<PassedEpoch> passed_epochs_;
    bool is_ordering_ = false;                  ///< Whether some thread is making an order now.
    bool order_failed_ = false;                 ///< Whether the sampler threw for the cursor's epoch.
    bool after_seek_ = false;                   ///< Whether no batch has been claimed since the last seek.
    bool is_held_ = false;                      ///< Whether it waits for `start`.
    std::unique_ptr<DecodeAhead> decode_ahead_; ///< It is null unless the data is compressed and there are workers.
};

} // namespace tensorloader::detail
