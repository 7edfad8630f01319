// What an architecture supplies to the ring: buffers, a way to fill them, and the ordering of work on them.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/batch_memory.hpp>
#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/arch/residency.hpp>

#include <concepts>
#include <memory>

namespace tensorloader {
namespace detail {

/// The memory of one slot. It may outlive the backend that made it.
class Buffers : public BatchMemory {
public:
    virtual ~Buffers() = default;

    /// The caller is about to use the outputs: orders its work after the fill.
    virtual void hand_over() {}
    /// The caller is done with the outputs: orders the next fill after its work.
    virtual void take_back() noexcept {}
    /// The caller is about to read `indices`. Threads that share the batch may call this at once.
    virtual void complete_indices() const {}
    /// A copy of the first `rows` rows of each output, and of as many indices, that has been handed over.
    virtual std::unique_ptr<Buffers> clone(const Schema& schema, Index rows) const = 0;

    Index capacity = 0;       ///< In rows.
    Index* indices = nullptr; ///< In host memory.
    int gpu = -1;             ///< The CUDA device that the outputs are on, or -1 for the host.
};

/// Which free slot is filled next.
enum class Reuse {
    oldest, ///< The one freed first, which a GPU is most likely done with.
    newest  ///< The one freed last, which is still in the processor's cache.
};

/// Runs one pipeline on one architecture.
class Backend {
public:
    virtual ~Backend() = default;

    virtual std::unique_ptr<Buffers> allocate(Index rows) const = 0;
    /// Makes the job's batch, or queues its making. Threads call this at once, each with buffers of its own.
    virtual void fill(Buffers& buffers, const BatchJob& job) const = 0;

    /// Called once on each of the library's own threads, before it fills or takes anything.
    virtual void start_worker() const noexcept {}

    Reuse reuse = Reuse::newest;
    bool uses_workers = true;
    /// Whether a slot costs next to nothing until it is filled, so that a loader may have many.
    bool takes_spare_slots = false;
    /// Whether a job that has a permutation may come with its indices unset. The buffers then set them when asked.
    bool shuffles = false;
    Residency residency = Residency::host;
    /// If the batches are on a device and are mixed, this makes the same rows in host memory, for `Neighbours`.
    std::unique_ptr<const Backend> on_host;
};

/// Specialised for each architecture, with `View<T>` and `make_backend(arch, pipeline)`.
template <class Arch> struct ArchTraits {};

} // namespace detail

template <class Arch>
concept Architecture = requires(const Arch& arch, const detail::SharedPipeline& pipeline) {
    { detail::ArchTraits<Arch>::make_backend(arch, pipeline) } -> std::same_as<std::unique_ptr<detail::Backend>>;
};

} // namespace tensorloader
