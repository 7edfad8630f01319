// The launches that make a batch in one slot, and the device memory that they need.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/carver.hpp>
#include <tensorloader/arch/cuda/runtime.hpp>
#include <tensorloader/arch/cuda/slot_mixing.hpp>
#include <tensorloader/arch/cuda/stage_tasks.hpp>
#include <tensorloader/arch/cuda/tasks.hpp>
#include <tensorloader/transform/stages.hpp>

#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

namespace tensorloader::detail::cuda {

/// Where the kernel's part of a slot lies in its device buffer.
struct KernelLayout {
    struct FieldPlaces {
        std::size_t field;
        Index output;
        std::array<Index, 2> between; ///< Its stages write to these in turn. They have no bytes if it has one stage.
        Index resize_tables;          ///< Each of its resizes uses this in turn.
    };

    /// Adds room for `rows` rows of each of `fields` that is not variable. If `makes_copies` is false, it leaves out
    /// those that are only copied.
    KernelLayout(Carver& carver, const std::vector<Stages>& fields, Index rows, bool makes_copies) : capacity(rows) {
        Index task_count = 0;
        for (std::size_t i = 0; i < fields.size(); ++i) {
            if (fields[i].sequence || (fields[i].is_copy() && !makes_copies)) continue;
            FieldPlaces added{.field = i,
                              .output = carver.add(rows, bytes_of(fields[i].output())),
                              .between = {},
                              .resize_tables = 0};
            for (Index& offset : added.between) offset = carver.add(rows, fields[i].bytes_between());
            Index table_bytes = 0;
            for (const Plan& plan : fields[i].plans)
                if (plan.operation) table_bytes = std::max(table_bytes, resize_task(plan).table_bytes);
            added.resize_tables = carver.add(rows, table_bytes);
            places.push_back(added);
            task_count += std::ssize(fields[i].plans);
            most_stages = std::max(most_stages, fields[i].plans.size());
        }
        tasks = carver.add(task_count, sizeof(StageTask));
    }

    Index capacity; ///< In rows.
    std::vector<FieldPlaces> places;
    std::size_t most_stages = 0;
    Index tasks; ///< The offset of the list of tasks.
};

/// The first launch makes the first stage of every field, the second every second stage, and so on. So most batches
/// take one. Resizing and erasing have launches of their own.
class SlotLaunches {
public:
    /// Writes the tasks to `slot`, which is the slot's device buffer. `stored` has the address of each field's rows on
    /// the device.
    void prepare(const StageTasks& stages, const KernelLayout& layout, const std::vector<const std::byte*>& stored,
                 std::byte* slot, cudaStream_t upload_stream) {
        auto* on_device = reinterpret_cast<StageTask*>(slot + layout.tasks);
        std::vector<StageTask> tasks;
        for (std::size_t stage = 0; stage < layout.most_stages; ++stage) {
            Launch launch{.tasks = on_device + tasks.size(), .coefficients = stages.coefficients(), .slot = slot};
            Round round;
            for (const KernelLayout::FieldPlaces& places : layout.places) {
                const std::vector<StageTask>& of_field = stages.of_field(places.field);
                if (stage >= of_field.size()) continue;
                StageTask task = of_field[stage];
                task.stored = stage == 0 ? stored[places.field] : slot + places.between[(stage - 1) % 2];
                task.output_offset = stage + 1 == of_field.size() ? places.output : places.between[stage % 2];
                task.first_block = launch.blocks;
                launch.blocks += static_cast<unsigned>(task.tiling.blocks(layout.capacity));
                ++launch.task_count;
                tasks.push_back(task);

                FurtherTasks further = stages.further_of_field(places.field)[stage];
                if (further.resize) {
                    further.resize->stored = task.stored;
                    further.resize->tables = slot + places.resize_tables;
                    further.resize->output = slot + task.output_offset;
                    round.resizes.push_back(*further.resize);
                }
                if (further.erase) {
                    further.erase->values = stages.coefficients() + further.erase->first_value;
                    further.erase->output = slot + task.output_offset;
                    round.erasures.push_back(*further.erase);
                }
            }
            round.main = launch;
            rounds_.push_back(round);
        }
        upload(on_device, tasks.data(), std::ssize(tasks) * Index{sizeof(StageTask)}, upload_stream);
    }

    /// Notes which batch `launch` is to make. `rows` says where the first stages find their rows.
    void set_batch(const BatchJob& job, const RowMap& rows) {
        batch_ = {.valid = job.valid(),
                  .size = job.size,
                  .first_position = job.first_position,
                  .key = job.transform_key(),
                  .rows = rows};
        mixing.set_batch(job);
    }

    const BatchTask& batch() const { return batch_; }

    void launch(BatchUsers& users, cudaStream_t stream) {
        BatchTask batch = batch_;
        for (const Round& round : rounds_) {
            check(launch_expand(round.main, batch, stream), {"launching the loader's kernel"});
            for (const ResizeTask& resize : round.resizes)
                check(launch_resize(resize, batch, stream), {"launching the kernels that resize"});
            for (const EraseTask& erase : round.erasures)
                check(launch_erase(erase, batch, stream), {"launching the kernel that erases"});
            // What a stage leaves for the next is in the batch's order.
            batch.rows.kind = RowMap::Kind::consecutive;
            batch.rows.first = 0;
        }
        mixing.launch(batch_, users, stream);
    }

    SlotMixing mixing;

private:
    /// The launches for one stage of every field.
    struct Round {
        Launch main;
        std::vector<ResizeTask> resizes;
        std::vector<EraseTask> erasures;
    };

    std::vector<Round> rounds_;
    BatchTask batch_;
};

} // namespace tensorloader::detail::cuda
