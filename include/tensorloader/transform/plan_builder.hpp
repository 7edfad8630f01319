// Checks a field's steps and folds them into one plan that means what they would if applied in order.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/transform/plan.hpp>
#include <tensorloader/transform/step_data.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace tensorloader::detail {

/// It starts from the plan that copies the field, and each step changes that plan or is refused.
class PlanBuilder {
public:
    explicit PlanBuilder(const Field& field) : plan_{field, field}, exact_(field.dtype) {
        plan_.geometry.source_width = field.shape.elements();
        plan_.geometry.width = field.shape.elements();
    }

    void add(const StepData& step) {
        step_name_ = step.name;
        switch (step.kind) {
        case StepKind::cast: cast(step); break;
        case StepKind::scale: scale(step); break;
        case StepKind::normalize: normalize(step); break;
        case StepKind::reshape: reshape(step); break;
        case StepKind::one_hot: one_hot(step); break;
        case StepKind::random_crop: crop(step, random_crop_draw); break;
        case StepKind::center_crop: crop(step, no_draw); break;
        case StepKind::random_flip: random_flip(); break;
        case StepKind::channels_first: set_planar(true); break;
        case StepKind::channels_last: set_planar(false); break;
        }
        check_field(plan_.output);
    }

    Plan finish() {
        const double most = plan_.wide() ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
        step_name_ = "scale or normalize";
        for (const Coefficients& c : plan_.coefficients) {
            const bool underflows = (plan_.wide() ? c.a : static_cast<float>(c.a)) == 0;
            const bool are_finite = is_finite(c.a) && is_finite(c.b) && is_finite(c.fill);
            const bool is_in_range =
                are_finite && std::fabs(c.a) <= most && std::fabs(c.b) <= most && std::fabs(c.fill) <= most;
            if (underflows || !is_in_range)
                refuse({"the steps come to x * ", c.a, " + ", c.b,
                        ", which overflows or underflows. Check the factors and deviations."});
        }
        return std::move(plan_);
    }

private:
    void cast(const StepData& step) {
        if (step.dtype != plan_.output.dtype) require_exact();
        plan_.output.dtype = step.dtype;
    }

    void scale(const StepData& step) {
        const double factor = step.factor;
        begin_arithmetic();
        for (Coefficients& c : plan_.coefficients) c = {c.a * factor, c.b * factor, c.fill * factor};
    }

    void normalize(const StepData& step) {
        const std::vector<double>& means = step.means;
        const std::vector<double>& deviations = step.deviations;
        begin_arithmetic();
        const Index count = std::max(std::ssize(means), std::ssize(deviations));
        if (count > 1) spread_over_channels(count);
        for (std::size_t i = 0; i < plan_.coefficients.size(); ++i) {
            const double mean = means[i % means.size()];
            const double deviation = deviations[i % deviations.size()];
            Coefficients& c = plan_.coefficients[i];
            c = {c.a / deviation, (c.b - mean) / deviation, (c.fill - mean) / deviation};
        }
    }

    void reshape(const StepData& step) {
        const Shape& shape = step.shape;
        if (shape.elements() != plan_.output.shape.elements())
            refuse({to_string(shape), " has ", shape.elements(), " elements, but ", describe(plan_.output), " has ",
                    plan_.output.shape.elements(), ". Give one sample's shape, without the batch."});
        plan_.output.shape = shape;
        plan_.output.layout = step.layout;
        reshaped_image_ = is_image_;
    }

    void one_hot(const StepData& step) {
        const Index classes = step.classes;
        Geometry& g = plan_.geometry;
        if (plan_.arithmetic || plan_.classes != 0)
            refuse({"it must see the stored labels. Put it before any arithmetic."});
        if (g.channels != 1) refuse({"it can follow image steps only on one channel, but there are ", g.channels, "."});
        become_float();
        exact_ = DType::u8;
        plan_.classes = classes;
        g.channels = classes;
        g.channel_stride = 0;
        g.planar = false;
        plan_.coefficient_stride = 1;
        Field& field = plan_.output;
        field.shape = with_last_axis(field.shape, classes);
        const bool can_name = !field.layout.empty() && field.layout.find('C') == std::string::npos;
        field.layout = can_name ? field.layout + "C" : "";
        if (padded_) { // The padding is the label 0.
            plan_.coefficients.resize(classes);
            plan_.coefficients[0].fill = 1;
        }
    }

