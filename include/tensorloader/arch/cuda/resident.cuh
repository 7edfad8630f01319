// Resident data: the dataset is uploaded once, and a batch is one kernel a field.
#pragma once

#include <tensorloader/arch/cuda/buffers.cuh>
#include <tensorloader/arch/cuda/expander.cuh>

namespace tensorloader::detail::cuda {

class ResidentBackend final : public DeviceBackend {
public:
    /// Why `pipeline` cannot be resident in `room` bytes, or nothing if it can.
    static std::string obstacle(const Pipeline& pipeline, Index room) {
        if (pipeline.rows_change) return "pushed samples are not there in advance";
        double bytes = 0;
        for (std::size_t i = 0; i < pipeline.plans.size(); ++i) {
            const Field& field = pipeline.plans[i].source;
            if (!pipeline.data->in_memory(i)) return join({"the field \"", field.name, "\" does not lie in memory"});
            bytes += static_cast<double>(pipeline.data->size) * static_cast<double>(bytes_of(field));
        }
        return bytes <= static_cast<double>(room)
                   ? ""
                   : join({"the data has ", bytes, " bytes, and the device has ", room, " free"});
    }

    ResidentBackend(SharedPipeline pipeline, Consumer consumer)
        : DeviceBackend(consumer), pipeline_(std::move(pipeline)) {
        residency = Residency::device;
        auto fields = std::make_shared<std::vector<DeviceField>>();
        for (std::size_t i = 0; i < pipeline_->plans.size(); ++i)
            fields->push_back({Expander(pipeline_->plans[i]), upload(i)});
        fields_ = std::move(fields);
    }

    /// The pinned buffer has the indices that cross the bus, then those that the caller sees: the next ones are
    /// written while the copy may still be running.
    std::unique_ptr<Buffers> allocate(Index rows) const override {
        const HostLayout layout(output_schema(pipeline_->plans), {}, rows);
        const Index list_bytes = round_up(rows * Index{sizeof(Index)}, cache_line);
        auto slot =
            std::make_unique<DeviceBuffers>(consumer_, 2 * list_bytes, list_bytes, layout.output_bytes(), fields_);
        slot->capacity = rows;
        slot->indices = reinterpret_cast<Index*>(slot->pinned() + list_bytes);
        for (std::size_t i = 0; i < fields_->size(); ++i)
            slot->outputs.push_back(slot->own() + layout.output_offset(i));
        return slot;
    }

    void fill(Buffers& buffers, const BatchJob& job) const override {
        for (const Suspect& suspect : suspects_)
            for (Index row = 0; row < job.valid(); ++row)
                check_labels(pipeline_->plans[suspect.field], job, row, suspect.resident.address_of(job.indices[row]));
        auto& slot = static_cast<DeviceBuffers&>(buffers);
        const RowMap rows = job.permutation != nullptr
                                ? RowMap{RowMap::Kind::shuffled, nullptr, *job.permutation}
                                : RowMap{RowMap::Kind::listed, reinterpret_cast<const Index*>(slot.device())};
        const auto stage = [&] { std::memcpy(slot.pinned(), job.indices.data(), job.indices.size_bytes()); };
        slot.fill(job.permutation == nullptr, stage, [&](cudaStream_t stream) {
            for (std::size_t i = 0; i < fields_->size(); ++i)
                (*fields_)[i].expander.launch(job, (*fields_)[i].rows.get(), rows, slot.outputs[i], stream);
        });
    }

private:
    struct DeviceField {
        Expander expander;
        DeviceMemory rows; ///< Packed, in the order of the dataset's indices.
    };

    /// A field with a label that `one_hot` refuses. Only then are batches checked, on the host, so that the error comes
    /// at its batch's turn.
    struct Suspect {
        std::size_t field;
        FieldInMemory resident;
    };

    DeviceMemory upload(std::size_t field) {
        const Plan& plan = pipeline_->plans[field];
        const FieldInMemory resident = pipeline_->data->in_memory(field);
        const Index size = pipeline_->data->size, row_bytes = bytes_of(plan.source);
        DeviceMemory rows = allocate_device(size * row_bytes);
        if (size * row_bytes == 0) return rows;
        const Index step = std::min(size, divide_up(Index{16} << 20, row_bytes));
        const PinnedMemory pinned = allocate_pinned(step * row_bytes);
        const Stream stream = make_stream();
        bool labels_fit = true;
        for (Index first = 0; first < size; first += step) {
            const Index count = std::min(step, size - first);
            for (Index index = first; index < first + count; ++index) {
                const std::byte* stored = resident.address_of(index);
                std::memcpy(pinned.get() + (index - first) * row_bytes, stored, row_bytes);
                if (plan.classes != 0 && labels_fit) labels_fit = find_bad_label(plan, stored) < 0;
            }
            copy(rows.get() + first * row_bytes, pinned.get(), count * row_bytes, cudaMemcpyHostToDevice, stream.get());
            check(cudaStreamSynchronize(stream.get()), {"uploading the field \"", plan.source.name, "\""});
        }
        if (!labels_fit) suspects_.push_back({field, resident});
        return rows;
    }

    SharedPipeline pipeline_;
    std::vector<Suspect> suspects_;
    std::shared_ptr<const std::vector<DeviceField>> fields_;
};

} // namespace tensorloader::detail::cuda
