// What the crops, the flip and the changes of layout share: they edit a plan's coordinate map.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/transform/stage_builder.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorloader::detail {

inline bool is_image(const Field& field) {
    const std::string_view axes = layout_of(field);
    return axes == "HW" || axes == "HWC" || axes == "CHW";
}

/// The field must be an image.
inline ImageSize size_of_image(const Field& field) {
    const Index first = layout_of(field) == "CHW" ? 1 : 0;
    return {field.shape[first], field.shape[first + 1]};
}

inline Index channels_of_image(const Field& field) {
    return field.shape.rank() == 2 ? 1 : field.shape[static_cast<Index>(channel_axis(field))];
}

/// Refuses the step that is being added unless the field is an image.
inline void require_image(StageBuilder& builder) {
    const Field& field = builder.field();
    if (!is_image(field))
        builder.refuse({describe(field), " is not an image. It needs the layout HW, HWC or CHW: reshape it first."});
    if (!builder.layout_is_settled && looks_channels_first(field)) {
        warn({builder.subject(), describe_assumed_layout(field)});
        builder.layout_is_settled = true;
    }
    const ImageSize size = size_of_image(field);
    if (field.shape.elements() == 0 || size.height > max_extent || size.width > max_extent)
        builder.refuse({describe(field), " must have a channel, and from 1 to 2^24 pixels a side."});
}

/// Refuses the step unless the field's type can hold each of the values, of which there is one, or one a channel.
inline void check_pixel_values(const StageBuilder& builder, const std::vector<double>& values) {
    const Field& field = builder.field();
    if (values.size() != 1 && std::ssize(values) != channels_of_image(field))
        builder.refuse({"there are ", values.size(), " values for a pixel, but the image has ",
                        channels_of_image(field), " channels. Give one value, or one for each."});
    for (const double value : values)
        if (!is_finite(value) || !can_hold(field.dtype, value))
            builder.refuse({"the value ", value, " does not fit the field's type, which is ", to_string(field.dtype),
                            " at this step. Give another value, or put a cast first."});
}

/// An image step makes one of these, and then calls one of its members. Each of those leaves the builder's field up to
/// date.
class ImageEdit {
public:
    /// Checks that the field is an image, and begins a stage if the present plan cannot see it as one.
    explicit ImageEdit(StageBuilder& builder) : builder_(builder) {
        require_image(builder);
        const Field& field = builder.field();
        has_channel_axis_ = field.shape.rank() == 3;
        planar_ = layout_of(field) == "CHW";
        height_ = size_of_image(field).height;
        width_ = size_of_image(field).width;
        channels_ = channels_of_image(field);
        if (builder.notes.is_image && !builder.notes.reshaped_image) return;
        if (!plan_can_become_image()) builder.begin_stage();
        become_image();
    }

    ImageSize size() const { return {height_, width_}; }

    /// A plan has one kind of padding, and a reflection is of its whole stored image.
    void add_crop(const Crop& crop) {
        if (!crop.fits(size()))
            builder_.refuse({"the crop of ", crop.size.height, " x ", crop.size.width, " is larger than the image of ",
                             height_, " x ", width_, " (read as ", layout_of(builder_.field()), ") with a padding of ",
                             crop.padding, ". Crop less, or set the field's layout."});
        if (crop.reflects && !crop.can_reflect(size())) builder_.refuse({crop.describe_wide_reflection(size())});
        const Geometry& g = builder_.plan.geometry;
        const bool pads = crop.padding > 0;
        const bool is_cropped = g.height != g.source_height || g.width != g.source_width;
        if (!has_room_to_move() || (pads && builder_.notes.padded) || (pads && crop.reflects && is_cropped))
            begin_stage();
        if (pads && !crop.reflects)
            set_constants(&Coefficients::fill, builder_.mask_fill ? std::vector{*builder_.mask_fill} : crop.fill);
        if (pads) {
            builder_.notes.padded = true;
            builder_.plan.geometry.reflects = crop.reflects;
        }
        move_pixels(crop.of_image(size()), crop.draw_kind());
    }

    void add_flip() {
        if (!has_room_to_move()) begin_stage();
        move_pixels({.flips = true, .height = static_cast<int>(height_), .width = static_cast<int>(width_)},
                    DrawKind::random_flip);
    }

    void add_eraser(std::shared_ptr<const Eraser> eraser, const std::vector<double>& values) {
        if (builder_.plan.eraser) begin_stage();
        set_constants(&Coefficients::erased, values);
        builder_.plan.eraser = std::move(eraser);
    }

