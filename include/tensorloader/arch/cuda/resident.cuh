// Resident data: the dataset is uploaded once, and a batch is one kernel a field.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/cuda/buffers.cuh>
#include <tensorloader/arch/cuda/device_backend.cuh>
#include <tensorloader/arch/cuda/expander.cuh>
#include <tensorloader/arch/cuda/kernel.cuh>
#include <tensorloader/arch/cuda/runtime.cuh>
#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/arch/read_rows.hpp>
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
        for (std::size_t i = 0; i < pipeline.plans.size(); ++i) {
            const Field& field = pipeline.plans[i].source;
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
        for (std::size_t i = 0; i < pipeline_->plans.size(); ++i)
            fields->push_back({.expander = Expander(pipeline_->plans[i]), .rows = upload(i)});
        fields_ = std::move(fields);
    }

    /// The pinned buffer holds two lists of indices: the one that crosses the bus, and then the one that the caller
    /// sees. They are apart because the loader writes the next batch's indices while the copy may still be running.
    std::unique_ptr<Buffers> allocate(Index rows) const override {
        const HostLayout layout(output_schema(pipeline_->plans), {}, rows);
        const Index list_bytes = round_up(rows * Index{sizeof(Index)}, cache_line);
        const SlotBytes sizes{.pinned = 2 * list_bytes, .copied = list_bytes, .device_only = layout.output_bytes()};
        auto slot = std::make_unique<DeviceBuffers>(consumer_, sizes, fields_);
        slot->capacity = rows;
        slot->indices = reinterpret_cast<Index*>(slot->pinned() + list_bytes);
        for (std::size_t i = 0; i < fields_->size(); ++i)
            slot->outputs.push_back(slot->device_only() + layout.output_offset(i));
        return slot;
    }

    void fill(Buffers& buffers, const BatchJob& job) const override {
        check_batch_labels(job);
        auto& slot = static_cast<DeviceBuffers&>(buffers);
        const bool sends_indices = job.permutation == nullptr;
        const RowMap rows = sends_indices ? RowMap{.kind = RowMap::Kind::listed,
                                                   .indices = reinterpret_cast<const Index*>(slot.device())}
                                          : RowMap{.kind = RowMap::Kind::shuffled, .permutation = *job.permutation};

        const auto write_indices = [&] { std::memcpy(slot.pinned(), job.indices.data(), job.indices.size_bytes()); };
        const auto launch_kernels = [&](cudaStream_t stream) {
            for (std::size_t i = 0; i < fields_->size(); ++i) {
                const ResidentField& field = (*fields_)[i];
                field.expander.launch(job, field.rows.get(), rows, slot.outputs[i], stream);
            }
        };
        slot.fill(sends_indices, write_indices, launch_kernels);
    }

private:
    /// A field is uploaded through a pinned buffer of about this size.
    static constexpr Index upload_piece_bytes = Index{16} << 20;

    struct ResidentField {
        Expander expander;
        DeviceMemory rows; ///< Packed, in the order of the dataset's indices.
    };

    /// A field in which the upload met a label that `one_hot` refuses.
    struct FieldWithBadLabel {
        std::size_t field;
        FieldInMemory host_rows;
    };

    /// A bad label must be an error of the batch that holds it, and a kernel cannot throw. So the host checks each
    /// batch, but only in the fields that are known to have one.
    void check_batch_labels(const BatchJob& job) const {
        for (const FieldWithBadLabel& bad : fields_with_bad_labels_)
            for (Index row = 0; row < job.valid(); ++row)
                check_labels(pipeline_->plans[bad.field], job, row, bad.host_rows.address_of(job.indices[row]));
    }

    /// Copies all rows of a field to the device, and notes whether it has a bad label.
    DeviceMemory upload(std::size_t field) {
        const Plan& plan = pipeline_->plans[field];
        const FieldInMemory host_rows = pipeline_->data->in_memory(field);
        const Index size = pipeline_->data->size;
        const Index row_bytes = bytes_of(plan.source);
        DeviceMemory rows = allocate_device(size * row_bytes);
        if (size * row_bytes == 0) return rows;

        const Index piece_rows = std::min(size, divide_up(upload_piece_bytes, row_bytes));
        const PinnedMemory pinned = allocate_pinned(piece_rows * row_bytes);
        const Stream stream = make_stream();
        bool labels_fit = true;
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
        if (!labels_fit) fields_with_bad_labels_.push_back({.field = field, .host_rows = host_rows});
        return rows;
    }

    SharedPipeline pipeline_;
    std::vector<FieldWithBadLabel> fields_with_bad_labels_;
    std::shared_ptr<const std::vector<ResidentField>> fields_; ///< Slots share it, as they may outlive the backend.
};

} // namespace tensorloader::detail::cuda
