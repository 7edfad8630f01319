// Resident data: the dataset is uploaded once, and a batch is one launch on the caller's stream.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/carver.hpp>
#include <tensorloader/arch/check_labels.hpp>
#include <tensorloader/arch/cuda/label_check.hpp>
#include <tensorloader/arch/cuda/resident_buffers.hpp>
#include <tensorloader/arch/cuda/runtime.hpp>
#include <tensorloader/arch/cuda/slot_launches.hpp>
#include <tensorloader/arch/cuda/stage_tasks.hpp>
#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/arch/residency.hpp>
#include <tensorloader/dataset/field_in_memory.hpp>

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

namespace tensorloader::detail::cuda {

/// It has no workers. The host at most computes a batch's indices, and for Shuffle not even those.
class ResidentBackend final : public Backend {
public:
    /// Every field must lie in memory, and the consumer's device must be current.
    ResidentBackend(SharedPipeline pipeline, Consumer consumer) : pipeline_(std::move(pipeline)), consumer_(consumer) {
        reuse = Reuse::oldest;
        uses_workers = false;
        residency = Residency::device;
        auto data = std::make_shared<DeviceData>(DeviceData{.tasks = StageTasks(pipeline_->fields, uploads_.get())});
        for (std::size_t i = 0; i < pipeline_->fields.size(); ++i) data->fields.push_back(upload_field(i));
        data_ = std::move(data);
        shuffles = doubtful_fields_.empty(); // The check of labels needs the indices.
    }

    std::unique_ptr<Buffers> allocate(Index rows) const override {
        const DeviceScope scope(consumer_.device);
        Carver device;
        const KernelLayout layout(device, pipeline_->fields, rows, /*makes_copies=*/true);
        auto slot = std::make_unique<ResidentBuffers>(consumer_, rows, device.bytes(),
                                                      SlotMixing::pinned_bytes(*pipeline_), data_);
        std::vector<const std::byte*> stored;
        for (const KernelLayout::FieldPlaces& places : layout.places) {
            slot->outputs.push_back(slot->device() + places.output);
            stored.push_back(data_->fields[places.field].get());
        }
        slot->launches.prepare(data_->tasks, layout, stored, slot->device(), uploads_.get());
        slot->launches.mixing.prepare(*pipeline_, slot->outputs, slot->further_pinned());
        return slot;
    }

    /// It makes no call to CUDA. The launch comes when the batch is handed over.
    void fill(Buffers& buffers, const BatchJob& job) const override {
        auto& slot = static_cast<ResidentBuffers&>(buffers);
        check_batch_labels(job, slot.scratch);
        slot.set_batch(job, /*has_indices=*/!shuffles || job.permutation == nullptr);
    }

private:
    /// A field is uploaded through a pinned buffer of about this size.
    static constexpr Index upload_piece_bytes = Index{16} << 20;

    struct DeviceData {
        StageTasks tasks;
        std::vector<DeviceMemory> fields{}; ///< Each has its rows packed, in the order of the dataset's indices.
    };

    /// A field in which the upload met a label that `one_hot` refuses, or whose labels an earlier stage computes.
    struct DoubtfulField {
        LabelCheck check;
        FieldInMemory host_rows;
    };

    /// A bad label must be an error of the batch that holds it. So the host checks each batch, but only in the fields
    /// that may have one.
    void check_batch_labels(const BatchJob& job, ScratchStack& scratch) const {
        for (const DoubtfulField& field : doubtful_fields_) {
            const Borrowed<Index> room(scratch, job.indices.size());
            field.check.run(job, field.host_rows.locate(job.indices, room.values.data()), scratch);
        }
    }

    /// Copies all rows of a field to the device, and notes whether it may have a bad label.
    DeviceMemory upload_field(std::size_t field) {
        const Stages& stages = pipeline_->fields[field];
        const Plan& plan = stages.plans[0];
        const FieldInMemory host_rows = pipeline_->data->in_memory(field);
        const Index size = pipeline_->data->size;
        const Index row_bytes = bytes_of(plan.source);
        DeviceMemory rows = allocate_device(size * row_bytes);
        if (size * row_bytes == 0) return rows;

        const Index piece_rows = std::min(size, divide_up(upload_piece_bytes, row_bytes));
        const PinnedMemory pinned = allocate_pinned(piece_rows * row_bytes);
        const auto has_classes = [](const Plan& later) { return later.classes != 0; };
        bool labels_fit = std::none_of(stages.plans.begin() + 1, stages.plans.end(), has_classes);
        for (Index first = 0; first < size; first += piece_rows) {
            const Index count = std::min(piece_rows, size - first);
            for (Index index = first; index < first + count; ++index) {
                const std::byte* stored = host_rows.address_of(index);
                std::memcpy(pinned.get() + (index - first) * row_bytes, stored, row_bytes);
                if (plan.classes != 0 && labels_fit) labels_fit = find_bad_label(plan, stored) < 0;
            }
            upload(rows.get() + first * row_bytes, pinned.get(), count * row_bytes, uploads_.get());
        }
        if (!labels_fit) doubtful_fields_.push_back({.check = LabelCheck(stages), .host_rows = host_rows});
        return rows;
    }

    SharedPipeline pipeline_;
    Consumer consumer_;
    Stream uploads_ = make_stream();
    std::vector<DoubtfulField> doubtful_fields_;
    std::shared_ptr<const DeviceData> data_; ///< Slots share it, as they may outlive the backend.
};

} // namespace tensorloader::detail::cuda
