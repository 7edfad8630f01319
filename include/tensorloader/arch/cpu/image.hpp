// Runs a plan with crops, flips or a transposition, for any pair of types: it gathers each line, then converts it.
#pragma once

#include <tensorloader/arch/cpu/converter.hpp>

namespace tensorloader::detail::cpu {

/// An output image as lines of adjacent elements: the rows of each plane, or rows with their channels interleaved.
struct Lines {
    explicit Lines(const Geometry& g)
        : planes(g.planar ? g.channels : 1), depth(g.planar ? 1 : g.channels), length(g.width * depth) {}

    Index planes;
    Index depth;  ///< Elements of one pixel in a line.
    Index length; ///< Elements in a line.
};

/// Copies `count` elements that lie `from_step` apart to places `to_step` apart.
using Gather = void (*)(const std::byte* from, Index from_step, std::byte* to, Index to_step, Index count);

template <class T> void gather(const std::byte* from, Index from_step, std::byte* to, Index to_step, Index count) {
#pragma GCC unroll 4
    for (Index i = 0; i < count; ++i) store(to, i * to_step, load<T>(from, i * from_step));
}

class ImageKernel final : public Kernel {
public:
    ImageKernel(const Plan& plan, const Chain& chain)
        : converter_(plan, chain), geometry_(plan.geometry), lines_(geometry_), from_size_(size_of(plan.source.dtype)),
          to_size_(size_of(plan.output.dtype)), from_bytes_(bytes_of(plan.source)), converts_(!plan.keeps_bits()),
          gather_(visit_size(from_size_, []<class T>(T) -> Gather { return gather<T>; })),
          padding_lines_(plan.same_at_each_pixel() ? 1 : geometry_.height),
          padding_(lines_.planes * padding_lines_ * lines_.length * to_size_) {
        const Index per_plane = padding_lines_ * lines_.length;
        for (Index i = 0; i < lines_.planes * per_plane; ++i) {
            const Index element = i / per_plane * geometry_.height * lines_.length + i % per_plane;
            store_constant(plan, plan.coefficients[plan.coefficient_of(element)].fill, padding_.data() + i * to_size_);
        }
    }

    void run(const FieldJob& job) const override {
        const Geometry& g = geometry_;
        const Index line_bytes = lines_.length * to_size_, pixel_bytes = lines_.depth * to_size_;
        const Index distance = prefetch_distance(from_bytes_), share = from_bytes_ / (lines_.planes * g.height);
        std::byte* to = job.output;
        for (Index row = 0; row < job.rows.count; ++row) {
            const Window w = g.window(job.sample_key(row));
            const std::byte* ahead = job.rows.ahead(row, distance);
            for (Index plane = 0; plane < lines_.planes; ++plane) {

                for (Index y = 0; y < g.height; ++y, to += line_bytes, ahead += share) {
                    const std::byte* padding =
                        padding_.data() + (plane * padding_lines_ + (padding_lines_ == 1 ? 0 : y)) * line_bytes;
                    if (distance != 0 && share != 0) prefetch(ahead, share);
                    if (y < w.y_begin || y >= w.y_end || w.x_begin == w.x_end) {
                        std::memcpy(to, padding, line_bytes);
                        continue;
                    }
                    if (w.x_begin > 0) std::memcpy(to, padding, w.x_begin * pixel_bytes);
                    if (w.x_end < g.width)
                        std::memcpy(to + w.x_end * pixel_bytes, padding + w.x_end * pixel_bytes,
                                    (g.width - w.x_end) * pixel_bytes);
                    const Index start = (w.top + y) * g.row_stride +
                                        (w.left + w.direction * w.x_begin) * g.pixel_stride + plane * g.channel_stride;
                    run_line(job.rows[row] + start * from_size_, w.direction * g.pixel_stride, w.x_end - w.x_begin,
                             to + w.x_begin * pixel_bytes,
                             (plane * g.height + y) * lines_.length + w.x_begin * lines_.depth);
                }
            }
        }
    }

private:
    // `first` is the number of the output element at `to`.
    void run_line(const std::byte* from, Index step, Index pixels, std::byte* to, Index first) const {
        const Index depth = lines_.depth, channel_stride = geometry_.channel_stride;
        if (step == depth && (depth == 1 || channel_stride == 1))
            return converter_.run(from, to, pixels * depth, first, from);

        constexpr Index room = 1024;
        alignas(cache_line) std::byte tile[room * 8];
        const Index most = std::max<Index>(1, room / depth);
        for (Index x = 0; x < pixels; x += most) {
            // Only a pixel that is deeper than the tile takes more than one turn here.
            for (Index channel = 0; channel < depth; channel += room) {
                const Index count = std::min(most, pixels - x), channels = std::min(room, depth - channel);
                std::byte* output = to + (x * depth + channel) * to_size_;
                std::byte* packed = converts_ ? tile : output;
                for (Index c = 0; c < channels; ++c)
                    gather_(from + (x * step + (channel + c) * channel_stride) * from_size_, step,
                            packed + c * from_size_, depth, count);
                if (converts_) converter_.run(tile, output, count * channels, first + x * depth + channel, tile);
            }
        }
    }

    Converter converter_;
    Geometry geometry_;
    Lines lines_;
    Index from_size_, to_size_, from_bytes_;
    bool converts_;
    Gather gather_;
    Index padding_lines_;            ///< One, if all lines of a plane have the same padding.
    std::vector<std::byte> padding_; ///< That many lines for each plane.
};

} // namespace tensorloader::detail::cpu
