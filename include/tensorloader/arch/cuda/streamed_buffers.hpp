// A slot of the streaming backend.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/batch_memory.hpp>
#include <tensorloader/arch/carver.hpp>
#include <tensorloader/arch/cuda/copied_buffers.hpp>
#include <tensorloader/arch/cuda/device_sequences.hpp>
#include <tensorloader/arch/cuda/slot_launches.hpp>
#include <tensorloader/arch/growing_memory.hpp>
#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/arch/place_sequences.hpp>

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace tensorloader::detail::cuda {

/// The kernels run on the caller's stream, so the copy streams do nothing but copy. Variable fields have a second pair
/// of buffers, which grow.
class StreamedBuffers final : public CopiedBuffers {
public:
    StreamedBuffers(Consumer consumer, const SlotBytes& bytes, Index copied_bytes, std::shared_ptr<CopyStreams> streams,
                    std::shared_ptr<const void> kernel_inputs)
        : CopiedBuffers(consumer, bytes, copied_bytes, std::move(streams), std::move(kernel_inputs)) {
        workspace.sequence_memory = GrowingMemory([this](Index size) { return grow_pinned(size); });
    }

    /// The growing buffers are freed before the base classes have waited for the device.
    ~StreamedBuffers() override {
        if (workspace.sequence_memory.data() == nullptr) return;
        wait_for_copy();
        users().wait_at_end();
    }

    /// Gives the sequences that have been gathered their places on the device.
    void place_sequences_on_device(const std::vector<DeviceSequences>& fields, const BatchJob& job) {
        sequences.resize(outputs.size());
        for (const DeviceSequences& field : fields)
            sequences[field.field()] =
                measure_sequences(field.steps(), job, sequences_in(workspace.columns[field.field()], job));
        const Index bytes = carve_on_device(fields, job.size, nullptr);
        if (device_sequences_.must_grow_for(bytes))
            users().wait_on_host(); // The caller's work may still use the old block.
        device_sequences_.resize(bytes);
        carve_on_device(fields, job.size, device_sequences_.data());
    }

    Workspace workspace;
    BatchMemory gathered; ///< Where each field's stored rows are, in pinned memory.
    SlotLaunches launches;

private:
    std::shared_ptr<std::byte> grow_pinned(Index bytes) const {
        const DeviceScope scope(gpu);
        return allocate_pinned(bytes);
    }

    std::shared_ptr<std::byte> grow_device(Index bytes) const {
        const DeviceScope scope(gpu);
        return allocate_device(bytes);
    }

    /// The block starts with a copy of the pinned one. Returns its size, which is all that counts if `block` is null.
    Index carve_on_device(const std::vector<DeviceSequences>& fields, Index rows, std::byte* block) {
        const auto copy_of = [&]<class T>(T* pinned_part) {
            const auto offset = reinterpret_cast<std::byte*>(pinned_part) - workspace.sequence_memory.data();
            return block != nullptr ? reinterpret_cast<T*>(block + offset) : nullptr;
        };
        Carver carver;
        carver.add(1, workspace.sequence_memory.size());
        sequence_launches_.stages.clear();
        sequence_launches_.pads.clear();
        for (const DeviceSequences& field : fields) {
            const std::size_t i = field.field();
            outputs[i] = copy_of(gathered.outputs[i]);
            sequences[i].offsets = copy_of(gathered.sequences[i].offsets);
            sequences[i].lengths = copy_of(gathered.sequences[i].lengths);
            field.place(rows, carver, block, *this, sequence_launches_);
        }
        return carver.bytes();
    }

    void copy_further(cudaStream_t stream) override {
        const GrowingMemory& from = workspace.sequence_memory;
        copy(device_sequences_.data(), from.data(), from.size(), cudaMemcpyHostToDevice, stream);
    }

    void after_copy() override {
        launches.launch(users(), consumer().unambiguous_stream());
        sequence_launches_.launch(consumer().unambiguous_stream());
    }

    GrowingMemory device_sequences_{[this](Index size) { return grow_device(size); }};
    SequenceLaunches sequence_launches_;
};

} // namespace tensorloader::detail::cuda
