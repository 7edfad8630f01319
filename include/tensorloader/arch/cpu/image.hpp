// Runs a plan with crops, flips or a transposition, for any pair of types.
#pragma once

#include <tensorloader/arch/cpu/chain.hpp>
#include <tensorloader/arch/cpu/converter.hpp>
#include <tensorloader/arch/cpu/kernel.hpp>
#include <tensorloader/arch/cpu/output_lines.hpp>
#include <tensorloader/arch/cpu/prefetch.hpp>
#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/transform/geometry.hpp>
#include <tensorloader/transform/plan.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <vector>

namespace tensorloader::detail::cpu {

/// Copies `count` elements that lie `from_stride` elements apart to places that lie `to_stride` elements apart.
using GatherLoop = void (*)(const std::byte* from, Index from_stride, std::byte* to, Index to_stride, Index count);

template <class T>
void gather_loop(const std::byte* from, Index from_stride, std::byte* to, Index to_stride, Index count) {
#pragma GCC unroll 4
    for (Index i = 0; i < count; ++i) store(to, i * to_stride, load<T>(from, i * from_stride));
}

/// Makes an image line by line. Whatever lies outside the sample's window is copied from a ready-made line of padding.
/// The pixels inside it are gathered into the output's order, and then converted.
class ImageKernel final : public Kernel {
public:
    TENSORLOADER_COLD ImageKernel(const Plan& plan, const Chain& chain)
        : converter_(plan, chain), geometry_(plan.geometry), lines_(geometry_), from_size_(size_of(plan.source.dtype)),
          to_size_(size_of(plan.output.dtype)), stored_bytes_(bytes_of(plan.source)),
          line_bytes_(lines_.length * to_size_), pixel_bytes_(lines_.depth * to_size_), converts_(!plan.keeps_bits()),
          gather_(visit_size(from_size_, []<class T>(T) -> GatherLoop { return gather_loop<T>; })),
          padding_lines_(plan.same_at_each_pixel() ? 1 : geometry_.height),
          padding_(lines_.planes * padding_lines_ * line_bytes_) {
        const Index per_plane = padding_lines_ * lines_.length;
        for (Index i = 0; i < lines_.planes * per_plane; ++i) {
            const Index plane = i / per_plane;
            const Index element = plane * geometry_.height * lines_.length + i % per_plane;
            store_constant(plan, plan.coefficients[plan.coefficient_of(element)].fill, padding_.data() + i * to_size_);
        }
    }

    void run(const FieldJob& job) const override {
        // Each line prefetches an equal part of a later sample.
        const Index distance = prefetch_distance(stored_bytes_);
        const Index ahead_stride = stored_bytes_ / (lines_.planes * geometry_.height);
        std::byte* line = job.output;
        for (Index row = 0; row < job.rows.count; ++row) {
            const Window window = geometry_.window(job.sample_key(row));
            const std::byte* stored = job.rows[row];
            const std::byte* ahead = job.rows.ahead(row, distance);
            for (Index plane = 0; plane < lines_.planes; ++plane) {
                for (Index y = 0; y < geometry_.height; ++y) {
                    if (distance != 0 && ahead_stride != 0) prefetch(ahead, ahead_stride);
                    if (geometry_.reflects)
                        make_reflected_line(stored, window, plane, y, line);
                    else
                        make_line(stored, window, plane, y, line);
                    line += line_bytes_;
                    ahead += ahead_stride;
                }
            }
        }
    }

private:
    /// Gathered elements wait for the converter in a tile of this many.
    static constexpr Index tile_elements = 1024;