    /// Changes the layout to CHW, or to HWC.
    void set_planar(bool planar) {
        builder_.plan.geometry.planar = planar;
        has_channel_axis_ = true;
        update_field();
    }

private:
    void begin_stage() {
        builder_.begin_stage();
        become_image();
    }

    /// An eraser paints at the end of its stage, so no pixel can move after it.
    bool has_room_to_move() const {
        return builder_.plan.geometry.crop_or_flip_count < Geometry::max_crops_and_flips && !builder_.plan.eraser;
    }

    void move_pixels(CropOrFlip added, DrawKind kind) {
        Geometry& g = builder_.plan.geometry;
        added.draw = builder_.draws.next(kind);
        g.crops_and_flips[g.crop_or_flip_count] = added;
        ++g.crop_or_flip_count;
        g.height = added.height;
        g.width = added.width;
        update_field();
    }

    /// Gives the channels a value, as the field's type has it at this step. The later steps of a plan take its values
    /// to be of the type `notes.exact`. That is sure for zero, and otherwise only if the field has that type.
    void set_constants(double Coefficients::*which, const std::vector<double>& values) {
        check_pixel_values(builder_, values);
        const DType type = builder_.field().dtype;
        const bool is_zero = std::all_of(values.begin(), values.end(), [](double value) { return value == 0; });
        const bool is_of_stored_type = builder_.plan.keeps_bits() && builder_.notes.exact == type;
        const bool is_computed_as_f32 = builder_.plan.arithmetic && builder_.notes.exact == type && type == DType::f32;
        if (!is_zero && !is_of_stored_type && !is_computed_as_f32) begin_stage();
        if (values.size() > 1) builder_.spread_over_channels(channels_);
        std::vector<Coefficients>& all = builder_.plan.coefficients;
        for (std::size_t i = 0; i < all.size(); ++i) {
            const double value = values[i % values.size()];
            all[i].*which = visit_dtype(type, [&]<class T>(T) { return static_cast<double>(convert<T>(value)); });
        }
    }

    bool plan_can_become_image() const {
        const Plan& plan = builder_.plan;
        // A plan makes the classes of `one_hot` as the channels of a pixel.
        const bool classes_fit = plan.classes == 0 || (!planar_ && channels_ == plan.classes);
        const bool channels_fit = builder_.can_have_channels(channels_, planar_ ? height_ * width_ : 1);
        return !builder_.notes.reshaped_image && classes_fit && channels_fit;
    }

    /// At a plan's first image step, the field's shape at that point becomes that of the plan's stored image.
    void become_image() {
        const bool has_labels = builder_.plan.classes != 0;
        Geometry& g = builder_.plan.geometry;
        g.planar = planar_;
        g.height = height_;
        g.width = width_;
        g.channels = channels_;
        g.source_height = height_;
        g.source_width = width_;
        g.pixel_stride = planar_ || has_labels ? 1 : channels_;
        g.row_stride = width_ * g.pixel_stride;
        g.channel_stride = planar_ ? height_ * width_ : 1;
        if (has_labels) g.channel_stride = 0; // Every class of a pixel is made from its one stored label.
        builder_.notes.is_image = true;
    }

    void update_field() {
        const Geometry& g = builder_.plan.geometry;
        Field& output = builder_.plan.output;
        builder_.plan.coefficient_stride = g.planar ? g.height * g.width : 1;
        if (g.planar) {
            output.layout = "CHW";
            output.shape = Shape(g.channels, g.height, g.width);
        } else if (has_channel_axis_) {
            output.layout = "HWC";
            output.shape = Shape(g.height, g.width, g.channels);
        } else {
            output.layout = "HW";
            output.shape = Shape(g.height, g.width);
        }
    }

    StageBuilder& builder_;
    // These describe the image that the step is given.
    bool has_channel_axis_;
    bool planar_;
    Index height_;
    Index width_;
    Index channels_;
};

/// Both crops are this step.
class CropStep final : public StepBody {
public:
    CropStep(const char* function, Crop crop)
        : StepBody(function, Takes::fixed_shapes, {.moves_pixels = true, .takes_any_size = true}),
          crop_(std::move(crop)) {}

    void add_to(StageBuilder& builder) const override {
        if (builder.is_unsized)
            builder.open_operation->add_crop(builder, crop_);
        else
            ImageEdit(builder).add_crop(crop_);
    }

private:
    Crop crop_;
};

} // namespace tensorloader::detail
