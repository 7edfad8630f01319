// What the colour and geometry steps share: they add an action to a chain.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/transform/image_edit.hpp>
#include <tensorloader/transform/pixels/chain.hpp>
#include <tensorloader/transform/pixels/moves.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::detail::pixels {

/// The chain that a builder is adding to.
class OpenChain final : public OpenOperation {
public:
    /// Begins the stage of `chain`, and returns its OpenChain.
    static OpenChain& begin(StageBuilder& builder, const std::shared_ptr<Chain>& chain) {
        const auto open = std::make_shared<OpenChain>();
        open->chain = chain;
        builder.begin_operation(chain, open);
        return *open;
    }

    /// Returns the builder's, which it begins if there is none.
    static OpenChain& of(StageBuilder& builder) {
        if (builder.open_operation) return static_cast<OpenChain&>(*builder.open_operation);
        return begin(builder, std::make_shared<Chain>(builder.field()));
    }

    void after_closing(StageBuilder& builder) const override {
        if (was_planar) ImageEdit(builder).set_planar(true);
    }

    // Without `inline` here, every program would compile these three.
    inline void add_crop(StageBuilder& builder, const Crop& crop) override;
    inline void add_flip(StageBuilder& builder) override;
    inline void add_cast(StageBuilder& builder, DType to) override;

    std::shared_ptr<Chain> chain;
    bool was_planar = false; ///< Whether the field is CHW, which the stages around the chain convert from and to.
};

/// A step makes one of these, checks what it needs, and adds its action.
class Edit {
public:
    /// Checks that the field is an image, and gives it the layout that a canvas has.
    explicit Edit(StageBuilder& stage_builder) : builder(stage_builder) {
        require_image(builder);
        const bool is_planar = layout_of(builder.field()) == "CHW";
        if (is_planar) {
            builder.close_operation();
            ImageEdit(builder).set_planar(false);
        }
        open_ = &OpenChain::of(builder);
        if (is_planar) open_->was_planar = true;
    }

    Chain& chain() const { return *open_->chain; }
    void add(Action action) const { chain().actions.push_back(std::move(action)); }

    void require_bytes() const {
        if (builder.field().dtype != DType::u8)
            builder.refuse({"the field is ", to_string(builder.field().dtype),
                            " at this step, which takes u8. Put it before scale, normalize and cast."});
    }

    void require_colours() const {
        require_bytes();
        const Index channels = channels_of_image(builder.field());
        if (channels != 1 && channels != most_colours)
            builder.refuse({"the image has ", channels,
                            " channels, and this step takes grey or RGB. If that is not "
                            "its number of channels, set the field's layout."});
    }

    /// Returns the interpolation to use for the field, which is the nearest for a mask.
    Interpolation checked(Interpolation asked) const {
        if (builder.mask_fill) return Interpolation::nearest;
        const DType type = builder.field().dtype;
        if (type != DType::u8 && !is_float(type) && asked != Interpolation::nearest)
            builder.refuse({"the field is ", to_string(type),
                            " at this step, and only u8 can be interpolated. For a "
                            "mask, use follow or Interpolation::nearest."});
        if (is_float(type)) require_bytes();
        return asked;
    }

    /// Returns the bytes of the pixel that has these values or, in a mask, its own fill.
    std::vector<std::uint8_t> fill_pixel(std::vector<double> values) const {
        if (builder.mask_fill) values = {*builder.mask_fill};
        check_pixel_values(builder, values);
        const Field& field = builder.field();
        std::vector<std::uint8_t> pixel(channels_of_image(field) * size_of(field.dtype));
        visit_dtype(field.dtype, [&]<class T>(T) {
            for (Index channel = 0; channel < channels_of_image(field); ++channel)
                store(reinterpret_cast<std::byte*>(pixel.data()), channel, convert<T>(values[channel % values.size()]));
        });
        return pixel;
    }

