// Checks a field's steps and folds them into one plan that means what they would if applied in order.
#pragma once

#include <tensorloader/transform/plan.hpp>
#include <tensorloader/transform/steps.hpp>

#include <algorithm>
#include <cmath>

namespace tensorloader::detail {

class Folder {
public:
    TENSORLOADER_SETUP explicit Folder(const Field& field) : plan_{field, field}, exact_(field.dtype) {
        plan_.geometry.source_width = plan_.geometry.width = field.shape.elements();
    }

    TENSORLOADER_SETUP void add(const StepData& step) {
        step_ = step.name;
        switch (step.kind) {
        case StepKind::cast: cast(step.dtype); break;
        case StepKind::scale: scale(step.factor); break;
        case StepKind::normalize: normalize(step.means, step.deviations); break;
        case StepKind::reshape: reshape(step.shape, step.layout); break;
        case StepKind::one_hot: one_hot(step.classes); break;
        default: image_step(step);
        }
        check_field(plan_.output);
    }

    TENSORLOADER_SETUP Plan finish() {
        const double most = plan_.wide() ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
        step_ = "scale or normalize";
        for (const Coefficients& c : plan_.coefficients)
            if (!(std::fabs(c.a) <= most && std::fabs(c.b) <= most && std::fabs(c.fill) <= most))
                refuse({"the steps come to x * ", c.a, " + ", c.b,
                        ", which overflows. Check the factors and deviations."});
        return std::move(plan_);
    }

private:
    [[noreturn]] TENSORLOADER_SETUP void refuse(std::initializer_list<Piece> reason) const {
        fail({"on(\"", plan_.source.name, "\", ...): ", step_, ": ", join(reason)});
    }

    TENSORLOADER_SETUP void require_exact() const {
        if (!is_lossless(exact_, plan_.output.dtype))
            refuse({"it follows a lossy cast from ", to_string(exact_), " to ", to_string(plan_.output.dtype),
                    ", and a field is rounded only once. Remove that cast, or make it the last one."});
    }

    TENSORLOADER_SETUP void cast(DType dtype) {
        if (dtype != plan_.output.dtype) require_exact();
        plan_.output.dtype = dtype;
    }

    TENSORLOADER_SETUP void become_float() {
        require_exact();
        if (plan_.output.dtype != DType::f64) plan_.output.dtype = DType::f32;
    }

    TENSORLOADER_SETUP void begin_arithmetic() {
        become_float();
        exact_ = plan_.output.dtype;
        plan_.arithmetic = true;
    }

    TENSORLOADER_SETUP void scale(double factor) {
        begin_arithmetic();
        for (Coefficients& c : plan_.coefficients) c = {c.a * factor, c.b * factor, c.fill * factor};
    }

    TENSORLOADER_SETUP void normalize(const std::vector<double>& means, const std::vector<double>& deviations) {
        begin_arithmetic();
        const Index count = std::max(std::ssize(means), std::ssize(deviations));
        if (count > 1) spread_over_channels(count);
        for (std::size_t i = 0; i < plan_.coefficients.size(); ++i) {
            const double mean = means[i % means.size()], deviation = deviations[i % deviations.size()];
            Coefficients& c = plan_.coefficients[i];
            c = {c.a / deviation, (c.b - mean) / deviation, (c.fill - mean) / deviation};
        }
    }

