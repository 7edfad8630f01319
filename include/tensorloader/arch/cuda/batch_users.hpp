// The caller's streams that work on a slot's batch, and the events that say when they are done with it.
#pragma once

#include <tensorloader/arch/cuda/runtime.hpp>

#include <cuda_runtime.h>

#include <mutex>
#include <new>
#include <utility>
#include <vector>

namespace tensorloader::detail::cuda {

/// Where the caller works on its batches.
struct Consumer {
    int device;
    cudaStream_t stream;

    /// The stream under a name that means the same whatever --default-stream the kernel was compiled with.
    cudaStream_t unambiguous_stream() const {
        if (stream != nullptr) return stream;
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
        return cudaStreamPerThread;
#else
        return cudaStreamLegacy;
#endif
    }
};

/// A use lasts from the handing over of a batch to `end`. It is always on the consumer's stream, and may be on further
/// ones. Before a slot is written again, either the host or the stream that writes must wait for the last use. Only
/// `end` and `wait_at_end` select the device themselves.
class BatchUsers {
public:
    explicit BatchUsers(Consumer consumer) : consumer_(consumer), consumer_done_(make_event()) {}
    BatchUsers(const BatchUsers&) = delete;
    BatchUsers& operator=(const BatchUsers&) = delete;

    ~BatchUsers() { wait_at_end(); }

    /// For destructors. It waits for events, not streams, so it is safe after the caller has destroyed those.
    void wait_at_end() const noexcept {
        const DeviceScope scope(consumer_.device, std::nothrow);
        tolerate(cudaEventSynchronize(consumer_done_.get()));
        for (const Further& further : further_) tolerate(cudaEventSynchronize(further.done.get()));
    }

    /// Has `stream` wait for what is on the consumer's stream so far, and makes it part of this use. Threads that share
    /// the batch may call this at once.
    void add(cudaStream_t stream) {
        if (Consumer{consumer_.device, stream}.unambiguous_stream() == cudaStreamPerThread)
            fail({"batch.use_on: a per-thread default stream is another one on the thread that drops the batch. Use a "
                  "stream that you have created."});
        const std::lock_guard lock(mutex_);
        Further& further = place_for(stream);
        // A stream of another device fails here, and not when the batch is dropped, where nobody could be told.
        check(cudaEventRecord(further.done.get(), stream), {"adding a stream to a batch"});
        further.stream = stream;
        further.state = State::in_use;
        check(cudaEventRecord(consumer_done_.get(), consumer_.stream), {"marking the work on a batch"});
        check(cudaStreamWaitEvent(stream, consumer_done_.get(), 0), {"ordering a further stream after a batch"});
    }

    /// Marks the end of the work on each stream.
    void end() noexcept {
        mark_end(consumer_done_.get(), consumer_.stream);
        for (Further& further : further_) {
            if (further.state != State::in_use) continue;
            mark_end(further.done.get(), further.stream);
            further.state = State::ended;
        }
    }

    /// Blocks the calling thread until the device has finished the last use.
    void wait_on_host() {
        check(cudaEventSynchronize(consumer_done_.get()), {"waiting for the work on an earlier batch"});
        for (Further& further : further_) {
            if (further.state != State::ended) continue;
            check(cudaEventSynchronize(further.done.get()), {"waiting for a further stream"});
            further.state = State::free;
        }
    }

    /// Orders a stream after the last use. If it is the consumer's, and the use was on that alone, this needs no call.
    void wait_on(cudaStream_t stream) {
        // A per-thread stream may have been another thread's then.
        const bool is_in_order = stream == consumer_.unambiguous_stream() && stream != cudaStreamPerThread;
        if (!is_in_order) order_after(consumer_done_.get(), stream);
        for (Further& further : further_) {
            if (further.state != State::ended) continue;
            order_after(further.done.get(), stream);
            further.state = State::free;
        }
    }

private:
    enum class State {
        free,   ///< Nothing need wait for the event.
        in_use, ///< The event is to be recorded when the use ends.
        ended   ///< The next write to the slot must wait for the event.
    };

    struct Further {
        Event done;
        cudaStream_t stream = nullptr;
        State state = State::free;
    };

    /// Events are kept for later uses, so a loop that adds the same streams to each batch makes no new ones.
    Further& place_for(cudaStream_t stream) {
        for (Further& further : further_)
            if (further.state == State::in_use && further.stream == stream) return further;
        for (Further& further : further_)
            if (further.state == State::free) return further;
        further_.push_back({.done = make_event()});
        return further_.back();
    }

    void mark_end(cudaEvent_t event, cudaStream_t stream) const noexcept {
        // This saves a call. CUDA refuses it only for stream 0 on another device than ours, and then we try again
        // below.
        if (thread_has_context && try_record(event, stream)) return;
        const DeviceScope scope(consumer_.device, std::nothrow);
        // Without the event, only waiting here keeps the next fill from overtaking the caller's work.
        if (!try_record(event, stream)) tolerate(cudaStreamSynchronize(stream));
    }

    static bool try_record(cudaEvent_t event, cudaStream_t stream) noexcept {
        const cudaError_t status = cudaEventRecord(event, stream);
        tolerate(status);
        return status == cudaSuccess;
    }

    static void order_after(cudaEvent_t event, cudaStream_t stream) {
        check(cudaStreamWaitEvent(stream, event, 0), {"ordering a batch after the work on an earlier one"});
    }

    Consumer consumer_;
    Event consumer_done_;
    std::vector<Further> further_;
    std::mutex mutex_;
};

} // namespace tensorloader::detail::cuda