    /// `fault` says what is wrong with an image of that size, or nothing. A fault is an error now if the size is known,
    /// and otherwise rejects the sample.
    void check_size(std::function<std::string(ImageSize)> fault) const {
        if (!builder.is_unsized) {
            const std::string found = fault(size_of_image(builder.field()));
            if (!found.empty()) builder.refuse({found});
            return;
        }
        add([subject = builder.subject(), fault = std::move(fault)](Canvas& canvas) {
            const std::string found = fault(canvas.size());
            if (!found.empty()) reject_sample({subject, found});
        });
    }

    /// Says that all images have this size after the step.
    void fix_size(ImageSize size) const {
        Field& field = builder.plan.output;
        field.shape =
            field.shape.rank() == 2 ? Shape(size.height, size.width) : Shape(size.height, size.width, field.shape[2]);
        field.layout = field.shape.rank() == 2 ? "HW" : "HWC";
        builder.is_unsized = false;
    }

    StageBuilder& builder;

private:
    OpenChain* open_;
};

inline void OpenChain::add_crop(StageBuilder& builder, const Crop& crop) {
    const Edit edit(builder);
    edit.check_size([crop](ImageSize image) -> std::string {
        if (crop.reflects && !crop.can_reflect(image)) return crop.describe_wide_reflection(image);
        if (crop.fits(image)) return "";
        return join({"the crop of ", crop.size.height, " x ", crop.size.width, " is larger than the image of ",
                     image.height, " x ", image.width, " with a padding of ", crop.padding,
                     ". Put resize_shorter first, or pad more"});
    });
    const bool is_filled = crop.padding > 0 && !crop.reflects;
    const std::vector<std::uint8_t> fill = is_filled ? edit.fill_pixel(crop.fill) : std::vector<std::uint8_t>();
    edit.add([crop, fill, draw = builder.draws.next(crop.draw_kind())](Canvas& canvas) {
        CropOrFlip places = crop.of_image(canvas.size());
        places.draw = draw;
        const Key sample = canvas.context.sample;
        crop_with_padding(canvas, {places.drawn_top(sample), places.drawn_left(sample), places.height, places.width},
                          fill);
    });
    edit.fix_size(crop.size);
}

inline void OpenChain::add_flip(StageBuilder& builder) {
    const CropOrFlip flip{.flips = true, .draw = builder.draws.next(DrawKind::random_flip)};
    chain->actions.emplace_back([flip](Canvas& canvas) {
        if (flip.drawn_flip(canvas.context.sample)) flip_horizontally(canvas);
    });
}

/// The values come from a decoder, so a double holds them.
inline void OpenChain::add_cast(StageBuilder& builder, DType to) {
    chain->actions.emplace_back([from = builder.field().dtype, to](Canvas& canvas) {
        const Image image = canvas.packed_pixels();
        const Index channels = image.pixel_bytes / size_of(from);
        const auto* values = reinterpret_cast<const std::byte*>(image.data);
        auto* output = reinterpret_cast<std::byte*>(canvas.replace(image.size(), channels * size_of(to)));
        visit_dtype(to, [&]<class T>(T) {
            for (Index i = 0; i < image.height * image.width * channels; ++i)
                store(output, i, convert<T>(read_number(values, from, i)));
        });
    });
}

/// A step that is a function of the builder.
class FunctionStep final : public StepBody {
public:
    FunctionStep(const char* function, StepRole part, std::function<void(StageBuilder&)> add)
        : StepBody(function, Takes::fixed_shapes, part), add_(std::move(add)) {}

    void add_to(StageBuilder& builder) const override { add_(builder); }

private:
    std::function<void(StageBuilder&)> add_;
};

/// Makes a step that moves pixels.
inline Step geometry_step(const char* name, std::function<void(const Edit&)> add) {
    return Step(new FunctionStep(name, {.edits_plan = false, .moves_pixels = true},
                                 [add = std::move(add)](StageBuilder& builder) { add(Edit(builder)); }));
}

/// Makes a step that changes only values.
inline Step value_step(const char* name, std::function<void(const Edit&)> add) {
    return Step(new FunctionStep(name, {.edits_plan = false},
                                 [add = std::move(add)](StageBuilder& builder) { add(Edit(builder)); }));
}

} // namespace tensorloader::detail::pixels
