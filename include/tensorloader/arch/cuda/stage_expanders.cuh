// All of one field's stages on the device.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/carver.hpp>
#include <tensorloader/arch/cuda/expander.cuh>
#include <tensorloader/arch/cuda/kernel.cuh>
#include <tensorloader/transform/stages.hpp>

#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

namespace tensorloader::detail::cuda {

/// Two blocks of a slot's device memory, which stages write to in turn. The fields share them, because a slot's kernels
/// run one after another.
using BetweenStages = std::array<std::byte*, 2>;

/// Lays those two blocks out. They have no bytes if every field is a single stage.
class BetweenStagesLayout {
public:
    BetweenStagesLayout(Carver& carver, const std::vector<Stages>& fields, Index rows) {
        Index row_bytes = 0;
        for (const Stages& stages : fields) row_bytes = std::max(row_bytes, stages.bytes_between());
        for (Index& offset : offsets_) offset = carver.add(rows, row_bytes);
    }

    BetweenStages place(std::byte* memory) const { return {memory + offsets_[0], memory + offsets_[1]}; }

private:
    std::array<Index, 2> offsets_{};
};

class StageExpanders {
public:
    /// The device that they will run on must be current.
    explicit StageExpanders(const Stages& stages) : expanders_(stages.plans.begin(), stages.plans.end()) {}

    /// Queues one kernel a stage. `stored` and `output` are in device memory.
    void launch(const BatchJob& job, const std::byte* stored, const RowMap& rows, std::byte* output,
                const BetweenStages& between, cudaStream_t stream) const {
        const RowMap same_rows;
        for (std::size_t stage = 0; stage < expanders_.size(); ++stage) {
            const bool is_first = stage == 0;
            const bool is_last = stage + 1 == expanders_.size();
            const std::byte* from = is_first ? stored : between[(stage - 1) % 2];
            std::byte* to = is_last ? output : between[stage % 2];
            expanders_[stage].launch(job, from, is_first ? rows : same_rows, to, stream);
        }
    }

private:
    std::vector<Expander> expanders_;
};

} // namespace tensorloader::detail::cuda
