// The kernel that paints the box of `cutout` or `random_erase`. It is a template only because a kernel cannot be
// inline.
#pragma once

#include <tensorloader/arch/cuda/general_element.cuh>
#include <tensorloader/arch/cuda/vision_tasks.hpp>

#include <cuda_runtime.h>

namespace tensorloader::detail::cuda {

/// Each block paints one valid row. A warp goes along a line of the box, and the warps take the lines in turn.
template <unsigned Threads>
__global__ void __launch_bounds__(Threads)
    erase_rows(const __grid_constant__ EraseTask task, const Key key, const Index first_position) {
    constexpr unsigned warp = 32;
    const Index row = blockIdx.x;
    __shared__ Box box;
    if (threadIdx.x == 0) box = task.erasure.box(derive(key, first_position + row));
    __syncthreads();

    const ImageSize image = task.erasure.image;
    const auto depth = static_cast<unsigned>(task.pixel_elements);
    const auto line_elements = static_cast<unsigned>(box.width) * depth;
    for (Index plane = 0; plane < task.planes; ++plane) {
        for (unsigned element = threadIdx.x % warp; element < line_elements; element += warp) {
            const std::uint64_t bits = task.values[plane + element % depth].fill; // One of the two terms is always 0.
            for (Index y = box.top + threadIdx.x / warp; y < box.top + box.height; y += Threads / warp) {
                const Index pixel = ((row * task.planes + plane) * image.height + y) * image.width + box.left;
                store_bits(task.output + (pixel * depth + element) * task.element_bytes, task.element_bytes, bits);
            }
        }
    }
}

} // namespace tensorloader::detail::cuda
