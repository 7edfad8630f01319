// The kernel that mixes pairs of rows in place. It is a template only because a kernel cannot be inline.
#pragma once

#include <tensorloader/arch/cuda/divisor.hpp>
#include <tensorloader/arch/cuda/vision_tasks.hpp>
#include <tensorloader/core/half.hpp>

#include <cuda_runtime.h>

#include <cstdint>

namespace tensorloader::detail::cuda {

/// The draws take long, so a block has many elements to share them.
inline constexpr Index mixed_elements_in_a_block = 8192;

/// One thread's part of a pair of rows.
struct MixedPart {
    Index first_row; ///< Of the pair. It is -1 if that row is in the batch before.
    Index valid_rows;
    unsigned first_element;
    unsigned element_step;
    Divisor line_elements; ///< This and the next are of the image, for cutmix.
    Divisor height;
};

/// Both rows' elements are loaded before either is stored.
template <Element T>
__device__ __forceinline__ void mix_elements(const MixedField& field, const MixedPart& part, const MixDraw* draws,
                                             bool is_image, Index pixel_elements) {
    const bool has_first = part.first_row >= 0;
    const bool has_second = part.first_row + 1 < part.valid_rows;
    T* rows = reinterpret_cast<T*>(field.output);
    const T* first = has_first ? rows + part.first_row * field.elements : reinterpret_cast<const T*>(field.before);
    const T* second =
        has_second ? rows + (part.first_row + 1) * field.elements : reinterpret_cast<const T*>(field.after);
    if (first == nullptr || second == nullptr) return;

    const auto mixed = [&](const MixDraw& draw, unsigned element, T own, T other) {
        if (!is_image || !draw.cuts) return blended(own, other, draw.share);
        const Index across = part.line_elements.peel(element) - draw.box.left * pixel_elements;
        const Index down = part.height.remainder(element) - draw.box.top;
        const bool is_in_box =
            across >= 0 && across < draw.box.width * pixel_elements && down >= 0 && down < draw.box.height;
        return is_in_box ? other : own;
    };
#pragma unroll 1
    for (unsigned element = part.first_element; element < field.elements; element += part.element_step) {
        const T of_first = first[element];
        const T of_second = second[element];
        if (has_first) rows[part.first_row * field.elements + element] = mixed(draws[0], element, of_first, of_second);
        if (has_second)
            rows[(part.first_row + 1) * field.elements + element] = mixed(draws[1], element, of_second, of_first);
    }
}

__device__ __forceinline__ void mix_field(const MixedField& field, const MixedPart& part, const MixDraw* draws,
                                          bool is_image, Index depth) {
    switch (field.type) {
    case DType::u8: return mix_elements<std::uint8_t>(field, part, draws, is_image, depth);
    case DType::i8: return mix_elements<std::int8_t>(field, part, draws, is_image, depth);
    case DType::u16: return mix_elements<std::uint16_t>(field, part, draws, is_image, depth);
    case DType::i16: return mix_elements<std::int16_t>(field, part, draws, is_image, depth);
    case DType::u32: return mix_elements<std::uint32_t>(field, part, draws, is_image, depth);
    case DType::i32: return mix_elements<std::int32_t>(field, part, draws, is_image, depth);
    case DType::u64: return mix_elements<std::uint64_t>(field, part, draws, is_image, depth);
    case DType::i64: return mix_elements<std::int64_t>(field, part, draws, is_image, depth);
    case DType::f16: return mix_elements<float16>(field, part, draws, is_image, depth);
    case DType::bf16: return mix_elements<bfloat16>(field, part, draws, is_image, depth);
    case DType::f32: return mix_elements<float>(field, part, draws, is_image, depth);
    default: return mix_elements<double>(field, part, draws, is_image, depth);
    }
}

/// `part` lacks the members that differ between threads.
template <unsigned Threads>
__global__ void __launch_bounds__(Threads) mix_rows(const __grid_constant__ MixTask task, MixedPart part,
                                                    const Divisor blocks_in_a_pair, const Index first_position) {
    unsigned pair = blockIdx.x;
    part.first_element = blocks_in_a_pair.peel(pair) * Threads + threadIdx.x;
    part.element_step = blocks_in_a_pair.value() * Threads;
    part.first_row = 2 * Index{pair} - first_position % 2;
    __shared__ MixDraw draws[2];
    if (threadIdx.x < 2)
        draws[threadIdx.x] = task.rule.draw(derive(task.key, first_position + part.first_row + threadIdx.x));
    __syncthreads();

#pragma unroll 1
    for (int field = 0; field < 2; ++field)
        mix_field(field == 0 ? task.image : task.label, part, draws, field == 0, task.rule.pixel_elements);
}

} // namespace tensorloader::detail::cuda
