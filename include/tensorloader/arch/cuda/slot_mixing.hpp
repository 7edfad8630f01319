// The mixing of a slot's batch on the device.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/cuda/batch_users.hpp>
#include <tensorloader/arch/cuda/errors.hpp>
#include <tensorloader/arch/cuda/vision_tasks.hpp>
#include <tensorloader/arch/pipeline.hpp>

#include <cuda_runtime.h>

#include <cstddef>
#include <cstring>
#include <vector>

namespace tensorloader::detail::cuda {

/// The host has made any rows of other batches. They are at most two, and the kernel reads them from pinned memory.
class SlotMixing {
public:
    /// The room that those rows need. It is 0 if the pipeline does not mix.
    static Index pinned_bytes(const Pipeline& pipeline) {
        if (!pipeline.mixer) return 0;
        return 2 * (room_for(pipeline.fields[pipeline.mixer->image].output()) +
                    room_for(pipeline.fields[pipeline.mixer->label].output()));
    }

    void prepare(const Pipeline& pipeline, const std::vector<std::byte*>& outputs, std::byte* pinned) {
        if (!pipeline.mixer) return;
        task_.rule = pipeline.mixer->rule();
        for (const std::size_t field : {pipeline.mixer->image, pipeline.mixer->label}) {
            const Field& output = pipeline.fields[field].output();
            const bool is_image = field == pipeline.mixer->image;
            (is_image ? task_.image : task_.label) = {
                .type = output.dtype, .elements = output.shape.elements(), .output = outputs[field]};
            (is_image ? image_ : label_) = {field, bytes_of(output), pinned, pinned + room_for(output)};
            pinned += 2 * room_for(output);
        }
    }

    void set_batch(const BatchJob& job) {
        neighbours_ = job.neighbours;
        task_.key = job.mixing_key();
    }

    /// Does nothing unless the batch is mixed.
    void launch(const BatchTask& batch, BatchUsers& users, cudaStream_t stream) {
        if (neighbours_ == nullptr || batch.valid == 0) return;
        // The last kernel may still be reading the pinned memory.
        if (neighbours_->before != nullptr || neighbours_->after != nullptr) users.wait_on_host();
        pin_neighbours(image_, task_.image);
        pin_neighbours(label_, task_.label);
        check(launch_mix(task_, batch, stream), {"launching the kernel that mixes"});
    }

private:
    /// Where one field's rows of other batches go.
    struct Room {
        std::size_t field;
        Index row_bytes;
        std::byte* before;
        std::byte* after;
    };

    static Index room_for(const Field& field) { return round_up(bytes_of(field), cache_line); }

    void pin_neighbours(const Room& room, MixedField& mixed) const {
        const auto pin = [&](const BatchMemory* row, std::byte* to) -> const std::byte* {
            if (row == nullptr) return nullptr;
            std::memcpy(to, row->outputs[room.field], room.row_bytes);
            return to;
        };
        mixed.before = pin(neighbours_->before, room.before);
        mixed.after = pin(neighbours_->after, room.after);
    }

    MixTask task_;
    Room image_{};
    Room label_{};
    const Neighbours* neighbours_ =
        nullptr; ///< They belong to the ring's slot, and last until the batch is handed over.
};

} // namespace tensorloader::detail::cuda
