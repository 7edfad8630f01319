// The byte image kernel: runs a plan with crops, flips or a transposition on images of bytes, with AVX2.
//
// It makes each output line in vectors of eight elements. For a vector, it loads two pieces of 16 bytes from a row of
// stored pixels, and one byte shuffle puts the right byte into each lane. That shuffle separates the channels, crops,
// flips and widens all at once. A multiply-add then scales the values, and gives the lanes of padding their fill value.
//
// The speed comes from working each thing out as seldom as possible:
//
//   Recipe     once a plan, for each vector of a line      which pixel and channel each lane is, and its coefficients
//   Placement  once a sample                               the horizontal crop and the flip that the sample drew
//   Pick       once a sample, from a Recipe and Placement  the shuffle, where to load from, and which lanes are padding
//   Plane      once a plane of a sample                    the addresses and the vertical crop
//
// For example, take an RGB image that becomes three planes. The Recipe for the first vector of the red plane says
// "pixels 0 to 7". If the sample's crop starts at pixel 2, those are the bytes 6, 9, ..., 27 of a stored row. So the
// Pick loads from the offsets 6 and 18, and takes the bytes 0, 3, 6 and 9 of each piece. The same Pick then makes that
// vector in every line. The green Plane starts one stored byte later, and changes only the Pick's coefficients.
//
// avx2_pick.hpp has the first three types, and avx2_lines.hpp has Plane and the loops.
#pragma once

#include <tensorloader/arch/cpu/avx2_lanes.hpp>
#include <tensorloader/arch/cpu/avx2_lines.hpp>
#include <tensorloader/arch/cpu/avx2_pick.hpp>
#include <tensorloader/arch/cpu/chain.hpp>
#include <tensorloader/arch/cpu/kernel.hpp>
#include <tensorloader/arch/cpu/output_lines.hpp>
#include <tensorloader/arch/cpu/prefetch.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/transform/geometry.hpp>
#include <tensorloader/transform/plan.hpp>

#ifdef TENSORLOADER_AVX2

#include <algorithm>
#include <iterator>
#include <vector>

namespace tensorloader::detail::cpu::avx2 {

/// No load reaches outside its row of stored pixels, so the kernel reads no byte that is not the sample's.
class ByteImageKernel final : public Kernel {
public:
    /// Whether this kernel takes the plan. Above all, the four lanes of each half of a vector must come from within
    /// `shuffle_reach` bytes of one row of stored pixels.
    static bool can_run(const Plan& plan) {
        const Geometry& geometry = plan.geometry;
        const OutputLines lines(geometry);
        if (plan.source.dtype != DType::u8 || !can_store(plan.output.dtype) || !plan.same_at_each_pixel()) return false;
        if (lines.length < lane_count || last_start(geometry) < 0) return false;
        if (lines.depth == 1) return geometry.pixel_stride <= widest_separated_pixel;
        return geometry.channel_stride == 1 && geometry.pixel_stride <= widest_interleaved_pixel;
    }

    TENSORLOADER_COLD explicit ByteImageKernel(const Plan& plan)
        : geometry_(plan.geometry), lines_(geometry_), stored_bytes_(bytes_of(plan.source)),
          line_bytes_(lines_.length * size_of(plan.output.dtype)), plane_bytes_(geometry_.height * line_bytes_),
          vectors_per_line_(divide_up(lines_.length, lane_count)), recipes_(lines_.planes * vectors_per_line_),
          strips_(plan.output.dtype, lines_.length) {
        for (Index plane = 0; plane < lines_.planes; ++plane)
            for (Index vector = 0; vector < vectors_per_line_; ++vector)
                recipes_[plane * vectors_per_line_ + vector] = make_recipe(plan, plane, vector);
    }

    void run(const FieldJob& job) const override { run_with_avx2(job); }

private:
    /// Where a line has one element a pixel, four lanes span three pixels and one byte.
    static constexpr Index widest_separated_pixel = (shuffle_reach - 1) / 3;
    /// Where a line has all channels, four lanes of a flipped sample may span two whole pixels.
    static constexpr Index widest_interleaved_pixel = shuffle_reach / 2;
    /// At most two stored bytes are prefetched for each element made. A crop that keeps less than half of its sample
    /// would mostly fetch bytes that it never reads.
    static constexpr Index longest_ahead_stride = 2 * lane_count;

