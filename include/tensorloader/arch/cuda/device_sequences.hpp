// What becomes of a batch's variable fields on the device. Their stored values cross the bus end to end, and kernels
// then run the steps and add the padding.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/batch_memory.hpp>
#include <tensorloader/arch/carver.hpp>
#include <tensorloader/arch/cuda/runtime.hpp>
#include <tensorloader/arch/cuda/stage_tasks.hpp>
#include <tensorloader/arch/cuda/tasks.hpp>
#include <tensorloader/arch/padding_entry.hpp>
#include <tensorloader/transform/stages.hpp>

#include <cuda_runtime.h>

#include <cstddef>
#include <numeric>
#include <utility>
#include <vector>

namespace tensorloader::detail::cuda {

/// The launches for one batch's sequences. The lists keep their memory from one batch to the next.
struct SequenceLaunches {
    std::vector<std::pair<Launch, BatchTask>> stages;
    std::vector<PadTask> pads;

    void launch(cudaStream_t stream) const {
        for (const auto& stage : stages)
            check(launch_expand(stage.first, stage.second, stream), {"launching the loader's kernel"});
        for (const PadTask& pad : pads) check(launch_pad(pad, stream), {"launching the kernel that pads"});
    }
};

/// One variable field. The main kernel takes each of its entries as a row.
class DeviceSequences {
public:
    /// The device that it will run on must be current.
    DeviceSequences(const Stages& stages, std::size_t field, const StageTasks& all_tasks, cudaStream_t upload_stream)
        : field_(field), mask_field_(stages.mask_field), steps_(*stages.sequence),
          entry_bytes_(bytes_of(stages.output())), coefficients_(all_tasks.coefficients()) {
        const bool keeps_values = stages.plans.size() == 1 && stages.plans[0].is_copy();
        if (!keeps_values) tasks_ = all_tasks.of_field(field);
        device_tasks_ = on_device(tasks_.data(), std::ssize(tasks_) * Index{sizeof(StageTask)}, upload_stream);
        if (steps_.padding) padding_ = on_device(padding_entry(*steps_.padding).data(), entry_bytes_, upload_stream);
    }

    std::size_t field() const { return field_; }
    const SequenceSteps& steps() const { return steps_; }

    /// `batch` has the field's sizes, and points to its stored values on the device. This takes room in `block` for
    /// what the kernels make, points `batch` to the results and lists the launches. If `block` is null, only the room
    /// counts.
    void place(Index rows, Carver& carver, std::byte* block, BatchMemory& batch, SequenceLaunches& launches) const {
        const auto carve = [&](Index count, Index bytes) {
            const Index offset = carver.add(count, bytes);
            return block != nullptr ? block + offset : nullptr;
        };
        const SequenceOutput& sizes = batch.sequences[field_];
        std::byte*& values = batch.outputs[field_];
        for (std::size_t stage = 0; stage < tasks_.size(); ++stage) {
            const Launch launch{.tasks = reinterpret_cast<const StageTask*>(device_tasks_.get()) + stage,
                                .task_count = 1,
                                .blocks = static_cast<unsigned>(tasks_[stage].tiling.blocks(sizes.total)),
                                .coefficients = coefficients_,
                                .slot = carve(sizes.total, tasks_[stage].output_row_bytes)};
            const BatchTask entries{.valid = sizes.total, .size = sizes.total, .stored = values};
            if (launch.blocks > 0) launches.stages.emplace_back(launch, entries);
            values = launch.slot;
        }
        if (!steps_.padding) return;

        constexpr Index largest_unit_bytes = 8;
        const Index unit_bytes = std::gcd(entry_bytes_, largest_unit_bytes);
        PadTask pad{.values = values,
                    .offsets = sizes.offsets,
                    .padding = padding_.get(),
                    .output = carve(sizes.entries(rows), entry_bytes_),
                    .rows = rows,
                    .row_units = sizes.width * (entry_bytes_ / unit_bytes),
                    .entry_units = entry_bytes_ / unit_bytes,
                    .unit_bytes = static_cast<unsigned>(unit_bytes),
                    .left = steps_.padding->left};
        if (sizes.entries(rows) > 0) launches.pads.push_back(pad);
        values = pad.output;
        if (!steps_.has_mask()) return;

        pad = {.offsets = sizes.offsets,
               .output = carve(sizes.entries(rows), 1),
               .rows = rows,
               .row_units = sizes.width,
               .left = pad.left};
        if (sizes.entries(rows) > 0) launches.pads.push_back(pad);
        batch.outputs[mask_field_] = pad.output;
        batch.sequences[mask_field_] = sizes;
    }

private:
    static DeviceMemory on_device(const void* host, Index bytes, cudaStream_t stream) {
        DeviceMemory memory = allocate_device(bytes);
        upload(memory.get(), host, bytes, stream);
        return memory;
    }

    std::size_t field_;
    std::size_t mask_field_;
    SequenceSteps steps_;
    Index entry_bytes_; ///< After the steps.
    const DeviceCoefficients* coefficients_;
    std::vector<StageTask> tasks_; ///< There are none if the steps change no value.
    DeviceMemory device_tasks_;
    DeviceMemory padding_; ///< One entry.
};

} // namespace tensorloader::detail::cuda
