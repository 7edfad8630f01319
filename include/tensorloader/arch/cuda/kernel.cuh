// The kernel that makes one field of a batch: it gathers, crops, flips, transposes, normalises and converts.
//
// An output row is stored in vectors, of 16 bytes where its size allows and of one element otherwise. The vectors are
// cut into chunks, and each chunk is made by a group of up to 32 neighbouring threads. The threads of a group take
// its vectors in rotation, so that together they store to neighbouring addresses.
#pragma once

#include <tensorloader/arch/cuda/elements.cuh>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/sampler/permutation.hpp>
#include <tensorloader/transform/geometry.hpp>

#include <cuda_runtime.h>

#include <cstddef>

namespace tensorloader::detail::cuda {

/// Which stored row each row of the batch is.
struct RowMap {
    enum class Kind {
        same,    ///< The stored rows are in the batch's order already.
        listed,  ///< `indices` has a stored row for each row of the batch.
        shuffled ///< `permutation` maps a row's position in the epoch to its stored row.
    };

    Kind kind = Kind::same;
    const Index* indices = nullptr; ///< In device memory.
    Permutation permutation{1, 0};
};

/// The kernel's one argument. Its pointers are to device memory.
struct ExpandTask {
    // These are fixed by the plan.
    Geometry geometry{};
    ElementRules rules{};
    const DeviceCoefficients* coefficients = nullptr;
    unsigned coefficient_count = 1;
    unsigned coefficient_stride = 1; ///< Consecutive output elements that share their coefficients.
    bool in_place = true;            ///< Whether output element e is made from stored element e.
    Index stored_row_bytes = 0;
    Index output_row_bytes = 0;
    unsigned vectors_per_row = 0;
    unsigned chunks_per_row = 0;
    unsigned group_bits = 0; ///< A group has 2 ^ group_bits threads.

    // These are set for each batch.
    const std::byte* stored = nullptr;
    std::byte* output = nullptr;
    RowMap rows{};
    Index valid = 0; ///< The rows that hold samples. The rest are padding, and become zeros.
    Index size = 0;
    Index first_position = 0;
    Key key = 0; ///< With a row's position, it decides that row's crops and flips.
};

/// The most vectors that one thread makes. They share the cost of finding its stored row and drawing its crops.
inline constexpr unsigned vectors_per_thread = 8;

/// N output elements that are stored with one instruction.
template <class Bits, int N> struct alignas(sizeof(Bits) * N) OutputVector { Bits lanes[N]; };

/// Follows the coordinates of consecutive output elements, without a division for each.
struct ImageCursor {
    int y = 0;
    int x = 0;
    int channel = 0;

    __device__ void seek(const Geometry& geometry, unsigned element) {
        // The output is [channel][pixel] if it is planar, and [pixel][channel] otherwise.
        const auto width = static_cast<unsigned>(geometry.width);
        const auto inner_size =
            static_cast<unsigned>(geometry.planar ? geometry.height * geometry.width : geometry.channels);
        const unsigned outer = element / inner_size;
        const unsigned inner = element - outer * inner_size;
        const unsigned pixel = geometry.planar ? inner : outer;
        channel = static_cast<int>(geometry.planar ? outer : inner);
        y = static_cast<int>(pixel / width);
        x = static_cast<int>(pixel - y * width);
    }

    __device__ void advance(const Geometry& geometry) {
        // These three tests compile to shorter kernels than one block does.
        if (!geometry.planar) ++channel;
        if (!geometry.planar && channel < static_cast<int>(geometry.channels)) return;
        if (!geometry.planar) channel = 0;
        ++x;
        if (x < static_cast<int>(geometry.width)) return;
        x = 0;
        ++y;
        if (y == static_cast<int>(geometry.height)) {
            y = 0;
            ++channel;
        }
    }

    /// Whether this pixel comes from the stored image, and not from a crop's padding.
    __device__ bool is_inside(const Window& window) const {
        return y >= static_cast<int>(window.y_begin) && y < static_cast<int>(window.y_end) &&
               x >= static_cast<int>(window.x_begin) && x < static_cast<int>(window.x_end);
    }

