// The part of a DataLoader that is not a template: its one position, and what changes it.
#pragma once

#include <tensorloader/loader/range_loop.hpp>
#include <tensorloader/loader/state.hpp>
#include <tensorloader/loader/stats.hpp>
#include <tensorloader/loader/workers.hpp>

namespace tensorloader::detail {

/// Checks a loader's options, and folds its transforms.
SharedPipeline make_pipeline(const Body& data, const LoaderOptions& options);

/// The position is that of the next batch to be delivered. The prefetcher's cursor runs ahead of it, and the ring holds
/// the batches between the two. Every member may be called from any thread, and does what DataLoader's of the same name
/// does.
class Engine {
public:
    static std::shared_ptr<Engine> make(const Pipeline& pipeline, std::unique_ptr<Backend> backend,
                                        const LoaderOptions& options);

    const Schema& schema() const { return ring_.pool().schema; }

    RangeLoop begin_loop() const;
    /// The next batch. `loop` is null outside a range-for. Inside one, an empty lease says that the loop is over.
    Lease take(const RangeLoop* loop);

    /// For a caller who may keep any number of batches. It adds a slot for each that is held, so that the ring keeps as
    /// many as it started with.
    void replace_held_slots();

    Index batches_in_epoch() const;
    Index epoch() const;
    void set_epoch(Index epoch);
    void rewind();
    void seek(Index position);
    LoaderState state() const;
    void restore(const LoaderState& state);
    LoaderStats stats() const;

private:
    Engine(const Pipeline& pipeline, std::unique_ptr<Backend> backend, const LoaderOptions& options);

    static void destroy(Engine* engine);

    Lock lock_to_read() const;
    Lock lock_to_change() const;
    void move_to(Lock& lock, Position at, std::shared_ptr<const AnyOrder> order = nullptr);
    bool skip_spent_epoch(Lock& lock, bool in_loop);
    void work_or_wait(Lock& lock, bool is_due, Interrupter* interrupter);

    const std::unique_ptr<Backend> backend_;
    const BatchMaker maker_;
    const StateFields identity_; ///< What a saved state must agree with. Its position is not used.
    Position position_;
    Index seeks_ = 0;
    Meter meter_;
    Ring ring_;
    Prefetcher prefetcher_;
    Workers workers_; // These are last, so that they stop before anything that they use is destroyed.
};

} // namespace tensorloader::detail

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/loader/engine.ipp>
#endif
