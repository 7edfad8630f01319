// What the host tells the kernels that resize, erase and mix. It is plain data, as that of tasks.hpp is.
#pragma once

#include <tensorloader/arch/cuda/divisor.hpp>
#include <tensorloader/arch/cuda/tasks.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/transform/erasure.hpp>
#include <tensorloader/transform/mix_rule.hpp>
#include <tensorloader/transform/resizing.hpp>

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

namespace tensorloader::detail::cuda {

/// A resize takes two launches. The first writes a table for each row of the batch, and the second applies those. A
/// table has the address of the stored image, and then an entry for each output row and for each output column.
struct ResizeTask {
    /// The pixels that one output is made of. Their weights follow it, as 16-bit integers.
    struct Entry {
        std::int32_t first;
        std::int32_t count;
    };

    Resizing resizing{};
    ImageSize source{};
    Index pixel_bytes = 0;
    Divisor output_width{};
    Index entry_bytes = 0; ///< With the weights.
    Index table_bytes = 0;
    const std::byte* stored = nullptr;
    std::byte* tables = nullptr;
    std::byte* output = nullptr;
};

/// Paints over the output of a stage.
struct EraseTask {
    Erasure erasure{};
    Index planes = 1;
    Index pixel_elements = 1;
    unsigned element_bytes = 0;
    Index first_value = 0; ///< Within the stages' coefficients. There is one a channel, which has it as its `fill`.
    const DeviceCoefficients* values = nullptr;
    std::byte* output = nullptr;
};

struct MixedField {
    DType type{};
    Index elements = 0; ///< Of one row.
    std::byte* output = nullptr;
    /// The rows of `Neighbours`, in pinned memory. Each is null if the batch has none.
    const std::byte* before = nullptr;
    const std::byte* after = nullptr;
};

struct MixTask {
    MixRule rule{};
    MixedField image{};
    MixedField label{};
    Key key = 0; ///< With a row's position, it decides that row's draws.
};

/// These queue the kernels. kernel.cuh defines them.
cudaError_t launch_resize(const ResizeTask& task, const BatchTask& batch, cudaStream_t stream);
cudaError_t launch_erase(const EraseTask& task, const BatchTask& batch, cudaStream_t stream);
cudaError_t launch_mix(const MixTask& task, const BatchTask& batch, cudaStream_t stream);

} // namespace tensorloader::detail::cuda