    /// The stored element that this one is made from. Offsets may be negative, but unsigned arithmetic wraps to the
    /// right value wherever the pixel is inside.
    __device__ unsigned stored_element(const Geometry& geometry, const Window& window) const {
        const unsigned stored_y = static_cast<unsigned>(window.top) + y;
        const unsigned stored_x = static_cast<unsigned>(window.left) + static_cast<unsigned>(window.direction) * x;
        return stored_y * static_cast<unsigned>(geometry.row_stride) +
               stored_x * static_cast<unsigned>(geometry.pixel_stride) +
               channel * static_cast<unsigned>(geometry.channel_stride);
    }
};

/// Follows which coefficients consecutive output elements use, without a division for each.
struct CoefficientCursor {
    unsigned index = 0;
    unsigned uses = 0; ///< How many elements have used the coefficients at `index` so far.

    __device__ void seek(const ExpandTask& task, unsigned element) {
        if (task.coefficient_count <= 1) return;
        const unsigned runs = element / task.coefficient_stride;
        uses = element - runs * task.coefficient_stride;
        index = runs % task.coefficient_count;
    }

    __device__ void advance(const ExpandTask& task) {
        if (task.coefficient_count <= 1) return;
        ++uses;
        if (uses == task.coefficient_stride) {
            uses = 0;
            index = index + 1 == task.coefficient_count ? 0 : index + 1;
        }
    }
};

/// Makes the N output elements from `first` on. `Maker` is one of those in elements.cuh.
template <class Maker, int N>
__device__ OutputVector<typename Maker::Bits, N> make_vector(const ExpandTask& task, const std::byte* stored_row,
                                                             const Window& window, unsigned first) {
    using Bits = typename Maker::Bits;
    const Geometry& geometry = task.geometry;
    ImageCursor image_cursor;
    if (!task.in_place) image_cursor.seek(geometry, first);
    CoefficientCursor coefficient_cursor;
    coefficient_cursor.seek(task, first);

    OutputVector<Bits, N> result;
#pragma unroll
    for (int i = 0; i < N; ++i) {
        const DeviceCoefficients& coefficients = task.coefficients[coefficient_cursor.index];
        unsigned element = first + i;
        bool inside = true;
        if (!task.in_place) {
            inside = image_cursor.is_inside(window);
            element = image_cursor.stored_element(geometry, window);
        }
        result.lanes[i] = inside ? Maker::make(task.rules, stored_row, element, image_cursor.channel, coefficients)
                                 : static_cast<Bits>(coefficients.fill);
        if (!task.in_place) image_cursor.advance(geometry);
        coefficient_cursor.advance(task);
    }
    return result;
}

__device__ inline Index stored_row_index(const ExpandTask& task, Index row) {
    if (task.rows.kind == RowMap::Kind::shuffled) return task.rows.permutation(task.first_position + row);
    if (task.rows.kind == RowMap::Kind::listed) return task.rows.indices[row];
    return row;
}

/// Each thread makes up to `vectors_per_thread` vectors of one row, of N elements each.
template <class Maker, int N> __global__ void expand(const __grid_constant__ ExpandTask task) {
    using Output = OutputVector<typename Maker::Bits, N>;
    const Index thread = Index{blockIdx.x} * blockDim.x + threadIdx.x;
    const Index group = thread >> task.group_bits;
    const Index row = task.chunks_per_row == 1 ? group : group / task.chunks_per_row;
    if (row >= task.size) return;

    const bool valid = row < task.valid;
    const std::byte* stored_row = nullptr;
    Window window{};
    if (valid) {
        stored_row = task.stored + stored_row_index(task, row) * task.stored_row_bytes;
        if (!task.in_place) window = task.geometry.window(derive(task.key, task.first_position + row));
    }

    auto* output = reinterpret_cast<Output*>(task.output + row * task.output_row_bytes);
    const unsigned group_size = 1U << task.group_bits;
    const auto chunk = static_cast<unsigned>(group - row * task.chunks_per_row);
    const unsigned place_in_group = threadIdx.x & (group_size - 1);
    unsigned vector = chunk * group_size * vectors_per_thread + place_in_group;
    for (unsigned i = 0; i < vectors_per_thread && vector < task.vectors_per_row; ++i) {
        output[vector] = valid ? make_vector<Maker, N>(task, stored_row, window, vector * N) : Output{};
        vector += group_size;
    }
}

} // namespace tensorloader::detail::cuda