    void random_flip() {
        const bool has_channels = enter_image();
        add_crop_or_flip({.flips = true}, random_flip_draw);
        leave_image(has_channels);
    }

    [[noreturn]] void refuse(std::initializer_list<Piece> reason) const {
        fail({"on(\"", plan_.source.name, "\", ...): ", step_name_, ": ", join(reason)});
    }

    /// A plan rounds once, at its end, so it cannot hold a step that works on values that a cast has rounded.
    void require_exact() const {
        if (!is_lossless(exact_, plan_.output.dtype))
            refuse({"it follows a lossy cast from ", to_string(exact_), " to ", to_string(plan_.output.dtype),
                    ", and a field is rounded only once. Remove that cast, or make it the last one."});
    }

    void become_float() {
        require_exact();
        if (plan_.output.dtype != DType::f64) plan_.output.dtype = DType::f32;
    }

    void begin_arithmetic() {
        become_float();
        exact_ = plan_.output.dtype;
        plan_.arithmetic = true;
    }

    /// Gives each of `count` channels coefficients of its own.
    void spread_over_channels(Index count) {
        const Shape& shape = plan_.output.shape;
        const std::size_t axis = channel_axis(plan_.output);
        if (axis == std::string::npos)
            refuse({"there are ", count, " values, but ", describe(plan_.output),
                    " has no channel axis. Give one value, or a layout with a C."});
        if (shape.begin()[axis] != count)
            refuse({"there are ", count, " values, but ", describe(plan_.output), " has ", shape.begin()[axis],
                    shape.rank() == 1 ? " columns" : " channels", ". Give one value, or one for each."});
        const Index stride = std::max<Index>(1, elements_after(shape, axis));
        require_same_channels(count, stride);
        plan_.coefficients.resize(count, plan_.coefficients[0]);
        plan_.coefficient_stride = stride;
    }

    void require_same_channels(Index count, Index stride) const {
        const Index known = std::ssize(plan_.coefficients);
        if (known > 1 && (known != count || plan_.coefficient_stride != stride))
            refuse(
                {"a reshape has changed the channels that an earlier step treats one by one. Reshape first or last."});
    }

    std::string_view layout() const { return layout_of(plan_.output); }

    void set_planar(bool planar) {
        enter_image();
        plan_.geometry.planar = planar;
        leave_image(true);
    }

    /// Every image step starts with this, which checks that the field is an image. It returns whether the image has a
    /// channel axis.
    bool enter_image() {
        const std::string_view axes = layout();
        if (reshaped_image_) refuse({"a reshape stands between image steps. Put it before them all, or after."});
        if (axes != "HW" && axes != "HWC" && axes != "CHW")
            refuse({describe(plan_.output), " is not an image. It needs the layout HW, HWC or CHW: reshape it first."});
        if (plan_.classes == 0 && looks_channels_first(plan_.output))
            warn({"on(\"", plan_.source.name, "\", ...): ", step_name_, ": ", describe_assumed_layout(plan_.output)});
        if (!is_image_) begin_image(axes.size() == 3, axes == "CHW");
        return axes.size() == 3;
    }

    /// Every image step ends with this, which brings the output field up to date with the geometry.
    void leave_image(bool has_channels) {
        const Geometry& g = plan_.geometry;
        Field& output = plan_.output;
        plan_.coefficient_stride = g.planar ? g.height * g.width : 1;
        if (g.planar) {
            output.layout = "CHW";
            output.shape = Shape(g.channels, g.height, g.width);
        } else if (has_channels) {
            output.layout = "HWC";
            output.shape = Shape(g.height, g.width, g.channels);
        } else {
            output.layout = "HW";
            output.shape = Shape(g.height, g.width);
        }
    }

