// What one pass does to one field: a coordinate map and, per channel, a multiply-add and a fill value.
#pragma once

#include <tensorloader/core/schema.hpp>
#include <tensorloader/transform/geometry.hpp>
#include <tensorloader/transform/operation.hpp>

#include <memory>
#include <vector>

namespace tensorloader::detail {

/// A value x becomes x * a + b. Each member is rounded to the plan's precision before use.
struct Coefficients {
    double a = 1;
    double b = 0;
    double fill = 0;   ///< The value of crop padding.
    double erased = 0; ///< The value of the box that the plan's eraser paints.
};

struct Plan {
    Field source{}; ///< As it is stored, or as the stage before this one gives it.
    Field output{};
    Geometry geometry{};
    Index classes = 0;       ///< If not 0, channel c of a pixel is 1 where the stored label is c, and 0 elsewhere.
    bool arithmetic = false; ///< Whether values go through fma(x, a, b), or are converted directly.
    std::vector<Coefficients> coefficients{Coefficients{}};
    Index coefficient_stride = 1; ///< Consecutive output elements that share their coefficients.
    /// If there is one, it paints over each sample that the formula has made. All pixels then have the same
    /// coefficients.
    std::shared_ptr<const Eraser> eraser{};
    /// If there is one, it makes the output in place of the formula.
    std::shared_ptr<const Operation> operation{};

    /// The plan that copies a field.
    static Plan copying(const Field& field) {
        Plan plan{.source = field, .output = field};
        plan.geometry.source_width = field.shape.elements();
        plan.geometry.width = field.shape.elements();
        return plan;
    }

    Index coefficient_of(Index output_element) const {
        return output_element / coefficient_stride % std::ssize(coefficients);
    }

    /// The coefficients of a channel, for code that always multiplies and adds. A plan with no arithmetic gets a pair
    /// that changes no value. Its `b` is a negative zero, because adding a positive one would turn -0 into +0.
    Coefficients effective_coefficients(Index channel) const {
        if (arithmetic) return coefficients[channel];
        return {.a = 1, .b = -0.0, .fill = coefficients[channel].fill};
    }

    /// Whether all pixels have the same coefficients. They differ if `normalize` takes the columns of a flattened
    /// image.
    bool same_at_each_pixel() const {
        const Geometry& g = geometry;
        return coefficients.size() == 1 ||
               (std::ssize(coefficients) == g.channels && coefficient_stride == (g.planar ? g.height * g.width : 1));
    }

    /// Whether the arithmetic is done in f64, not f32.
    bool wide() const { return output.dtype == DType::f64 || facts(source.dtype).digits > facts(DType::f32).digits; }

    /// Whether any output element comes from another place than its own.
    bool rearranges() const {
        const Geometry& g = geometry;
        const bool layout_matters = g.channels > 1 && g.height * g.width > 1;
        const bool is_stored_planar = g.channel_stride > 1;
        return g.crop_or_flip_count > 0 || (layout_matters && g.planar != is_stored_planar);
    }

    /// Whether a value keeps its bits, even those of a NaN.
    bool keeps_bits() const { return !arithmetic && classes == 0 && source.dtype == output.dtype; }

    bool is_copy() const { return keeps_bits() && !rearranges() && !eraser && !operation; }

    Plan without_eraser() const {
        Plan formula = *this;
        formula.eraser = nullptr;
        return formula;
    }
};

} // namespace tensorloader::detail
