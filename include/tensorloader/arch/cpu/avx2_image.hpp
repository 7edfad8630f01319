// Runs a plan on images of bytes. One byte shuffle de-interleaves, widens, flips and pads eight elements.
#pragma once

#include <tensorloader/arch/cpu/avx2_lines.hpp>
#include <tensorloader/arch/cpu/image.hpp>

#ifdef TENSORLOADER_AVX2

namespace tensorloader::detail::cpu::avx2 {

/// Each half of an output vector is shuffled out of 16 stored bytes. Those never reach outside their stored row, so the
/// kernel reads no byte that is not the sample's.
class ByteImageKernel final : public Kernel {
public:
    /// Whether any four neighbours in an output line lie within 16 bytes of one stored row.
    static bool takes(const Plan& plan) {
        const Geometry& g = plan.geometry;
        const Lines lines(g);
        if (plan.source.dtype != DType::u8 || !can_store(plan.output.dtype) || !plan.same_at_each_pixel()) return false;
        if (lines.length < 8 || g.row_stride < 16 || g.pixel_stride > 8) return false;
        return lines.depth == 1 ? g.pixel_stride <= 5 : g.channel_stride == 1;
    }

    explicit ByteImageKernel(const Plan& plan)
        : geometry_(plan.geometry), lines_(geometry_), from_bytes_(bytes_of(plan.source)),
          line_bytes_(lines_.length * size_of(plan.output.dtype)), vectors_(divide_up(lines_.length, 8)),
          recipes_(lines_.planes * vectors_),
          make_lines_(visit_store(plan.output.dtype, []<class To>(To) -> MakeLines { return make_lines<To>; })) {
        for (Index i = 0; i < std::ssize(recipes_) * 8; ++i) {
            const Index place =
                std::min(i / 8 % vectors_ * 8, lines_.length - 8); // The last vector overlaps the one before.
            const Index lane = i % 8, channel = i / 8 / vectors_ + (place + lane) % lines_.depth;
            const Coefficients c = effective_coefficients(plan, channel % std::ssize(plan.coefficients));
            Recipe& recipe = recipes_[i / 8];
            recipe.place = place * size_of(plan.output.dtype);
            recipe.pixel[lane] = static_cast<int>((place + lane) / lines_.depth * geometry_.pixel_stride);
            recipe.channel[lane] = static_cast<int>(geometry_.channel_stride == 1 ? channel : 0);
            recipe.a[lane] = static_cast<float>(c.a);
            recipe.b[lane] = static_cast<float>(c.b);
            recipe.fill[lane] = static_cast<float>(c.fill);
        }
    }

    TENSORLOADER_AVX2 void run_rows(const FieldJob& job) const {
        const Geometry& g = geometry_;
        const Index distance = prefetch_distance(from_bytes_),
                    plane_stride = g.channel_stride == 1 ? 0 : g.channel_stride;
        Plane plane{.output = job.output, .lines = g.height, .row_stride = g.row_stride, .line_bytes = line_bytes_};
        if (distance != 0)
            plane.ahead_step = std::min<Index>(16, divide_up(from_bytes_, std::ssize(recipes_) * g.height));

        for (Index row = 0; row < job.rows.count; ++row) {
            const Window w = g.window(job.sample_key(row));
            const Placement placement(w, g);
            plane.stored = job.rows[row];
            plane.ahead = job.rows.ahead(row, distance);
            plane.top = w.top, plane.begin = w.y_begin, plane.end = w.y_end;
            const Recipe* recipes = recipes_.data();
            for (Index p = 0; p < lines_.planes;
                 ++p, plane.stored += plane_stride, plane.output += g.height * line_bytes_) {
                for (Index left = vectors_, count = 0; left > 0; left -= count, recipes += count) {
                    count = std::min(strip, left);
                    make_lines_(placement, recipes, count, plane);
                }
            }
        }
    }

    void run(const FieldJob& job) const override { run_rows(job); }

private:
    Geometry geometry_;
    Lines lines_;
    Index from_bytes_, line_bytes_, vectors_;
    std::vector<Recipe> recipes_; ///< For each plane, one a vector of its lines.
    MakeLines make_lines_;
};

} // namespace tensorloader::detail::cpu::avx2
#endif
