// The loader's main kernel, and the launches. It gathers, crops, flips, transposes, normalises and converts one stage
// of every field. tiling.hpp says how the work is divided.
#pragma once

#include <tensorloader/arch/cuda/erase_kernel.cuh>
#include <tensorloader/arch/cuda/mix_kernel.cuh>
#include <tensorloader/arch/cuda/pad_kernel.cuh>
#include <tensorloader/arch/cuda/resize_kernels.cuh>
#include <tensorloader/arch/cuda/stored_row.cuh>
#include <tensorloader/arch/cuda/strip_loops.cuh>
#include <tensorloader/arch/cuda/strips.cuh>
#include <tensorloader/arch/cuda/tasks.hpp>
#include <tensorloader/arch/cuda/tiling.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/random.hpp>

#include <cuda_runtime.h>

#include <cstddef>

// With cuda_compiled, only the library's one unit includes this file, and other units link to it.
#ifdef TENSORLOADER_CUDA_COMPILED
#define TENSORLOADER_CUDA_ENTRY
#else
#define TENSORLOADER_CUDA_ENTRY inline
#endif

namespace tensorloader::detail::cuda {

/// The last task whose first block is not after this block. That skips any task that has no blocks.
__device__ inline const StageTask& task_of_block(const StageTask* tasks, unsigned count) {
    unsigned low = 0;
    unsigned high = count;
    while (high - low > 1) {
        const unsigned middle = (low + high) / 2;
        if (tasks[middle].first_block <= blockIdx.x)
            low = middle;
        else
            high = middle;
    }
    return tasks[low];
}

/// How many of a group's rows lie before the batch's row `end`.
__device__ inline unsigned rows_before(Index end, Index first_row, unsigned rows_in_a_group) {
    if (end <= first_row) return 0;
    return end - first_row < rows_in_a_group ? static_cast<unsigned>(end - first_row) : rows_in_a_group;
}

/// Only the last batch of an epoch has rows of padding, so this need not be fast. `thread` is one of `threads`.
__device__ inline void write_zeros(std::byte* begin, const std::byte* end, Index thread, Index threads) {
#pragma unroll 1
    for (Index i = thread; i < end - begin; i += threads) begin[i] = std::byte{0};
}

template <Strip Kind>
__device__ __forceinline__ void make_strip(const StageTask& task, const Kind& strip,
                                           const DeviceCoefficients* coefficients, std::byte* output) {
    if (strip.line_count == 0) return;
    if (task.tiling.is_wide)
        StripLoops<Kind, wide_strip>(strip, coefficients, output).run(task);
    else
        StripLoops<Kind, 1>(strip, coefficients, output).run(task);
}

/// It is a template only because a kernel cannot be inline.
template <unsigned Threads>
__global__ void __launch_bounds__(Threads)
    expand(const StageTask* __restrict__ tasks, unsigned task_count,
           const DeviceCoefficients* __restrict__ all_coefficients, std::byte* __restrict__ slot,
           const __grid_constant__ BatchTask batch) {
    const StageTask& task = task_of_block(tasks, task_count);
    const Tiling& tiling = task.tiling;
    unsigned group = blockIdx.x - task.first_block;
    const unsigned part = tiling.parts.peel(group);
    const unsigned strip = tiling.blocks_in_a_group.peel(group) * Threads + threadIdx.x;
    const Index first_row = Index{group} * tiling.rows_in_a_group;
    const unsigned valid_rows = rows_before(batch.valid, first_row, tiling.rows_in_a_group);
    std::byte* output = slot + task.output_offset + first_row * task.output_row_bytes;

    // Shuffling and drawing take hundreds of instructions, so one thread does them for each row, and the block shares
    // the results.
    __shared__ GroupRows rows;
    if (threadIdx.x < valid_rows) {
        const Index row = first_row + threadIdx.x;
        const std::byte* stored = task.stored != nullptr ? task.stored : batch.stored;
        rows.stored[threadIdx.x] = stored + stored_row_index(batch, row) * task.stored_row_bytes;
        if (tiling.has_image_lines)
            rows.windows[threadIdx.x] = task.geometry.window(derive(batch.key, batch.first_position + row));
    }
    __syncthreads();

    if (batch.valid < batch.size && part == 0) {
        const unsigned all_rows = rows_before(batch.size, first_row, tiling.rows_in_a_group);
        write_zeros(output + valid_rows * task.output_row_bytes, output + all_rows * task.output_row_bytes, strip,
                    Index{tiling.blocks_in_a_group.value()} * Threads);
    }

    if (strip >= tiling.strips_in_a_group) return;
    const DeviceCoefficients* coefficients = all_coefficients + task.first_coefficients;
    if (tiling.has_image_lines)
        make_strip(task, ImageStrip(task, rows, valid_rows, strip, part), coefficients, output);
    else
        make_strip(task, RowStrip(task, rows, valid_rows, strip), coefficients, output);
}

template <class... Parameters, class... Arguments>
cudaError_t launch_blocks(void (*kernel)(Parameters...), Index blocks, cudaStream_t stream,
                          const Arguments&... arguments) {
    if (blocks == 0) return cudaSuccess;
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(static_cast<unsigned>(blocks));
    config.blockDim = dim3(threads_in_a_block);
    config.stream = stream;
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

TENSORLOADER_CUDA_ENTRY cudaError_t launch_expand(const Launch& launch, const BatchTask& batch, cudaStream_t stream) {
    return launch_blocks(expand<threads_in_a_block>, launch.blocks, stream, launch.tasks, launch.task_count,
                         launch.coefficients, launch.slot, batch);
}

TENSORLOADER_CUDA_ENTRY cudaError_t launch_pad(const PadTask& task, cudaStream_t stream) {
    const Divisor blocks_in_a_row(divide_up(task.row_units, padded_units_in_a_block));
    return launch_blocks(pad_rows<threads_in_a_block>, task.rows * blocks_in_a_row.value(), stream, task,
                         blocks_in_a_row);
}

TENSORLOADER_CUDA_ENTRY cudaError_t launch_resize(const ResizeTask& task, const BatchTask& batch, cudaStream_t stream) {
    const cudaError_t status = launch_blocks(make_resize_tables<threads_in_a_block>, batch.valid, stream, task, batch);
    if (status != cudaSuccess) return status;
    const Divisor blocks_in_a_row(
        divide_up(task.resizing.output.height * task.resizing.output.width, threads_in_a_block));
    return launch_blocks(resize_rows<threads_in_a_block>, batch.size * blocks_in_a_row.value(), stream, task,
                         blocks_in_a_row, batch.valid);
}

TENSORLOADER_CUDA_ENTRY cudaError_t launch_erase(const EraseTask& task, const BatchTask& batch, cudaStream_t stream) {
    return launch_blocks(erase_rows<threads_in_a_block>, batch.valid, stream, task, batch.key, batch.first_position);
}

TENSORLOADER_CUDA_ENTRY cudaError_t launch_mix(const MixTask& task, const BatchTask& batch, cudaStream_t stream) {
    MixedPart part{};
    part.valid_rows = batch.valid;
    if (task.rule.inverse_cutmix != 0) {
        part.line_elements = Divisor(task.rule.image.width * task.rule.pixel_elements);
        part.height = Divisor(task.rule.image.height);
    }
    const Index pairs = divide_up(batch.valid + batch.first_position % 2, 2);
    const Divisor blocks_in_a_pair(divide_up(task.image.elements, mixed_elements_in_a_block));
    return launch_blocks(mix_rows<threads_in_a_block>, pairs * blocks_in_a_pair.value(), stream, task, part,
                         blocks_in_a_pair, batch.first_position);
}

} // namespace tensorloader::detail::cuda
