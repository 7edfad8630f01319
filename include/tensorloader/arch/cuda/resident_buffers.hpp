// A slot whose batch a kernel gathers from resident data.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/cuda/buffers.hpp>
#include <tensorloader/arch/cuda/slot_launches.hpp>
#include <tensorloader/arch/cuda/tasks.hpp>
#include <tensorloader/dataset/scratch_stack.hpp>

#include <algorithm>
#include <memory>
#include <mutex>
#include <numeric>
#include <span>
#include <utility>

namespace tensorloader::detail::cuda {

/// The kernel is launched on the caller's stream when the batch is handed over. It is then in order with the caller's
/// work on this batch, and on the one before it in the slot, without any wait.
///
/// The pinned buffer holds two lists of indices: the one that the caller sees, and one for the kernel. They are apart
/// because the loader writes the next batch's indices while the last kernel may still be running.
class ResidentBuffers final : public DeviceBuffers {
public:
    ResidentBuffers(Consumer consumer, Index rows, Index device_bytes, Index further_pinned_bytes,
                    std::shared_ptr<const void> kernel_inputs)
        : DeviceBuffers(consumer,
                        {.pinned = 2 * rows * Index{sizeof(Index)} + further_pinned_bytes, .device = device_bytes},
                        std::move(kernel_inputs)) {
        capacity = rows;
        indices = reinterpret_cast<Index*>(pinned());
    }

    /// The room in the pinned buffer after the two lists.
    std::byte* further_pinned() const { return reinterpret_cast<std::byte*>(kernels_indices() + capacity); }

    /// The kernel works the indices out for itself where it can, and reads them across the bus otherwise.
    /// `has_indices` is false if the job's are unset.
    void set_batch(const BatchJob& job, bool has_indices) {
        has_indices_ = has_indices;
        if (job.permutation != nullptr)
            launches.set_batch(job, {.kind = RowMap::Kind::shuffled, .permutation = *job.permutation});
        else if (are_consecutive(job.indices))
            launches.set_batch(job, {.first = job.indices.empty() ? 0 : job.indices[0]});
        else
            launches.set_batch(job, {.kind = RowMap::Kind::listed, .indices = kernels_indices()});
    }

    /// For a large batch the host would take longer over the shuffle than the GPU does over everything, so it is done
    /// only for a caller who asks.
    void complete_indices() const override {
        const std::lock_guard lock(mutex_);
        if (has_indices_) return;
        const BatchTask& batch = launches.batch();
        const std::span<Index> list(indices, batch.valid);
        std::iota(list.begin(), list.end(), batch.first_position);
        batch.rows.permutation.apply(list);
        has_indices_ = true;
    }

    void hand_over() override {
        const DeviceScope scope(gpu);
        if (launches.batch().rows.kind == RowMap::Kind::listed) {
            users().wait_on_host(); // The last kernel may still be reading its list.
            std::copy_n(indices, launches.batch().valid, kernels_indices());
        } else {
            users().wait_on(consumer().unambiguous_stream());
        }
        launches.launch(users(), consumer().unambiguous_stream());
    }

    SlotLaunches launches;
    ScratchStack scratch{0};

private:
    static bool are_consecutive(std::span<const Index> values) {
        const auto has_gap = [](Index one, Index next) { return next != one + 1; };
        return std::adjacent_find(values.begin(), values.end(), has_gap) == values.end();
    }

    Index* kernels_indices() const { return indices + capacity; }

    mutable std::mutex mutex_;
    mutable bool has_indices_ = true;
};

} // namespace tensorloader::detail::cuda
