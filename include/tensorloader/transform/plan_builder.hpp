// Checks a field's steps and folds them into one plan that means what they would if applied in order.
#pragma once

#include <tensorloader/transform/plan.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace tensorloader::detail {

class PlanBuilder;

/// The most pixels along a side of an image, its padding or a crop, and the most classes of `one_hot`.
inline constexpr Index max_extent = Index{1} << 24;

/// A step's arguments, and the member of PlanBuilder that takes them.
struct StepData {
    const char* name;
    void (PlanBuilder::*fold)(const StepData&);
    DType dtype = DType::f32;
    double factor = 1;
    Index height = 0, width = 0, padding = 0, classes = 0;
    Shape shape{};
    std::string layout{};
    std::vector<double> means{}, deviations{};
};

class PlanBuilder {
public:
    explicit PlanBuilder(const Field& field) : plan_{field, field}, exact_(field.dtype) {
        plan_.geometry.source_width = plan_.geometry.width = field.shape.elements();
    }

    void add(const StepData& step) {
        step_ = step.name;
        (this->*step.fold)(step);
        check_field(plan_.output);
    }

    Plan finish() {
        const double most = plan_.wide() ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
        step_ = "scale or normalize";
        for (const Coefficients& c : plan_.coefficients)
            if ((plan_.wide() ? c.a : static_cast<float>(c.a)) == 0 ||
                !(std::fabs(c.a) <= most && std::fabs(c.b) <= most && std::fabs(c.fill) <= most))
                refuse({"the steps come to x * ", c.a, " + ", c.b,
                        ", which overflows or underflows. Check the factors and deviations."});
        return std::move(plan_);
    }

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
        const std::vector<double>&means = step.means, &deviations = step.deviations;
        begin_arithmetic();
        const Index count = std::max(std::ssize(means), std::ssize(deviations));
        if (count > 1) spread_over_channels(count);
        for (std::size_t i = 0; i < plan_.coefficients.size(); ++i) {
            const double mean = means[i % means.size()], deviation = deviations[i % deviations.size()];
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
        plan_.classes = g.channels = classes;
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

    void random_crop(const StepData& step) { crop(step, random_crop_draw); }

    void center_crop(const StepData& step) { crop(step, no_draw); }

    void random_flip(const StepData& /*step*/) {
        const bool has_channels = enter_image();
        add_move({.flips = true}, random_flip_draw);
        leave_image(has_channels);
    }

    void channels_first(const StepData& /*step*/) { transpose(true); }

    void channels_last(const StepData& /*step*/) { transpose(false); }

private:
    [[noreturn]] void refuse(std::initializer_list<Piece> reason) const {
        fail({"on(\"", plan_.source.name, "\", ...): ", step_, ": ", join(reason)});
    }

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

    void spread_over_channels(Index count) {
        const Shape& shape = plan_.output.shape;
        const std::size_t axis = channel_axis(plan_.output);
        if (axis == std::string::npos)
            refuse({"there are ", count, " values, but ", describe(plan_.output),
                    " has no channel axis. Give one value, or a layout with a C."});
        if (shape.begin()[axis] != count)
            refuse({"there are ", count, " values, but ", describe(plan_.output), " has ", shape.begin()[axis],
                    shape.rank() == 1 ? " columns" : " channels", ". Give one value, or one for each."});
        const Index stride = std::max<Index>(1, Shape(std::span(shape.begin() + axis + 1, shape.end())).elements());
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

    void transpose(bool planar) {
        enter_image();
        plan_.geometry.planar = planar;
        leave_image(true);
    }

    /// Returns whether the image has a channel axis.
    bool enter_image() {
        const std::string_view axes = layout();
        if (reshaped_image_) refuse({"a reshape stands between image steps. Put it before them all, or after."});
        if (axes != "HW" && axes != "HWC" && axes != "CHW")
            refuse({describe(plan_.output), " is not an image. It needs the layout HW, HWC or CHW: reshape it first."});
        if (!is_image_) begin_image(axes.size() == 3, axes == "CHW");
        return axes.size() == 3;
    }

    void leave_image(bool has_channels) {
        const Geometry& g = plan_.geometry;
        plan_.coefficient_stride = g.planar ? g.height * g.width : 1;
        plan_.output.layout = g.planar ? "CHW" : has_channels ? "HWC" : "HW";
        plan_.output.shape = g.planar       ? Shape(g.channels, g.height, g.width)
                             : has_channels ? Shape(g.height, g.width, g.channels)
                                            : Shape(g.height, g.width);
    }

    void begin_image(bool has_channels, bool planar) {
        const Shape& shape = plan_.output.shape;
        Geometry& g = plan_.geometry;
        g.planar = planar;
        g.source_height = g.height = shape[planar ? 1 : 0];
        g.source_width = g.width = shape[planar ? 2 : 1];
        g.channels = has_channels ? shape[planar ? 0 : 2] : 1;
        if (shape.elements() == 0 || g.height > max_extent || g.width > max_extent)
            refuse({describe(plan_.output), " must have a channel, and from 1 to 2^24 pixels a side."});
        require_same_channels(g.channels, planar ? g.height * g.width : 1);
        const bool labels = plan_.classes != 0;
        if (labels && (planar || g.channels != plan_.classes))
            refuse({describe(plan_.output),
                    " is not an image with the classes of one_hot as its last axis. Shape the labels as HW first."});
        g.pixel_stride = planar || labels ? 1 : g.channels;
        g.row_stride = g.width * g.pixel_stride;
        g.channel_stride = labels ? 0 : planar ? g.height * g.width : 1;
        is_image_ = true;
    }

    void add_move(CropOrFlip move, std::uint32_t kind) {
        Geometry& g = plan_.geometry;
        if (g.crop_or_flip_count == Geometry::max_crops_and_flips)
            refuse({"a field takes at most ", g.crop_or_flip_count, " crops and flips."});
        move.draw = kind << 16;
        for (int i = 0; i < g.crop_or_flip_count; ++i) move.draw += g.crops_and_flips[i].draw >> 16 == kind ? 1 : 0;
        move.height = static_cast<int>(g.height);
        move.width = static_cast<int>(g.width);
        g.crops_and_flips[g.crop_or_flip_count++] = move;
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
        CropOrFlip move;
        if (kind == no_draw) {
            move.top = spare_rows / 2, move.left = spare_columns / 2;
        } else {
            move.top = move.left = -static_cast<int>(step.padding);
            move.tops = spare_rows + 1, move.lefts = spare_columns + 1;
        }
        g.height = step.height, g.width = step.width;
        add_move(move, kind);
        leave_image(has_channels);
        if (step.padding == 0) return;
        if (padded_) refuse({"only one crop of a field may have padding."});
        padded_ = true;
        for (Coefficients& c : plan_.coefficients) c.fill = 0;
    }

    /// The kinds of step that key random draws. Users' seeds depend on these values.
    static constexpr std::uint32_t no_draw = 0, random_crop_draw = 1, random_flip_draw = 2;

    Plan plan_;
    DType exact_; ///< A type that holds every value so far, before any rounding by a cast.
    const char* step_ = "";
    bool is_image_ = false, reshaped_image_ = false, padded_ = false;
};

} // namespace tensorloader::detail