    TENSORLOADER_SETUP void spread_over_channels(Index count) {
        const Shape& shape = plan_.output.shape;
        const std::size_t axis = shape.rank() == 1 ? 0 : layout().find('C');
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

    TENSORLOADER_SETUP void require_same_channels(Index count, Index stride) const {
        const Index known = std::ssize(plan_.coefficients);
        if (known > 1 && (known != count || plan_.coefficient_stride != stride))
            refuse(
                {"a reshape has changed the channels that an earlier step treats one by one. Reshape first or last."});
    }

    TENSORLOADER_SETUP void reshape(const Shape& shape, const std::string& new_layout) {
        if (shape.elements() != plan_.output.shape.elements())
            refuse({to_string(shape), " has ", shape.elements(), " elements, but ", describe(plan_.output), " has ",
                    plan_.output.shape.elements(), ". Give one sample's shape, without the batch."});
        plan_.output.shape = shape;
        plan_.output.layout = new_layout;
        reshaped_image_ = is_image_;
    }

    TENSORLOADER_SETUP void one_hot(Index classes) {
        Geometry& g = plan_.geometry;
        if (plan_.arithmetic || plan_.classes != 0)
            refuse({"it must see the stored labels. Put it before any arithmetic."});
        if (g.channels != 1) refuse({"it can follow image steps only on one channel, but there are ", g.channels, "."});
        become_float();
        exact_ = DType::u8;
        plan_.classes = g.channels = classes;
        g.channel_stride = 0;
        g.planar = false;
        Field& field = plan_.output;
        field.shape = with_last_axis(field.shape, classes);
        const bool can_name = !field.layout.empty() && field.layout.find('C') == std::string::npos;
        field.layout = can_name ? field.layout + "C" : "";
        if (padded_) { // The padding is the label 0.
            plan_.coefficients.resize(classes);
            plan_.coefficients[0].fill = 1;
        }
    }

    std::string_view layout() const {
        const Field& field = plan_.output;
        if (!field.layout.empty()) return field.layout;
        return field.shape.rank() == 2 ? "HW" : field.shape.rank() == 3 ? "HWC" : "";
    }

    TENSORLOADER_SETUP void image_step(const StepData& step) {
        const std::string_view axes = layout();
        if (reshaped_image_) refuse({"a reshape stands between image steps. Put it before them all, or after."});
        if (axes != "HW" && axes != "HWC" && axes != "CHW")
            refuse({describe(plan_.output), " is not an image. It needs the layout HW, HWC or CHW: reshape it first."});
        bool has_channels = axes.size() == 3;
        if (!is_image_) begin_image(has_channels, axes == "CHW");

        Geometry& g = plan_.geometry;
        if (step.kind == StepKind::channels_first || step.kind == StepKind::channels_last) {
            g.planar = step.kind == StepKind::channels_first;
            has_channels = true;
        } else {
            add_move(step);
        }
        plan_.coefficient_stride = g.planar ? g.height * g.width : 1;
        plan_.output.layout = g.planar ? "CHW" : has_channels ? "HWC" : "HW";
        plan_.output.shape = g.planar       ? Shape(g.channels, g.height, g.width)
                             : has_channels ? Shape(g.height, g.width, g.channels)
                                            : Shape(g.height, g.width);
    }

    TENSORLOADER_SETUP void begin_image(bool has_channels, bool planar) {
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
            refuse({"a reshape has moved the classes of one_hot from the last axis. Reshape before one_hot."});
        g.pixel_stride = planar || labels ? 1 : g.channels;
        g.row_stride = g.width * g.pixel_stride;
        g.channel_stride = labels ? 0 : planar ? g.height * g.width : 1;
        is_image_ = true;
    }

    TENSORLOADER_SETUP void add_move(const StepData& step) {
        Geometry& g = plan_.geometry;
        if (g.move_count == Geometry::max_moves) refuse({"a field takes at most ", g.move_count, " crops and flips."});
        Move move{.flips = step.kind == StepKind::random_flip, .draw = static_cast<std::uint32_t>(step.kind) << 16};
        for (int i = 0; i < g.move_count; ++i) move.draw += g.moves[i].draw >> 16 == move.draw >> 16 ? 1 : 0;
        if (!move.flips) place_crop(step, move);
        move.height = static_cast<int>(g.height);
        move.width = static_cast<int>(g.width);
        g.moves[g.move_count++] = move;
    }

    TENSORLOADER_SETUP void place_crop(const StepData& step, Move& move) {
        Geometry& g = plan_.geometry;
        const auto spare_rows = static_cast<int>(g.height + 2 * step.padding - step.height);
        const auto spare_columns = static_cast<int>(g.width + 2 * step.padding - step.width);
        if (spare_rows < 0 || spare_columns < 0)
            refuse({"the crop of ", step.height, " x ", step.width, " is larger than the image of ", g.height, " x ",
                    g.width, " (read as ", layout(), ") with a padding of ", step.padding,
                    ". Crop less, or set the field's layout."});
        if (step.kind == StepKind::center_crop) {
            move.top = spare_rows / 2, move.left = spare_columns / 2;
        } else {
            move.top = move.left = -static_cast<int>(step.padding);
            move.tops = spare_rows + 1, move.lefts = spare_columns + 1;
        }
        g.height = step.height, g.width = step.width;
        if (step.padding == 0) return;
        if (padded_) refuse({"only one crop of a field may have padding."});
        padded_ = true;
        for (Coefficients& c : plan_.coefficients) c.fill = 0;
    }

    Plan plan_;
    DType exact_; ///< A type that holds every value so far, before any rounding by a cast.
    const char* step_ = "";
    bool is_image_ = false, reshaped_image_ = false, padded_ = false;
};

/// One plan a field, in the schema's order. Several transforms of one field are joined in the order given.
TENSORLOADER_SETUP inline std::vector<Plan> fold(const Schema& schema, const std::vector<Transform>& transforms) {
    for (const Transform& transform : transforms)
        if (find_field(schema, transform.field) < 0)
            fail({"on(\"", transform.field, "\", ...): there is no such field. The dataset has ", list_names(schema),
                  "."});
    std::vector<Plan> plans;
    for (const Field& field : schema) {
        Folder folder(field);
        for (const Transform& transform : transforms)
            if (transform.field == field.name)
                for (const Step& step : transform.steps) folder.add(detail_step(step));
        plans.push_back(folder.finish());
    }
    return plans;
}

} // namespace tensorloader::detail
