// The settings of a DataLoader.
#pragma once

#include <tensorloader/dataset/rejections.hpp>
#include <tensorloader/loader/by_length.hpp>
#include <tensorloader/loader/mixing.hpp>
#include <tensorloader/loader/shard.hpp>
#include <tensorloader/sampler/any_sampler.hpp>
#include <tensorloader/sampler/sequential.hpp>
#include <tensorloader/transform/steps.hpp>

#include <optional>
#include <vector>

namespace tensorloader {

/// What becomes of an epoch's last batch when it is short.
enum class Tail {
    keep, ///< A smaller batch.
    drop, ///< No batch.
    pad   ///< A full batch whose last rows are zero.
};

/// The order of the members is part of the interface: new ones go last.
struct LoaderOptions {
    Index batch_size = 1; ///< Rows in one rank's batch.
    AnySampler sampler = Sequential{};
    std::uint64_t seed = 0;
    std::vector<Transform> transforms{};
    Tail tail = Tail::keep;
    Shard shard{};
    /// Threads beside the caller's. By default, one less than the cores that this process may use, and at most 16.
    std::optional<int> workers{};
    /// Buffers in the ring, which is also the most batches that can be held at once. By default, `workers` + 5.
    std::optional<int> slots{};
    /// The most bytes of batches that are being made or are ready ahead of the caller. Two batches are always allowed.
    Index prefetch_bytes = Index{1} << 30;
    /// The batches whose gradients are accumulated into one update. `Tail::drop` then drops an update that is short, so
    /// that runs with the same `world` * `batch_size` * `batches_per_update` see the same samples.
    Index batches_per_update = 1;
    BadSamples bad_samples = BadSamples::fail; ///< What becomes of a row whose sample the dataset rejects.
    std::optional<ByLength> batching{};        ///< With it, `batch_size` is only the most rows in a batch.
    Mixing mixing{};                           ///< Mixup and cutmix, which are off unless they are given an alpha.
};

namespace detail {

inline constexpr int max_workers = 1024;
inline constexpr int max_slots = 4096;

inline void check_batching(const ByLength& batching, const LoaderOptions& options) {
    if (batching.window < 1) fail({"ByLength: the window is ", batching.window, ". It must be at least 1."});
    if (batching.budget < 0) fail({"ByLength: the budget is ", batching.budget, ". Give 1 or more, or 0 for none."});
    if (batching.budget > 0 && options.batch_size == 1)
        fail(
            {"ByLength has a budget, but batch_size is 1, so each batch would have one row. Set batch_size to the most "
             "rows that a batch may have."});
    if (batching.budget > 0 && options.tail == Tail::pad)
        fail({"ByLength has a budget, and Tail::pad would go over it by filling each batch to batch_size rows. Use "
              "Tail::keep or Tail::drop."});
}

inline void check_options(const LoaderOptions& options) {
    if (options.batching) check_batching(*options.batching, options);
    const Shard shard = options.shard;
    if (options.batch_size < 1) fail({"batch_size is ", options.batch_size, ". It must be at least 1."});
    if (options.prefetch_bytes < 0) fail({"prefetch_bytes is ", options.prefetch_bytes, ". It cannot be negative."});
    if (options.batches_per_update < 1)
        fail({"batches_per_update is ", options.batches_per_update, ". It must be at least 1."});
    if (shard.world < 1 || shard.rank < 0 || shard.rank >= shard.world)
        fail({"shard{.rank = ", shard.rank, ", .world = ", shard.world,
              "}: the world must be at least 1, and the rank from 0 to world - 1."});
    if (options.workers.value_or(0) < 0 || options.workers.value_or(0) > max_workers)
        fail({"workers is ", *options.workers, ". It must be from 0 to ", max_workers,
              ", or left out for the default."});
    if (options.slots.value_or(1) < 1 || options.slots.value_or(1) > max_slots)
        fail({"slots is ", *options.slots, ". It must be from 1 to ", max_slots, ", or left out for the default."});
}

} // namespace detail
} // namespace tensorloader
