// Where a kernel finds the stored row for a row of the batch.
#pragma once

#include <tensorloader/arch/cuda/tasks.hpp>

#include <cuda_runtime.h>

namespace tensorloader::detail::cuda {

__device__ inline Index stored_row_index(const BatchTask& batch, Index row) {
    if (batch.rows.kind == RowMap::Kind::shuffled) return batch.rows.permutation(batch.first_position + row);
    if (batch.rows.kind == RowMap::Kind::listed) return batch.rows.indices[row];
    return batch.rows.first + row;
}

} // namespace tensorloader::detail::cuda