    /// Writes line `y` of a plane of the sample at `stored`.
    TENSORLOADER_INLINE void make_line(const std::byte* stored, const Window& window, Index plane, Index y,
                                       std::byte* line) const {
        const Index padding_line = plane * padding_lines_ + (padding_lines_ == 1 ? 0 : y);
        const std::byte* padding = padding_.data() + padding_line * line_bytes_;
        if (y < window.y_begin || y >= window.y_end || window.x_begin == window.x_end) {
            std::memcpy(line, padding, line_bytes_);
            return;
        }

        const Index begin = window.x_begin * pixel_bytes_;
        const Index end = window.x_end * pixel_bytes_;
        if (begin > 0) std::memcpy(line, padding, begin);
        if (end < line_bytes_) std::memcpy(line + end, padding + end, line_bytes_ - end);

        const Index stored_y = window.top + y;
        const Index stored_x = window.left + window.direction * window.x_begin;
        const Index first_stored =
            stored_y * geometry_.row_stride + stored_x * geometry_.pixel_stride + plane * geometry_.channel_stride;
        const Index first_output = (plane * geometry_.height + y) * lines_.length + window.x_begin * lines_.depth;
        convert_pixels(stored + first_stored * from_size_, window.direction * geometry_.pixel_stride,
                       window.x_end - window.x_begin, line + begin, first_output);
    }

    /// The pixels before the window, in it and after it are each a run of a stored row. The outer two go backwards.
    void make_reflected_line(const std::byte* stored, const Window& window, Index plane, Index y,
                             std::byte* line) const {
        const Index stored_y = reflected(window.top + y, geometry_.source_height);
        const Index first_of_row = stored_y * geometry_.row_stride + plane * geometry_.channel_stride;
        const Index ends[] = {0, window.x_begin, window.x_end, geometry_.width};
        for (int run = 0; run < 3; ++run) {
            const Index x = ends[run];
            if (x == ends[run + 1]) continue;
            const Index stored_x = reflected(window.left + window.direction * x, geometry_.source_width);
            const Index direction = run == 1 ? window.direction : -window.direction;
            convert_pixels(stored + (first_of_row + stored_x * geometry_.pixel_stride) * from_size_,
                           direction * geometry_.pixel_stride, ends[run + 1] - x, line + x * pixel_bytes_,
                           (plane * geometry_.height + y) * lines_.length + x * lines_.depth);
        }
    }

    /// Converts `pixels` pixels that lie `stride` stored elements apart, which is negative in a flipped sample. `first`
    /// is the index, in its sample, of the output element at `to`.
    void convert_pixels(const std::byte* from, Index stride, Index pixels, std::byte* to, Index first) const {
        const Index depth = lines_.depth;
        const Index channel_stride = geometry_.channel_stride;
        const bool already_in_order = stride == depth && (depth == 1 || channel_stride == 1);
        if (already_in_order) {
            converter_.run(from, to, pixels * depth, first, /*ahead=*/from);
            return;
        }

        alignas(cache_line) std::byte tile[tile_elements * max_element_size];
        const Index pixels_per_tile = std::max<Index>(1, tile_elements / depth);
        for (Index x = 0; x < pixels; x += pixels_per_tile) {
            // This loop runs more than once only if a single pixel has more channels than the tile holds.
            for (Index channel = 0; channel < depth; channel += tile_elements) {
                const Index count = std::min(pixels_per_tile, pixels - x);
                const Index channels = std::min(tile_elements, depth - channel);
                const Index element = x * depth + channel;
                std::byte* output = to + element * to_size_;
                std::byte* gathered = converts_ ? tile : output;
                for (Index i = 0; i < channels; ++i) {
                    const Index source = x * stride + (channel + i) * channel_stride;
                    gather_(from + source * from_size_, stride, gathered + i * from_size_, depth, count);
                }
                if (converts_) converter_.run(tile, output, count * channels, first + element, /*ahead=*/tile);
            }
        }
    }

    Converter converter_;
    Geometry geometry_;
    OutputLines lines_;
    Index from_size_;    ///< The bytes of a stored element.
    Index to_size_;      ///< The bytes of an output element.
    Index stored_bytes_; ///< The size of a stored sample.
    Index line_bytes_;   ///< The size of an output line.
    Index pixel_bytes_;  ///< The size of one pixel in an output line.
    bool converts_;      ///< If it is false, elements are gathered straight into the output.
    GatherLoop gather_;
    Index padding_lines_;            ///< It is 1 if all lines of a plane have the same padding, and else the height.
    std::vector<std::byte> padding_; ///< It holds that many output lines for each plane.
};

} // namespace tensorloader::detail::cpu
