// Resident data: the dataset is uploaded once, and a batch is one kernel a stage.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/check_labels.hpp>
#include <tensorloader/arch/cuda/buffers.hpp>
#include <tensorloader/arch/cuda/device_backend.hpp>
#include <tensorloader/arch/cuda/kernel.cuh>
#include <tensorloader/arch/cuda/label_check.hpp>
#include <tensorloader/arch/cuda/runtime.hpp>
#include <tensorloader/arch/cuda/stage_expanders.cuh>
#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/arch/residency.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/dataset/field_in_memory.hpp>

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::detail::cuda {

/// Only a batch's indices cross the bus, and not even those if the kernel can compute the shuffle itself.
class ResidentBackend final : public DeviceBackend {
public:
    /// Says why `pipeline` cannot be resident in `room` bytes. The text is empty if it can.
    static std::string obstacle(const Pipeline& pipeline, Index room) {
        if (pipeline.rows_change) return "pushed samples are not there in advance";
        double bytes = 0; // An Index could overflow.
        for (std::size_t i = 0; i < pipeline.fields.size(); ++i) {
            const Field& field = pipeline.fields[i].source();
            if (!pipeline.data->in_memory(i)) return join({"the field \"", field.name, "\" does not lie in memory"});
            bytes += static_cast<double>(pipeline.data->size) * static_cast<double>(bytes_of(field));
        }
        if (bytes <= static_cast<double>(room)) return "";
        return join({"the data has ", bytes, " bytes, and the device has ", room, " free"});
    }

    ResidentBackend(SharedPipeline pipeline, Consumer consumer)
        : DeviceBackend(consumer), pipeline_(std::move(pipeline)) {
        residency = Residency::device;
        auto fields = std::make_shared<std::vector<ResidentField>>();
        for (std::size_t i = 0; i < pipeline_->fields.size(); ++i)
            fields->push_back({.expanders = StageExpanders(pipeline_->fields[i]), .rows = upload(i)});
        fields_ = std::move(fields);
    }

    /// The pinned buffer holds two lists of indices: the one that crosses the bus, and then the one that the caller
    /// sees. They are apart because the loader writes the next batch's indices while the copy may still be running.
    std::unique_ptr<Buffers> allocate(Index rows) const override {
        const HostLayout layout(output_schema(pipeline_->fields), {}, rows);
        const Index list_bytes = round_up(rows * Index{sizeof(Index)}, cache_line);
        Carver device_only;
        device_only.add(1, layout.output_bytes());
        const BetweenStagesLayout between(device_only, pipeline_->fields, rows);
        const SlotBytes sizes{.pinned = 2 * list_bytes, .copied = list_bytes, .device_only = device_only.bytes()};
        auto slot = std::make_unique<DeviceBuffers>(consumer_, sizes, fields_);
        slot->capacity = rows;
        slot->between = between.place(slot->device_only());
        slot->indices = reinterpret_cast<Index*>(slot->pinned() + list_bytes);
        for (std::size_t i = 0; i < fields_->size(); ++i)
            slot->outputs.push_back(slot->device_only() + layout.output_offset(i));
        return slot;
    }

    void fill(Buffers& buffers, const BatchJob& job) const override {
        auto& slot = static_cast<DeviceBuffers&>(buffers);
        check_batch_labels(job, slot.workspace.scratch);
        const bool sends_indices = job.permutation == nullptr;
        const RowMap rows = sends_indices ? RowMap{.kind = RowMap::Kind::listed,
                                                   .indices = reinterpret_cast<const Index*>(slot.device())}
                                          : RowMap{.kind = RowMap::Kind::shuffled, .permutation = *job.permutation};

        const auto write_indices = [&] { std::memcpy(slot.pinned(), job.indices.data(), job.indices.size_bytes()); };
        const auto launch_kernels = [&](cudaStream_t stream) {
            for (std::size_t i = 0; i < fields_->size(); ++i) {
                const ResidentField& field = (*fields_)[i];
                field.expanders.launch(job, field.rows.get(), rows, slot.outputs[i], slot.between, stream);
            }
        };
        slot.fill(sends_indices, write_indices, launch_kernels);
    }

private:
    /// A field is uploaded through a pinned buffer of about this size.
    static constexpr Index upload_piece_bytes = Index{16} << 20;

    struct ResidentField {
        StageExpanders expanders;
        DeviceMemory rows; ///< Packed, in the order of the dataset's indices.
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
    DeviceMemory upload(std::size_t field) {
        const Stages& stages = pipeline_->fields[field];
        const Plan& plan = stages.plans[0];
        const FieldInMemory host_rows = pipeline_->data->in_memory(field);
        const Index size = pipeline_->data->size;
        const Index row_bytes = bytes_of(plan.source);
        DeviceMemory rows = allocate_device(size * row_bytes);
        if (size * row_bytes == 0) return rows;

        const Index piece_rows = std::min(size, divide_up(upload_piece_bytes, row_bytes));
        const PinnedMemory pinned = allocate_pinned(piece_rows * row_bytes);
        const Stream stream = make_stream();
        const auto has_classes = [](const Plan& later) { return later.classes != 0; };
        bool labels_fit = std::none_of(stages.plans.begin() + 1, stages.plans.end(), has_classes);
        for (Index first = 0; first < size; first += piece_rows) {
            const Index count = std::min(piece_rows, size - first);
            for (Index index = first; index < first + count; ++index) {
                const std::byte* stored = host_rows.address_of(index);
                std::memcpy(pinned.get() + (index - first) * row_bytes, stored, row_bytes);
                if (plan.classes != 0 && labels_fit) labels_fit = find_bad_label(plan, stored) < 0;
            }
            copy(rows.get() + first * row_bytes, pinned.get(), count * row_bytes, cudaMemcpyHostToDevice, stream.get());
            check(cudaStreamSynchronize(stream.get()), {"uploading the field \"", plan.source.name, "\""});
        }
        if (!labels_fit) doubtful_fields_.push_back({.check = LabelCheck(stages), .host_rows = host_rows});
        return rows;
    }

    SharedPipeline pipeline_;
    std::vector<DoubtfulField> doubtful_fields_;
    std::shared_ptr<const std::vector<ResidentField>> fields_; ///< Slots share it, as they may outlive the backend.
};

} // namespace tensorloader::detail::cuda
