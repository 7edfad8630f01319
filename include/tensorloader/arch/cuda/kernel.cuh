// The kernel that makes one field of a batch: it gathers, crops, flips, transposes, normalises and converts.
#pragma once

#include <tensorloader/arch/cuda/elements.cuh>
#include <tensorloader/sampler/permutation.hpp>

namespace tensorloader::detail::cuda {

/// Which stored row each row of the batch is.
struct RowMap {
    enum class Kind { same, listed, shuffled };

    Kind kind = Kind::same;
    const Index* indices = nullptr;
    Permutation permutation{1, 0};
};

struct Task {
    // Fixed by the plan.
    Geometry geometry{};
    Rules rules{};
    const Channel* channels = nullptr;
    unsigned channel_count = 1, channel_stride = 1;
    bool in_place = true; ///< Whether output element e is made from stored element e.
    Index stored_bytes = 0, output_bytes = 0;
    /// A row is `vectors` vectors, cut into `chunks`. A chunk takes 2^`group_bits` neighbouring threads.
    unsigned vectors = 0, chunks = 0, group_bits = 0;

    // Of one batch.
    const std::byte* stored = nullptr;
    std::byte* output = nullptr;
    RowMap rows{};
    Index valid = 0, size = 0, first_position = 0;
    Key key = 0;
};

/// Vectors that one thread makes. They share the cost of its row's index and draws.
inline constexpr unsigned vectors_per_thread = 8;

template <class Bits, int N> struct alignas(sizeof(Bits) * N) Vector { Bits lanes[N]; };

/// Counts through the output elements of an image without dividing at each.
struct Cursor {
    int y = 0, x = 0, channel = 0;

    __device__ void seek(const Geometry& g, unsigned element) {
        const auto width = static_cast<unsigned>(g.width),
                   depth = static_cast<unsigned>(g.planar ? g.height * g.width : g.channels);
        const unsigned outer = element / depth, inner = element - outer * depth, pixel = g.planar ? inner : outer;
        channel = static_cast<int>(g.planar ? outer : inner);
        y = static_cast<int>(pixel / width);
        x = static_cast<int>(pixel - y * width);
    }

    __device__ void advance(const Geometry& g) {
        if (!g.planar && ++channel < static_cast<int>(g.channels)) return;
        if (!g.planar) channel = 0;
        if (++x < static_cast<int>(g.width)) return;
        x = 0;
        if (++y == static_cast<int>(g.height)) y = 0, ++channel;
    }
};

template <class Element, int N>
__device__ Vector<typename Element::Bits, N> make_vector(const Task& task, const std::byte* row, const Window& w,
                                                         unsigned first) {
    using Bits = typename Element::Bits;
    const Geometry& g = task.geometry;
    Cursor at;
    if (!task.in_place) at.seek(g, first);
    unsigned number = 0, run = 0; // Of the coefficients, and the elements that have used them.
    if (task.channel_count > 1) {
        const unsigned runs = first / task.channel_stride;
        run = first - runs * task.channel_stride, number = runs % task.channel_count;
    }
    Vector<Bits, N> result;
#pragma unroll
    for (int i = 0; i < N; ++i) {
        const Channel& channel = task.channels[number];
        unsigned element = first + i;
        bool inside = true;
        if (!task.in_place) {
            inside = at.y >= static_cast<int>(w.y_begin) && at.y < static_cast<int>(w.y_end) &&
                     at.x >= static_cast<int>(w.x_begin) && at.x < static_cast<int>(w.x_end);
            // Unsigned arithmetic wraps to the right value wherever the pixel is inside.
            element = (static_cast<unsigned>(w.top) + at.y) * static_cast<unsigned>(g.row_stride) +
                      (static_cast<unsigned>(w.left) + static_cast<unsigned>(w.direction) * at.x) *
                          static_cast<unsigned>(g.pixel_stride) +
                      at.channel * static_cast<unsigned>(g.channel_stride);
        }
        result.lanes[i] =
            inside ? Element::make(task.rules, row, element, at.channel, channel) : static_cast<Bits>(channel.fill);
        if (!task.in_place) at.advance(g);
        if (task.channel_count > 1 && ++run == task.channel_stride)
            run = 0, number = number + 1 == task.channel_count ? 0 : number + 1;
    }
    return result;
}

/// Neighbouring threads store neighbouring vectors of `N` elements.
template <class Element, int N> __global__ void expand(const __grid_constant__ Task task) {
    using Output = Vector<typename Element::Bits, N>;
    const Index thread = Index{blockIdx.x} * blockDim.x + threadIdx.x, unit = thread >> task.group_bits;
    const Index row = task.chunks == 1 ? unit : unit / task.chunks;
    if (row >= task.size) return;

    const bool valid = row < task.valid;
    const std::byte* stored_row = nullptr;
    Window window{};
    if (valid) {
        const Index index = task.rows.kind == RowMap::Kind::shuffled ? task.rows.permutation(task.first_position + row)
                            : task.rows.kind == RowMap::Kind::listed ? task.rows.indices[row]
                                                                     : row;
        stored_row = task.stored + index * task.stored_bytes;
        if (!task.in_place) window = task.geometry.window(derive(task.key, task.first_position + row));
    }

    auto* output = reinterpret_cast<Output*>(task.output + row * task.output_bytes);
    const unsigned group = 1U << task.group_bits;
    unsigned vector =
        static_cast<unsigned>(unit - row * task.chunks) * group * vectors_per_thread + (threadIdx.x & (group - 1));
    for (unsigned i = 0; i < vectors_per_thread && vector < task.vectors; ++i, vector += group)
        output[vector] = valid ? make_vector<Element, N>(task, stored_row, window, vector * N) : Output{};
}

} // namespace tensorloader::detail::cuda
