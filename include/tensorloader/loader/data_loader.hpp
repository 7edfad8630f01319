// The loader: batches of a dataset, in a sampler's order, through the transforms, on an architecture.
#pragma once

#include <tensorloader/loader/batch_iterator.hpp>
#include <tensorloader/loader/engine.hpp>

namespace tensorloader {

/// A batch is a pure function of (data, options, epoch, position). The loader has one position, which advances when
/// `next()`, `begin()` or `++` obtains a batch.
template <Dataset Data, Architecture Arch = Cpu> class DataLoader {
public:
    using iterator = detail::BatchIterator<Arch, detail::Engine>;

    /// Checks the options against the data, allocates the slots and starts prefetching.
    explicit DataLoader(Data data, const LoaderOptions& options = {}, const Arch& arch = {}) try {
        const detail::SharedPipeline pipeline = detail::make_pipeline(detail::body_of(std::move(data)), options);
        engine_ = detail::Engine::make(*pipeline, detail::ArchTraits<Arch>::make_backend(arch, pipeline), options);
    } catch (...) {
        detail::rethrow_as_error("DataLoader");
    }

    DataLoader(DataLoader&&) noexcept = default;
    DataLoader& operator=(DataLoader&&) noexcept = default;

    /// The next batch, in this epoch or the next. Throws if every slot is held, or if the epoch has no batches.
    Batch<Arch> next() {
        // The copy keeps the engine alive if the dataset destroys this loader during the call.
        const std::shared_ptr<detail::Engine> held = engine();
        return Batch<Arch>(held->take(nullptr));
    }

    /// A range-for goes from the position to the end of its epoch.
    iterator begin() { return iterator(engine()); }
    std::default_sentinel_t end() const { return {}; }

    /// The batches in a whole epoch.
    Index size() const { return engine()->batches_in_epoch(); }
    /// One sample's fields, after the transforms.
    const Schema& schema() const { return engine()->schema(); }

    /// The position's epoch. After an epoch's last batch, that is the next one.
    Index epoch() const { return engine()->epoch(); }
    /// Seeks to the start of `epoch`, unless the position is already in it.
    void set_epoch(Index epoch) { engine()->set_epoch(epoch); }
    /// Seeks to the start of the current epoch.
    void rewind() { engine()->rewind(); }

    /// Seeks to a position of the current epoch, from 0 to its size. It counts samples over all ranks, as
    /// `state().position()` does, and reads none of those that it skips.
    void seek(Index position) { engine()->seek(position); }

    LoaderState state() const { return engine()->state(); }
    /// Goes on from a saved state. Another dataset size, seed or sampler is refused, as are the same files in another
    /// order.
    void restore(const LoaderState& state) { engine()->restore(state); }

    LoaderStats stats() const { return engine()->stats(); }

private:
    const std::shared_ptr<detail::Engine>& engine() const {
        if (!engine_) detail::fail({"this loader was moved from. Use the one that it was moved to."});
        return engine_;
    }

    std::shared_ptr<detail::Engine> engine_;
};

} // namespace tensorloader
