// A loader for data that cannot be indexed: your threads push samples, and batches come out.
#pragma once

#include <tensorloader/loader/batch_iterator.hpp>
#include <tensorloader/loader/push_stream.hpp>

namespace tensorloader {

/// The pushing end of a PushLoader. It is a cheap handle that may outlive the loader, which then counts as closed.
class Producer {
public:
    explicit Producer(std::shared_ptr<detail::PushStream> stream) : stream_(std::move(stream)) {}

    /// Copies a sample, such as {pixels, label} or {{"image", pixels}, {"label", label}}, and waits while the ring is
    /// full. False means that the stream is closed, and the sample was not taken. One that does not fit the schema
    /// throws.
    [[nodiscard]] bool push(const PushedSample& sample) const {
        return stream()->push(sample, {}) == PushResult::accepted;
    }

    /// Waits for room no longer than `timeout`.
    [[nodiscard]] PushResult try_push(const PushedSample& sample, std::chrono::duration<double> timeout = {}) const {
        return stream()->push(sample, detail::deadline_after(timeout));
    }

    /// Releases the samples pushed so far, those in the shuffle buffer too, without waiting for more to fill a batch.
    void flush() const { stream()->flush(); }

    /// Ends the stream after the samples that were accepted.
    void close() const { stream()->close(); }

    /// Ends the stream as `close` does, but the consumer's loop then ends with an Error that has this exception nested
    /// in it.
    void fail(const std::exception_ptr& error) const {
        if (!error) detail::fail({"fail: there is no exception. Call it in a catch block, or give it one."});
        stream()->close(error);
    }
    template <std::derived_from<std::exception> Exception> void fail(const Exception& error) const {
        fail(std::make_exception_ptr(error));
    }

private:
    template <Architecture> friend class PushLoader;

    /// It returns a copy, so that the stream stays alive under a call that is waiting while the loader is destroyed.
    std::shared_ptr<detail::PushStream> stream() const {
        if (!stream_) detail::fail({"this loader or producer was moved from. Use the one that it was moved to."});
        return stream_;
    }

    std::shared_ptr<detail::PushStream> stream_;
};

/// With one producer and one seed, the batches are the same in every run. A batch's `indices()` count the accepted
/// samples from 0.
template <Architecture Arch = Cpu> class PushLoader : public Producer {
public:
    using iterator = detail::BatchIterator<Arch, detail::PushStream>;

    /// `schema` describes a sample as it is pushed.
    explicit PushLoader(const Schema& schema, const PushOptions& options = {}, const Arch& arch = {})
        : Producer(detail::PushStream::make(schema, options, [&](const detail::SharedPipeline& pipeline) {
              return detail::ArchTraits<Arch>::make_backend(arch, pipeline);
          })) {}

    PushLoader(PushLoader&&) noexcept = default;
    PushLoader& operator=(PushLoader other) noexcept {
        stream_.swap(other.stream_);
        return *this;
    }
    ~PushLoader() {
        if (stream_) stream_->cancel();
    }

    /// For a thread that may go on pushing after the loader is gone.
    Producer producer() const { return Producer(stream()); }

    /// Waits for the next batch. There is none at the end of the stream. Throws if every slot is held.
    std::optional<Batch<Arch>> next() {
        detail::Lease lease = stream()->take(nullptr);
        return lease ? std::optional(Batch<Arch>(std::move(lease))) : std::nullopt;
    }

    /// A range-for goes to the end of the stream.
    iterator begin() { return iterator(stream()); }
    std::default_sentinel_t end() const { return {}; }

    /// Ends the stream at once, as destroying the loader does: waiting threads return, and undelivered samples are
    /// lost.
    void cancel() { stream()->cancel(); }

    /// One sample's fields, after the transforms.
    const Schema& schema() const { return stream()->schema(); }
    LoaderStats stats() const { return stream()->stats(); }
};

} // namespace tensorloader