    Recipe make_recipe(const Plan& plan, Index plane, Index vector) const {
        // The last vector of a line may overlap the one before it.
        const Index first = std::min(vector * lane_count, lines_.length - lane_count);
        Recipe recipe{};
        recipe.output_offset = first * size_of(plan.output.dtype);
        for (Index lane = 0; lane < lane_count; ++lane) {
            const Index x = (first + lane) / lines_.depth;
            const Index channel = plane + (first + lane) % lines_.depth;
            const Coefficients coefficients = plan.effective_coefficients(channel % std::ssize(plan.coefficients));
            recipe.pixel[lane] = static_cast<int>(x * geometry_.pixel_stride);
            recipe.channel[lane] = static_cast<int>(channel - plane);
            recipe.a[lane] = static_cast<float>(coefficients.a);
            recipe.b[lane] = static_cast<float>(coefficients.b);
            recipe.fill[lane] = static_cast<float>(coefficients.fill);
        }
        return recipe;
    }

    /// How far into a stored row a load may start. If the planes are separated out of whole pixels, each is read like
    /// the first from an address one byte further on, so the loads of the first must leave room for that.
    static Index last_start(const Geometry& geometry) {
        const bool separates = geometry.planar && geometry.channel_stride == 1;
        return geometry.row_stride - shuffle_reach - (separates ? geometry.channels - 1 : 0);
    }

    TENSORLOADER_AVX2 void run_with_avx2(const FieldJob& job) const {
        const Index distance = prefetch_distance(stored_bytes_);
        Plane plane{.lines = geometry_.height,
                    .row_stride = geometry_.row_stride,
                    .line_bytes = line_bytes_,
                    .reflected_rows = geometry_.reflects ? geometry_.source_height : 0};
        // The prefetching of a later sample is spread evenly over the making of this one.
        const Index vectors_per_sample = std::ssize(recipes_) * geometry_.height;
        if (distance != 0)
            plane.ahead_stride = std::min(longest_ahead_stride, divide_up(stored_bytes_, vectors_per_sample));
        const Index prefetched_bytes = std::min(stored_bytes_, plane.ahead_stride * vectors_per_sample);

        // Drawing a window is a long chain of multiplications. Those of several samples overlap, and are ready in time.
        constexpr Index drawn_at_once = 16;
        Window windows[drawn_at_once];
        for (Index row = 0; row < job.rows.count; ++row) {
            if (row % drawn_at_once == 0)
                for (Index i = 0; i < std::min(drawn_at_once, job.rows.count - row); ++i)
                    windows[i] = geometry_.window(job.sample_key(row + i));
            const Window& window = windows[row % drawn_at_once];
            const Placement placement(window, geometry_, last_start(geometry_));
            const std::byte* later_sample = job.rows.ahead(row, distance);
            plane.ahead = later_sample;
            plane.top = window.top;
            plane.begin = window.y_begin;
            plane.end = window.y_end;
            make_planes(placement, job.rows[row], job.output + row * lines_.planes * plane_bytes_, plane);
            // Columns prefetch only as many bytes as they make elements, which may be fewer than the sample has.
            const Index not_fetched = later_sample + prefetched_bytes - plane.ahead;
            if (not_fetched > 0) prefetch(plane.ahead, not_fetched);
        }
    }

    /// Makes one sample. `plane` has all but its addresses.
    TENSORLOADER_AVX2 TENSORLOADER_INLINE void make_planes(const Placement& placement, const std::byte* stored,
                                                           std::byte* output, Plane& plane) const {
        Pick picks[strip_vectors];
        for (Index first = 0; first < vectors_per_line_; first += strip_vectors) {
            const Index count = std::min(strip_vectors, vectors_per_line_ - first);
            for (Index i = 0; i < count; ++i) placement.aim(picks[i], recipes_[first + i]);
            for (Index i = 0; i < lines_.planes; ++i) {
                plane.stored = stored + i * geometry_.channel_stride;
                plane.output = output + i * plane_bytes_;
                strips_.make(picks, &recipes_[i * vectors_per_line_ + first], count, plane);
            }
        }
    }

    Geometry geometry_;
    OutputLines lines_;
    Index stored_bytes_; ///< The size of a stored sample.
    Index line_bytes_;   ///< The size of an output line.
    Index plane_bytes_;  ///< The size of an output plane.
    Index vectors_per_line_;
    std::vector<Recipe> recipes_; ///< Each plane has `vectors_per_line_` of them.
    StripMaker strips_;
};

} // namespace tensorloader::detail::cpu::avx2
#endif
