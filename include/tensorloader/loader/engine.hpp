// The part of a DataLoader that is not a template: its one position, and what moves it.
#pragma once

#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/loader/prefetcher.hpp>
#include <tensorloader/loader/state.hpp>
#include <tensorloader/loader/stats.hpp>

namespace tensorloader::detail {

/// One range-for. It ends when the position leaves its epoch or is moved.
struct Pass {
    Index epoch = 0, moves = 0;
};

/// Every member may be called from any thread.
class Engine {
public:
    static std::shared_ptr<Engine> make(const Pipeline& pipeline, std::unique_ptr<Backend> backend,
                                        const LoaderOptions& options) {
        // A forked child has none of the workers, so it must not wait for them.
        return {new Engine(pipeline, std::move(backend), options), [](Engine* engine) {
                    if (!engine->ring_.pool().is_orphaned()) delete engine;
                }};
    }

    const Schema& schema() const { return ring_.pool().schema; }

    Pass begin_pass() const {
        const Lock lock = lock_to_move();
        return {position_.epoch, moves_};
    }

    /// The next batch. Within a pass, an empty lease says that the pass is over.
    Lease take(const Pass* pass) {
        const Clock::time_point asked = Clock::now();
        Lock lock = lock_to_move();
        for (;;) {
            if (pass != nullptr && (pass->epoch != position_.epoch || pass->moves != moves_)) return {};
            if (ring_.has_ready()) break;
            const bool is_due = !ring_.has_claimed();
            if (is_due && skip_spent_epoch(pass != nullptr)) continue;
            if (is_due && prefetcher_.cursor_epoch_size() >= 0) ring_.require_unleased_slot();
            if (!prefetcher_.help(lock, is_due)) ring_.pool().to_consumers.wait(lock);
        }
        position_ = ring_.front().info.next;
        Lease lease = ring_.deliver();
        prefetcher_.set_pace(meter_.count(lease.info().valid, asked));
        lock.unlock();
        lease.buffers().hand_over();
        return lease;
    }

    Index steps_in_epoch() const {
        Lock lock = lock_to_read();
        const Index epoch = position_.epoch;
        Index samples = ring_.has_claimed() ? ring_.front().info.epoch_size : prefetcher_.cursor_epoch_size();
        lock = {};
        if (samples < 0) samples = prefetcher_.make_order(epoch)->size();
        return prefetcher_.schedule().steps(samples);
    }

    Index epoch() const {
        const Lock lock = lock_to_read();
        return position_.epoch;
    }

    void set_epoch(Index epoch) {
        if (epoch < 0 || epoch > max_size) fail({"set_epoch(", epoch, "): an epoch is from 0 to 2^62."});
        const Lock lock = lock_to_move();
        if (epoch != position_.epoch) move_to({epoch, 0});
    }

    void rewind() {
        const Lock lock = lock_to_move();
        move_to({position_.epoch, 0});
    }

    LoaderState state() const {
        const Lock lock = lock_to_read();
        return LoaderState({identity_.size, identity_.seed, identity_.sampler, position_});
    }

    void restore(const LoaderState& state) {
        const StateFields& saved = detail_fields(state);
        const auto refuse = [](const char* what, Piece then, Piece now) {
            fail({"restore: the state was saved with ", what, " ", then, ", but this loader has ", now,
                  ". Make the loader as it was, or start afresh with set_epoch."});
        };
        if (saved.size != identity_.size) refuse("the dataset size", saved.size, identity_.size);
        if (saved.seed != identity_.seed) refuse("the seed", saved.seed, identity_.seed);
        if (saved.sampler != identity_.sampler) refuse("the sampler", saved.sampler, identity_.sampler);
        std::shared_ptr<const AnyOrder> order = prefetcher_.make_order(saved.at.epoch);
        if (saved.at.offset > order->size())
            fail({"restore: the state is at position ", saved.at.offset, ", but epoch ", saved.at.epoch, " has ",
                  order->size(), " samples. A sampler's fingerprint must change when its orders do."});
        const Lock lock = lock_to_move();
        move_to(saved.at, std::move(order));
    }

    LoaderStats stats() const {
        const Lock lock = lock_to_read();
        return meter_.stats;
    }

private:
    Engine(const Pipeline& pipeline, std::unique_ptr<Backend> backend, const LoaderOptions& options)
        : identity_{pipeline.data->size, options.seed, sampler_label(options.sampler.fingerprint())},
          backend_(std::move(backend)), meter_{initial_stats(*backend_, options)},
          ring_(output_schema(pipeline.plans), backend_->reuse),
          prefetcher_(ring_, *backend_, options, pipeline.data, meter_.stats.workers, meter_.stats.slots) {}

    static LoaderStats initial_stats(const Backend& backend, const LoaderOptions& options) {
        LoaderStats stats;
        if (backend.uses_workers) stats.workers = options.workers ? *options.workers : std::min(usable_cores() - 1, 16);
        stats.residency = backend.residency;
        stats.slots = options.slots.value_or(stats.workers + 5);
        return stats;
    }

    // In a forked child the mutex may be locked for ever, and no other thread can change anything.
    Lock lock_to_read() const { return ring_.pool().is_orphaned() ? Lock() : ring_.lock(); }

    Lock lock_to_move() const {
        if (ring_.pool().is_orphaned())
            fail({"this loader was made before a fork, and its workers stayed in the parent. Make a new loader in the "
                  "child and restore this one's state(), or use workers = 0."});
        return ring_.lock();
    }

    void move_to(Position at, std::shared_ptr<const AnyOrder> order = nullptr) {
        position_ = at;
        ++moves_;
        prefetcher_.seek(at, std::move(order));
    }

    // An epoch has no step left if it is too short, or if a state from another batch size points into its dropped tail.
    bool skip_spent_epoch(bool in_pass) {
        const Index samples = prefetcher_.cursor_epoch_size();
        if (samples < 0 || prefetcher_.schedule().has_step(samples - position_.offset)) return false;
        if (position_.offset == 0 && !in_pass)
            fail({"next(): epoch ", position_.epoch, " has no batches, because ",
                  samples == 0 ? "it has no samples. Check the dataset and the sampler."
                               : join({"Tail::drop drops all of its ", samples,
                                       " samples. Use a smaller batch_size, or Tail::keep."})});
        move_to({position_.epoch + 1, 0});
        return true;
    }

    const StateFields identity_;
    const std::unique_ptr<Backend> backend_;
    Position position_;
    Index moves_ = 0;
    Meter meter_;
    Ring ring_;
    Prefetcher prefetcher_; // Last, so that its threads stop before anything that they use is destroyed.
};

} // namespace tensorloader::detail
