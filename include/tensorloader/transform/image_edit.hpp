// What the crops, the flip and the changes of layout share: they edit a plan's coordinate map.
#pragma once

#include <tensorloader/core/warning.hpp>
#include <tensorloader/transform/stage_builder.hpp>

#include <string_view>

namespace tensorloader::detail {

/// An image step makes one of these, and then calls one of its members. Each of those leaves the builder's field up to
/// date.
class ImageEdit {
public:
    /// Checks that the field is an image, and begins a stage if the present plan cannot see it as one.
    explicit ImageEdit(StageBuilder& builder) : builder_(builder) {
        const Field& field = builder.field();
        const std::string_view axes = layout_of(field);
        if (axes != "HW" && axes != "HWC" && axes != "CHW")
            builder.refuse(
                {describe(field), " is not an image. It needs the layout HW, HWC or CHW: reshape it first."});
        if (!builder.layout_is_settled && looks_channels_first(field)) {
            warn({builder.subject(), describe_assumed_layout(field)});
            builder.layout_is_settled = true;
        }
        has_channel_axis_ = axes.size() == 3;
        planar_ = axes == "CHW";
        height_ = field.shape[planar_ ? 1 : 0];
        width_ = field.shape[planar_ ? 2 : 1];
        channels_ = has_channel_axis_ ? field.shape[planar_ ? 0 : 2] : 1;
        if (builder.notes.is_image && !builder.notes.reshaped_image) return;
        if (field.shape.elements() == 0 || height_ > max_extent || width_ > max_extent)
            builder.refuse({describe(field), " must have a channel, and from 1 to 2^24 pixels a side."});
        if (!plan_can_become_image()) builder.begin_stage();
        become_image();
    }

    Index height() const { return height_; }
    Index width() const { return width_; }

    /// Throws unless a crop of this size fits in the image with its padding.
    void check_crop(Index height, Index width, Index padding) const {
        if (height <= height_ + 2 * padding && width <= width_ + 2 * padding) return;
        builder_.refuse({"the crop of ", height, " x ", width, " is larger than the image of ", height_, " x ", width_,
                         " (read as ", layout_of(builder_.field()), ") with a padding of ", padding,
                         ". Crop less, or set the field's layout."});
    }

    /// A plan has room for only so many crops and flips, and for one value of padding in each channel.
    void add(CropOrFlip added, DrawKind kind) {
        const bool pads = added.top < 0;
        const bool is_full = builder_.plan.geometry.crop_or_flip_count == Geometry::max_crops_and_flips;
        if (is_full || (pads && builder_.notes.padded)) {
            builder_.begin_stage();
            become_image();
        }
        Geometry& g = builder_.plan.geometry;
        added.draw = builder_.next_draw(kind);
        g.crops_and_flips[g.crop_or_flip_count] = added;
        ++g.crop_or_flip_count;
        g.height = added.height;
        g.width = added.width;
        if (pads) {
            builder_.notes.padded = true;
            for (Coefficients& c : builder_.plan.coefficients) c.fill = 0;
        }
        update_field();
    }

    /// Changes the layout to CHW, or to HWC.
    void set_planar(bool planar) {
        builder_.plan.geometry.planar = planar;
        has_channel_axis_ = true;
        update_field();
    }

private:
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

/// Checks the arguments of the function `name`, which makes a crop.
inline void check_crop_size(const char* name, Index height, Index width) {
    if (height < 1 || width < 1 || height > max_extent || width > max_extent)
        fail({name, ": the crop is ", height, " x ", width, ". Each side must be from 1 to 2^24."});
}

} // namespace tensorloader::detail
