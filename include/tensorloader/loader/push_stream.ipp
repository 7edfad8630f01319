// Defines the entry points of push_stream.hpp.
#pragma once

#include <tensorloader/loader/push_stream.hpp>
#include <tensorloader/transform/fold.hpp>

namespace tensorloader::detail {

TENSORLOADER_ENTRY PushStream::Prepared PushStream::prepare(const Schema& schema, const PushOptions& options) {
    check_options({.batch_size = options.batch_size, .slots = options.slots});
    if (options.shuffle_buffer < 0) fail({"shuffle_buffer is ", options.shuffle_buffer, ". It must be at least 0."});
    check_schema(schema);
    // Capping the sizes keeps the sum from overflowing. Staging refuses any that are so large.
    const Index rows =
        std::min(options.shuffle_buffer, max_bytes) + options.slots * std::min(options.batch_size, max_bytes);
    // The transforms are folded over a dataset of no samples, so that a mistake is refused before the staging is
    // allocated.
    const Body no_samples(new RecordDataset(nullptr, 0, schema, record_offsets(schema), nullptr));
    std::vector<Stages> fields = fold(with_copied_fields(no_samples, options.transforms)->schema, options.transforms);
    Staging staging(schema, rows, options.shuffle_buffer, options.seed);
    const Body data = with_copied_fields(staging.data(), options.transforms);
    SharedPipeline pipeline(new Pipeline{.data = data, .fields = std::move(fields), .rows_change = true});
    return {std::move(staging), std::move(pipeline)};
}

TENSORLOADER_ENTRY PushStream::PushStream(Prepared prepared, std::unique_ptr<Backend> backend, PushOptions options)
    : options_(std::move(options)), staging_(std::move(prepared.staging)), backend_(std::move(backend)),
      ring_(output_schema(prepared.pipeline->fields), backend_->reuse) {
    for (int i = 0; i < options_.slots; ++i) ring_.add(backend_->allocate(options_.batch_size));
    pool().has_threads = true;
    meter_.stats.slots = options_.slots;
}

TENSORLOADER_ENTRY Lock PushStream::take_lock() const {
    if (pool().is_orphaned())
        fail({"this PushLoader was made before a fork, and stayed in the parent. Make a new one in the child."});
    return ring_.lock();
}

/// A sample is taken only if a free slot awaits it. Staging has a batch of rows for every slot, and a slot that is
/// being filled uses no more than that, so a row is then free too.
TENSORLOADER_ENTRY bool PushStream::has_room() const {
    return staging_.backlog() < pool().free_count() * options_.batch_size;
}

TENSORLOADER_ENTRY bool PushStream::has_ended() const {
    return cancelled_ || (closed_ && staging_.waiting() == 0 && !ring_.has_claimed());
}

TENSORLOADER_ENTRY void PushStream::flush_staging() {
    staging_.flush(options_.tail == Tail::drop ? options_.batch_size : 1);
    pool().to_consumers.notify_all();
    pool().to_producers.notify_all();
}

/// Makes a batch if there are samples and a slot for one, and returns whether it did. It releases the lock meanwhile.
TENSORLOADER_ENTRY bool PushStream::try_make_batch(Lock& lock) {
    if (cancelled_ || !staging_.has_batch(options_.batch_size) || !pool().has_free()) return false;
    Slot& slot = ring_.claim();
    const Index valid = staging_.take_batch(options_.batch_size, slot.buffers->indices);
    const std::span<Index> rows(slot.buffers->indices, valid);
    slot.info = {.first = position_, .valid = valid, .size = options_.tail == Tail::pad ? options_.batch_size : valid};
    const BatchJob job{
        .seed = options_.seed, .first_position = position_, .indices = rows, .size = slot.info.size, .pushed = true};
    position_ += valid;
    lock.unlock();
    try {
        backend_->fill(*slot.buffers, job);
    } catch (...) {
        slot.error = std::current_exception();
    }
    relock(lock);
    staging_.release(rows);
    ring_.publish(slot);
    return true;
}

TENSORLOADER_ENTRY void PushStream::throw_producers_error() const {
    try {
        std::rethrow_exception(error_);
    } catch (...) {
        fail_nested({"a producer failed"});
    }
}

TENSORLOADER_ENTRY PushResult PushStream::push(const PushedSample& sample, Deadline deadline) {
    staging_.check(sample);
    Lock lock = take_lock();
    bool waited = false;
    while (!closed_ && !has_room()) {
        if (try_make_batch(lock)) continue;
        if (deadline && Clock::now() >= *deadline) return PushResult::full;
        if (deadline)
            pool().to_producers.wait_until(lock, *deadline);
        else
            pool().to_producers.wait(lock);
        waited = true;
    }
    if (closed_) return PushResult::closed;
    const Index row = staging_.reserve();
    // A slot that is freed wakes only one producer, though it has room for many samples. So each wakes the next.
    if (waited) pool().to_producers.notify_one();

    if (!staging_.has_small_rows()) lock.unlock();
    bool is_written = true;
    try {
        staging_.write(row, sample);
    } catch (const std::bad_alloc&) {
        is_written = false;
    }
    if (!lock.owns_lock()) relock(lock);
    if (is_written)
        staging_.commit(row);
    else
        staging_.abandon(row);

    // If the stream was closed during the writing, the last writer does the flush that `close` had to leave.
    if (closed_ && !staging_.is_writing()) flush_staging();
    if (!is_written) {
        pool().to_producers.notify_one(); // The row's room is free again.
        fail({"push: out of memory for the sample's sequences, so it was not taken."});
    }
    // The rows are in this core's cache now. Leaving the batch to a waiting consumer is a third slower.
    try_make_batch(lock);
    return PushResult::accepted;
}

TENSORLOADER_ENTRY void PushStream::flush() {
    const Lock lock = take_lock();
    flush_staging();
}

TENSORLOADER_ENTRY void PushStream::close(const std::exception_ptr& error) {
    const Lock lock = take_lock();
    closed_ = true;
    if (!error_) error_ = error;
    // Samples that are still being written have been accepted, so the last batch must wait for them.
    if (!staging_.is_writing()) flush_staging();
    pool().to_producers.notify_all();
}

TENSORLOADER_ENTRY void PushStream::cancel() noexcept {
    if (pool().is_orphaned()) return;
    const Lock lock = ring_.lock();
    closed_ = true;
    cancelled_ = true;
    ring_.discard();
    pool().close();
    pool().to_producers.notify_all();
    pool().to_consumers.notify_all();
}

TENSORLOADER_ENTRY Lease PushStream::take(const RangeLoop* /*loop*/) {
    const Clock::time_point asked = Clock::now();
    Lock lock = take_lock();
    while (!ring_.has_ready()) {
        if (has_ended()) {
            if (error_) throw_producers_error();
            return {};
        }
        ring_.require_unleased_slot();
        if (!try_make_batch(lock) && ring_.ask_to_be_woken()) pool().to_consumers.wait(lock);
    }
    Lease lease = ring_.deliver();
    meter_.count(lease.info().valid, asked);
    lock.unlock();
    lease.buffers().hand_over();
    return lease;
}

TENSORLOADER_ENTRY LoaderStats PushStream::stats() const {
    const Lock lock = take_lock();
    return meter_.stats;
}

} // namespace tensorloader::detail
