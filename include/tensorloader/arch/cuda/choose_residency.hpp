// Whether a loader's data stays on the device or is streamed.
#pragma once

#include <tensorloader/arch/cuda/errors.hpp>
#include <tensorloader/arch/cuda/host_stages.hpp>
#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/arch/residency.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/schema.hpp>

#include <cuda_runtime.h>

#include <cstddef>
#include <string>

namespace tensorloader::detail::cuda {

/// Says why the data cannot be resident on any device. The text is empty if it can.
inline std::string obstacle_to_residency(const Pipeline& pipeline) {
    if (pipeline.rows_change) return "pushed samples are not there in advance";
    for (std::size_t i = 0; i < pipeline.fields.size(); ++i) {
        const std::string& name = pipeline.fields[i].source().name;
        if (count_host_stages(pipeline.fields[i]) > 0)
            return join({"the field \"", name, "\" has a step without a kernel, which runs on the workers"});
        if (pipeline.fields[i].sequence)
            return join({"the field \"", name, "\" varies in length, and such fields are streamed"});
        if (!pipeline.data->in_memory(i)) return join({"the field \"", name, "\" does not lie in memory"});
    }
    return "";
}

/// Gives Residency::host or Residency::device for the current device. It throws if the user insists on the impossible.
inline Residency choose_residency(Residency asked, const Pipeline& pipeline) {
    if (asked == Residency::host) return asked;
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    check(cudaMemGetInfo(&free_bytes, &total_bytes), {"asking for the device's free memory"});
    const auto room = static_cast<double>(free_bytes);

    // An Index could overflow.
    double data_bytes = 0;
    double slot_bytes = 0;
    for (const Stages& stages : pipeline.fields) {
        const Index slot_row_bytes = bytes_of(stages.output()) + 2 * stages.bytes_between();
        data_bytes += static_cast<double>(pipeline.data->size) * static_cast<double>(bytes_of(stages.source()));
        slot_bytes += static_cast<double>(pipeline.ring_rows) * static_cast<double>(slot_row_bytes);
    }

    std::string obstacle = obstacle_to_residency(pipeline);
    if (obstacle.empty() && data_bytes > room)
        obstacle = join({"the data has ", data_bytes, " bytes, and the device has ", free_bytes, " free"});
    if (asked == Residency::device && !obstacle.empty())
        fail({"Residency::device: ", obstacle, ". Use Residency::host or Residency::automatic."});
    if (asked == Residency::device) return asked;

    // Half of the free memory is left for the model. A streaming slot holds its stored rows as well as its outputs, so
    // if the slots have as many rows as the data, streaming takes even more memory, and the slots are no reason to
    // choose it.
    const bool streaming_is_smaller = pipeline.ring_rows < pipeline.data->size;
    const double needed = data_bytes + (streaming_is_smaller ? slot_bytes : 0);
    return obstacle.empty() && needed <= room / 2 ? Residency::device : Residency::host;
}

} // namespace tensorloader::detail::cuda
