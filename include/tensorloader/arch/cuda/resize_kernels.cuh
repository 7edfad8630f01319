// The two kernels that resize. They are templates only because a kernel cannot be inline.
#pragma once

#include <tensorloader/arch/cuda/stored_row.cuh>
#include <tensorloader/arch/cuda/vision_tasks.hpp>
#include <tensorloader/transform/pixels/filter.hpp>

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

namespace tensorloader::detail::cuda {

/// The entries of the output's rows come first, and then those of its columns.
__device__ inline ResizeTask::Entry* entry_of(const ResizeTask& task, Index row, Index entry) {
    std::byte* table = task.tables + row * task.table_bytes;
    return reinterpret_cast<ResizeTask::Entry*>(table + sizeof(std::byte*) + entry * task.entry_bytes);
}

__device__ inline const std::uint8_t*& image_of(const ResizeTask& task, Index row) {
    return *reinterpret_cast<const std::uint8_t**>(task.tables + row * task.table_bytes);
}

/// Each block makes the table of one valid row.
template <unsigned Threads>
__global__ void __launch_bounds__(Threads)
    make_resize_tables(const __grid_constant__ ResizeTask task, const __grid_constant__ BatchTask batch) {
    const Index row = blockIdx.x;
    __shared__ Box box;
    if (threadIdx.x == 0) {
        const Index stored_bytes = task.source.height * task.source.width * task.pixel_bytes;
        image_of(task, row) =
            reinterpret_cast<const std::uint8_t*>(task.stored) + stored_row_index(batch, row) * stored_bytes;
        box = task.resizing.box(derive(batch.key, batch.first_position + row), task.source);
    }
    __syncthreads();

    const ImageSize output = task.resizing.output;
    for (Index number = threadIdx.x; number < output.height + output.width; number += Threads) {
        const bool is_row = number < output.height;
        const pixels::Span taken{is_row ? box.top : box.left, is_row ? box.height : box.width};
        const pixels::ResizedAxis axis{pixels::Stretch::of(taken), is_row ? output.height : output.width,
                                       task.resizing.interpolation};
        ResizeTask::Entry* entry = entry_of(task, row, number);
        const pixels::Span taps =
            axis.weights_of(is_row ? number : number - output.height, reinterpret_cast<std::int16_t*>(entry + 1));
        *entry = {static_cast<std::int32_t>(taps.first), static_cast<std::int32_t>(taps.size)};
    }
}

/// Rounds a weighted sum, and clamps it to a byte.
__device__ inline int byte_of_sum(int sum) {
    const int value = (sum + (1 << (pixels::weight_bits - 1))) >> pixels::weight_bits;
    if (value < 0) return 0;
    return value > UINT8_MAX ? UINT8_MAX : value;
}

/// Each thread makes one pixel. Like the host, it rounds after going down the columns and again after going across. The
/// nearest pixel is one tap of the whole weight, which copies any type byte by byte.
template <unsigned Threads>
__global__ void __launch_bounds__(Threads)
    resize_rows(const __grid_constant__ ResizeTask task, const Divisor blocks_in_a_row, const Index valid_rows) {
    const ImageSize size = task.resizing.output;
    unsigned row = blockIdx.x;
    const unsigned pixel = blocks_in_a_row.peel(row) * Threads + threadIdx.x;
    if (pixel >= size.height * size.width) return;
    auto* output =
        reinterpret_cast<std::uint8_t*>(task.output) + (row * size.height * size.width + pixel) * task.pixel_bytes;
    if (row >= valid_rows) {
        for (Index byte = 0; byte < task.pixel_bytes; ++byte) output[byte] = 0;
        return;
    }

    const ResizeTask::Entry* down = entry_of(task, row, task.output_width.quotient(pixel));
    const ResizeTask::Entry* across = entry_of(task, row, size.height + task.output_width.remainder(pixel));
    const auto* down_weights = reinterpret_cast<const std::int16_t*>(down + 1);
    const auto* across_weights = reinterpret_cast<const std::int16_t*>(across + 1);
    const int rows = down->count;
    const int columns = across->count;
    const Index stride = task.source.width * task.pixel_bytes;
    const std::uint8_t* corner = image_of(task, row) + down->first * stride + across->first * task.pixel_bytes;
    for (Index byte = 0; byte < task.pixel_bytes; ++byte) {
        int sum = 0;
#pragma unroll 1
        for (int x = 0; x < columns; ++x) {
            const std::uint8_t* top = corner + x * task.pixel_bytes + byte;
            int column_sum = 0;
#pragma unroll 1
            for (int y = 0; y < rows; ++y) column_sum += top[y * stride] * down_weights[y];
            sum += byte_of_sum(column_sum) * across_weights[x];
        }
        output[byte] = static_cast<std::uint8_t>(byte_of_sum(sum));
    }
}

} // namespace tensorloader::detail::cuda
