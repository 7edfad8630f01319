// Defines the entry points of engine.hpp.
#pragma once

#include <tensorloader/core/system/cores.hpp>
#include <tensorloader/loader/check_lanes.hpp>
#include <tensorloader/loader/engine.hpp>
#include <tensorloader/loader/length_order.hpp>
#include <tensorloader/loader/length_pass.hpp>
#include <tensorloader/loader/packing_helps.hpp>
#include <tensorloader/loader/schedule.hpp>
#include <tensorloader/transform/fold.hpp>

namespace tensorloader::detail {

/// A loader has this many more slots than workers, unless it is told otherwise.
inline constexpr int slots_beyond_workers = 5;

TENSORLOADER_ENTRY SharedPipeline make_pipeline(const Body& data, const LoaderOptions& options) {
    check_options(options);
    // A batch of more rows than this is refused later, and would make the product overflow.
    const Index batch_rows = std::min(Schedule(options).most_rows(data->size), max_bytes);
    const Body all_fields = with_copied_fields(data, options.transforms);
    const auto pipeline =
        std::make_shared<Pipeline>(Pipeline{.data = all_fields,
                                            .fields = fold(all_fields->schema, options.transforms),
                                            .ring_rows = options.slots.value_or(slots_beyond_workers) * batch_rows});
    if (options.batching) {
        Stages& stages = pipeline->fields[variable_field_named(*all_fields, options.batching->field, "ByLength")];
        if (stages.decodes())
            fail({"ByLength: \"", options.batching->field,
                  "\" is decoded, and then has one shape. Name another field."});
        stages.sequence->budget = options.batching->budget;
    }
    const Mixing& mixing = options.mixing;
    const auto maker = mixing.mixup.detail_maker != nullptr ? mixing.mixup.detail_maker : mixing.cutmix.detail_maker;
    if (maker != nullptr) pipeline->mixer = maker(mixing, pipeline->fields);
    return pipeline;
}

/// Returns null if the options have no batching. Otherwise it reads the lengths of all samples.
inline std::unique_ptr<const Batching> make_batching(const Pipeline& pipeline, const Backend& backend,
                                                     const LoaderOptions& options) {
    if (!options.batching) return nullptr;
    const std::size_t field = pipeline.data->field_named(options.batching->field, "ByLength");
    // A rejection waits for its batch's turn, whatever the options say of it.
    std::vector<Index> lengths =
        read_lengths(pipeline.data, field, BadSamples::replace, backend.uses_workers ? options.workers : 0);
    return std::make_unique<LengthBatching>(
        LengthRules(*options.batching, options.batch_size, *pipeline.fields[field].sequence, std::move(lengths)));
}

/// The stats before the first batch, with the defaults for `workers` and `slots` filled in.
inline LoaderStats initial_stats(const Backend& backend, const LoaderOptions& options) {
    constexpr int most_default_workers = 16;
    LoaderStats stats;
    if (backend.uses_workers)
        stats.workers = options.workers ? *options.workers : std::min(usable_cores() - 1, most_default_workers);
    stats.slots = options.slots.value_or(stats.workers + slots_beyond_workers);
    stats.residency = backend.residency;
    return stats;
}

TENSORLOADER_COLD TENSORLOADER_ENTRY Engine::Engine(const Pipeline& pipeline, std::unique_ptr<Backend> backend,
                                                    const LoaderOptions& options)
    : backend_(std::move(backend)), maker_(pipeline, *backend_, options, make_batching(pipeline, *backend_, options)),
      identity_{pipeline.data->size,
                options.seed,
                sampler_label(maker_.fingerprint()),
                {},
                FileOrder::of(pipeline.data->origin.files)},
      meter_{initial_stats(*backend_, options)},
      ring_(output_schema(pipeline.fields), backend_->reuse, maker_.free_lists(meter_.stats.workers)),
      prefetcher_(ring_, maker_, options, meter_.stats.slots, meter_.stats.workers),
      workers_(ring_, prefetcher_, *backend_, meter_.stats.workers) {
    check_lanes(options);
    const bool is_shuffled = identity_.sampler != Sequential{}.fingerprint();
    meter_.stats.detail_advises_packing =
        is_shuffled && backend_->residency == Residency::host && packing_helps(*pipeline.data);
}

TENSORLOADER_ENTRY std::shared_ptr<Engine> Engine::make(const Pipeline& pipeline, std::unique_ptr<Backend> backend,
                                                        const LoaderOptions& options) {
    return {new Engine(pipeline, std::move(backend), options), destroy};
}

TENSORLOADER_ENTRY void Engine::destroy(Engine* engine) {
    // A forked child has none of the workers, so it leaks the engine rather than wait for them.
    if (engine->ring_.pool().is_orphaned()) return;
    if (engine->workers_.is_own_thread())
        engine->workers_.stop_from_own_thread(std::shared_ptr<Engine>(engine));
    else
        delete engine;
}

/// In a forked child the mutex may be locked for ever. No other thread can change anything there, so none is needed.
TENSORLOADER_ENTRY Lock Engine::lock_to_read() const { return ring_.pool().is_orphaned() ? Lock() : ring_.lock(); }

TENSORLOADER_ENTRY Lock Engine::lock_to_change() const {
    if (ring_.pool().is_orphaned())
        fail({"this loader was made before a fork, and its workers stayed in the parent. Make a new loader in the "
              "child and restore this one's state(), or use workers = 0."});
    return ring_.lock();
}

TENSORLOADER_ENTRY void Engine::move_to(Lock& lock, Position at, std::shared_ptr<const AnyOrder> order) {
    position_ = at;
    ++seeks_;
    prefetcher_.seek(lock, at, std::move(order));
}

/// Seeks to the next epoch if this one has no batch left, and returns whether it did. That happens if the epoch is too
/// short, or if a state from another batch size points into its dropped tail. The cursor must be at the position, and
/// its epoch must have its order.
TENSORLOADER_ENTRY bool Engine::skip_spent_epoch(Lock& lock, bool in_loop) {
    const Index samples = prefetcher_.cursor_order()->size();
    if (maker_.schedule().has_batch(position_.offset, *prefetcher_.cursor_order())) return false;
    // If next() skipped whole epochs, it might never return.
    if (position_.offset == 0 && !in_loop) {
        const std::string start = join({"next(): epoch ", position_.epoch, " has no batches, because "});
        if (samples == 0) fail({start, "it has no samples. Check the dataset and the sampler."});
        fail({start, "Tail::drop drops all of its ", samples, " samples. Use a smaller batch_size, or Tail::keep."});
    }
    move_to(lock, {position_.epoch + 1, 0});
    return true;
}

/// The caller works rather than waits, if it can.
TENSORLOADER_ENTRY void Engine::work_or_wait(Lock& lock, bool is_due, Interrupter* interrupter) {
    const Volunteer who = is_due ? Volunteer::caller_of_cursor : Volunteer::caller;
    const bool must_wait = !prefetcher_.try_work(lock, who) && ring_.ask_to_be_woken();
    if (interrupter == nullptr) {
        if (must_wait) ring_.pool().to_consumers.wait(lock);
        return;
    }
    if (must_wait) ring_.pool().to_consumers.wait_at_most(lock, Interrupter::interval);
    lock.unlock();
    try {
        interrupter->check();
    } catch (...) {
        // The interruption may have broken off a batch that this thread was making, so the ring is filled anew.
        relock(lock);
        prefetcher_.seek(lock, position_, nullptr);
        throw;
    }
    relock(lock);
}

TENSORLOADER_ENTRY void Engine::replace_held_slots() {
    const Lock lock = lock_to_change();
    SlotPool& pool = ring_.pool();
    while (pool.size() - pool.leased_count() < meter_.stats.slots + prefetcher_.ring_size().spare_slots) {
        ring_.add(nullptr);
        pool.to_producers.notify_one();
    }
}

TENSORLOADER_ENTRY RangeLoop Engine::begin_loop() const {
    const Lock lock = lock_to_change();
    return {.epoch = position_.epoch, .seeks = seeks_};
}

TENSORLOADER_ENTRY Lease Engine::take(const RangeLoop* loop) try {
    Interrupter* const interrupter = Interrupter::of_this_thread();
    if (interrupter != nullptr) interrupter->check();
    Lock lock = lock_to_change();
    const int spare_slots = prefetcher_.ring_size().spare_slots;
    const bool is_timed = !ring_.has_ready() || meter_.must_time();
    const Clock::time_point asked = is_timed ? Clock::now() : Clock::time_point();
    while (true) {
        const bool loop_is_over = loop != nullptr && (loop->epoch != position_.epoch || loop->seeks != seeks_);
        if (loop_is_over) return {};
        if (ring_.has_ready()) break;
        // With nothing in the ring, the cursor is at the position, and nobody is making the batch that is due.
        const bool is_due = !ring_.has_claimed();
        if (is_due) prefetcher_.start();
        if (is_due && prefetcher_.cursor_order() != nullptr) {
            if (skip_spent_epoch(lock, loop != nullptr)) continue;
            ring_.require_unleased_slot(spare_slots);
        }
        work_or_wait(lock, is_due, interrupter);
    }
    ring_.require_unleased_slot(spare_slots);
    position_ = ring_.front().info.next; // It advances even if `deliver` throws the batch's error.
    Lease lease = ring_.deliver();
    if (ring_.pool().has_free()) ring_.pool().wake_producer_if_low();
    if (is_timed) {
        meter_.count(lease.info().valid, asked);
        if (meter_.stats.batches > 1) prefetcher_.pacer().note_pace(meter_.pace);
    } else {
        meter_.count_untimed(lease.info().valid);
    }
    meter_.stats.rejected += std::ssize(lease.rejected());
    lock.unlock();
    lease.buffers().hand_over();
    return lease;
} catch (...) {
    rethrow_as_error("making a batch");
}

TENSORLOADER_ENTRY Index Engine::batches_in_epoch() const {
    const Schedule& schedule = maker_.schedule();
    Lock lock = lock_to_read();
    const Index epoch = position_.epoch;
    const std::optional<Index> known = prefetcher_.batches_in(epoch);
    if (known) return *known;
    lock = Lock(); // The sampler must not run under the lock.
    return schedule.batches(*maker_.make_order(epoch));
}

TENSORLOADER_ENTRY Index Engine::epoch() const {
    const Lock lock = lock_to_read();
    return position_.epoch;
}

TENSORLOADER_ENTRY void Engine::set_epoch(Index epoch) {
    if (epoch < 0 || epoch > max_size) fail({"set_epoch(", epoch, "): an epoch is from 0 to 2^62."});
    Lock lock = lock_to_change();
    if (epoch != position_.epoch) move_to(lock, {epoch, 0});
}

TENSORLOADER_ENTRY void Engine::rewind() {
    Lock lock = lock_to_change();
    move_to(lock, {position_.epoch, 0});
}

TENSORLOADER_ENTRY void Engine::seek(Index position) try {
    const Index in_epoch = epoch();
    std::shared_ptr<const AnyOrder> order = maker_.make_order(in_epoch);
    if (position < 0 || position > order->size())
        fail({"seek(", position, "): epoch ", in_epoch, " has ", order->size(),
              " samples, so a position is from 0 to that. It counts samples over all ranks, not batches."});
    if (!Schedule::is_between_batches(position, *order))
        fail({"seek(", position,
              "): that is inside a batch. Under ByLength, give a position that state().position() has had."});
    Lock lock = lock_to_change();
    move_to(lock, {in_epoch, position}, std::move(order));
} catch (...) {
    rethrow_as_error("seek");
}

TENSORLOADER_ENTRY LoaderState Engine::state() const {
    const Lock lock = lock_to_read();
    StateFields fields = identity_;
    fields.at = position_;
    return LoaderState(std::move(fields));
}

TENSORLOADER_ENTRY void Engine::restore(const LoaderState& state) {
    const StateFields& saved = detail_fields(state);
    const auto refuse = [](const char* what, Piece then, Piece now) {
        fail({"restore: the state was saved with ", what, " ", then, ", but this loader has ", now,
              ". Make the loader as it was, or start afresh with set_epoch."});
    };
    if (saved.size != identity_.size) refuse("the dataset size", saved.size, identity_.size);
    if (saved.seed != identity_.seed) refuse("the seed", saved.seed, identity_.seed);
    const bool is_by_length =
        saved.sampler.starts_with(LengthBatching::label) || identity_.sampler.starts_with(LengthBatching::label);
    if (is_by_length && saved.sampler != identity_.sampler)
        fail({"restore: the state was saved with another sampler, ByLength or batch_size, or other lengths after ",
              "truncate and pad, so its position means nothing here. It has ", saved.sampler, ", and this loader ",
              identity_.sampler, ". Make the loader as it was, or start afresh with set_epoch."});
    if (saved.sampler != identity_.sampler) refuse("the sampler", saved.sampler, identity_.sampler);
    if (saved.files.is_reordering_of(identity_.files))
        fail({"restore: the state was saved over the same files in another order, so samples would be repeated and "
              "others missed. Give the files in the order of that run. Sorting their names keeps it the same. "
              "If the data comes from pack_sequences, give that the options and the seed of that run."});
    std::shared_ptr<const AnyOrder> order = maker_.make_order(saved.at.epoch);
    if (saved.at.offset > order->size())
        fail({"restore: the state is at position ", saved.at.offset, ", but epoch ", saved.at.epoch, " has ",
              order->size(), " samples. A sampler's fingerprint must change when its orders do."});
    if (!Schedule::is_between_batches(saved.at.offset, *order))
        fail({"restore: the state is at position ", saved.at.offset,
              ", which is inside a batch. A sampler's fingerprint must change when its orders do."});
    Lock lock = lock_to_change();
    move_to(lock, saved.at, std::move(order));
}

TENSORLOADER_ENTRY LoaderStats Engine::stats() const {
    const Lock lock = lock_to_read();
    return meter_.stats;
}

} // namespace tensorloader::detail