    /// At the first image step, the field's shape at that point becomes the stored image's.
    void begin_image(bool has_channels, bool planar) {
        const Shape& shape = plan_.output.shape;
        Geometry& g = plan_.geometry;
        g.planar = planar;
        g.height = shape[planar ? 1 : 0];
        g.width = shape[planar ? 2 : 1];
        g.channels = has_channels ? shape[planar ? 0 : 2] : 1;
        g.source_height = g.height;
        g.source_width = g.width;
        if (shape.elements() == 0 || g.height > max_extent || g.width > max_extent)
            refuse({describe(plan_.output), " must have a channel, and from 1 to 2^24 pixels a side."});
        require_same_channels(g.channels, planar ? g.height * g.width : 1);
        const bool labels = plan_.classes != 0;
        if (labels && (planar || g.channels != plan_.classes))
            refuse({describe(plan_.output),
                    " is not an image with the classes of one_hot as its last axis. Shape the labels as HW first."});
        g.pixel_stride = planar || labels ? 1 : g.channels;
        g.row_stride = g.width * g.pixel_stride;
        g.channel_stride = planar ? g.height * g.width : 1;
        if (labels) g.channel_stride = 0; // Every class of a pixel is made from its one stored label.
        is_image_ = true;
    }

    /// Its draws are keyed by its kind and by how many of that kind came before it, so no other step can shift them.
    void add_crop_or_flip(CropOrFlip added, std::uint32_t kind) {
        constexpr int kind_shift = 16;
        Geometry& g = plan_.geometry;
        if (g.crop_or_flip_count == Geometry::max_crops_and_flips)
            refuse({"a field takes at most ", g.crop_or_flip_count, " crops and flips."});
        added.draw = kind << kind_shift;
        for (int i = 0; i < g.crop_or_flip_count; ++i)
            if (g.crops_and_flips[i].draw >> kind_shift == kind) ++added.draw;
        added.height = static_cast<int>(g.height);
        added.width = static_cast<int>(g.width);
        g.crops_and_flips[g.crop_or_flip_count] = added;
        ++g.crop_or_flip_count;
    }

    void crop(const StepData& step, std::uint32_t kind) {
        const bool has_channels = enter_image();
        Geometry& g = plan_.geometry;
        const auto spare_rows = static_cast<int>(g.height + 2 * step.padding - step.height);
        const auto spare_columns = static_cast<int>(g.width + 2 * step.padding - step.width);
        if (spare_rows < 0 || spare_columns < 0)
            refuse({"the crop of ", step.height, " x ", step.width, " is larger than the image of ", g.height, " x ",
                    g.width, " (read as ", layout(), ") with a padding of ", step.padding,
                    ". Crop less, or set the field's layout."});
        const auto padding = static_cast<int>(step.padding);
        const CropOrFlip in_the_middle{.top = spare_rows / 2, .left = spare_columns / 2};
        const CropOrFlip anywhere{
            .top = -padding, .left = -padding, .top_choices = spare_rows + 1, .left_choices = spare_columns + 1};
        g.height = step.height;
        g.width = step.width;
        add_crop_or_flip(kind == no_draw ? in_the_middle : anywhere, kind);
        leave_image(has_channels);
        if (step.padding == 0) return;
        if (padded_) refuse({"only one crop of a field may have padding."});
        padded_ = true;
        for (Coefficients& c : plan_.coefficients) c.fill = 0;
    }

    /// The kinds of step that key random draws. Users' seeds depend on these values.
    static constexpr std::uint32_t no_draw = 0;
    static constexpr std::uint32_t random_crop_draw = 1;
    static constexpr std::uint32_t random_flip_draw = 2;

    Plan plan_;
    DType exact_;                 ///< A type that holds every value so far, before any rounding by a cast.
    const char* step_name_ = "";  ///< Of the step that is being added.
    bool is_image_ = false;       ///< Whether there has been an image step.
    bool reshaped_image_ = false; ///< Whether a reshape has followed one.
    bool padded_ = false;         ///< Whether there has been a crop with padding.
};

} // namespace tensorloader::detail
