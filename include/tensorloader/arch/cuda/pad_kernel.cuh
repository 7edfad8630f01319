// The kernel that pads sequences, and makes their masks.
#pragma once

#include <tensorloader/arch/cuda/divisor.hpp>
#include <tensorloader/arch/cuda/tasks.hpp>
#include <tensorloader/arch/cuda/tiling.hpp>
#include <tensorloader/core/index.hpp>

#include <cuda_runtime.h>

#include <concepts>
#include <cstdint>

namespace tensorloader::detail::cuda {

inline constexpr unsigned padded_units_in_a_thread = 8;
inline constexpr unsigned padded_units_in_a_block = padded_units_in_a_thread * threads_in_a_block;

/// Makes a thread's units of one row: the one at `first`, and others a block's threads apart.
template <std::unsigned_integral Unit> __device__ void pad_units(const PadTask& task, Index row, Index first) {
    const auto* values = reinterpret_cast<const Unit*>(task.values);
    const auto* padding = reinterpret_cast<const Unit*>(task.padding);
    const Index start = task.offsets[row] * task.entry_units;
    const Index length = task.offsets[row + 1] * task.entry_units - start;
    const Index units_before_data = task.left ? task.row_units - length : 0;

    // All the loads come first, so that they are under way together.
    Unit units[padded_units_in_a_thread];
#pragma unroll
    for (unsigned i = 0; i < padded_units_in_a_thread; ++i) {
        const Index place = first + i * threads_in_a_block;
        const Index in_data = place - units_before_data;
        if (in_data >= 0 && in_data < length)
            units[i] = values != nullptr ? values[start + in_data] : 1;
        else
            units[i] = padding != nullptr ? padding[task.entry_units == 1 ? 0 : place % task.entry_units] : 0;
    }
    Unit* output = reinterpret_cast<Unit*>(task.output) + row * task.row_units;
#pragma unroll
    for (unsigned i = 0; i < padded_units_in_a_thread; ++i) {
        const Index place = first + i * threads_in_a_block;
        if (place < task.row_units) output[place] = units[i];
    }
}

/// It is a template only because a kernel cannot be inline.
template <unsigned Threads>
__global__ void __launch_bounds__(Threads)
    pad_rows(const __grid_constant__ PadTask task, const Divisor blocks_in_a_row) {
    unsigned row = blockIdx.x;
    const Index first = Index{blocks_in_a_row.peel(row)} * padded_units_in_a_block + threadIdx.x;
    if (first >= task.row_units) return;
    if (task.unit_bytes == 1) pad_units<std::uint8_t>(task, row, first);
    if (task.unit_bytes == 2) pad_units<std::uint16_t>(task, row, first);
    if (task.unit_bytes == 4) pad_units<std::uint32_t>(task, row, first);
    if (task.unit_bytes == 8) pad_units<std::uint64_t>(task, row, first);
}

} // namespace tensorloader::detail::cuda
