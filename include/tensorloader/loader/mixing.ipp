// Defines the entry point of mixing.hpp.
#pragma once

#include <tensorloader/arch/cpu/pair_mixer.hpp>
#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/fixed.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/loader/mixing.hpp>
#include <tensorloader/transform/image_edit.hpp>

namespace tensorloader::detail {

inline fixed::Fixed inverse_of_alpha(const char* kind, double alpha) {
    constexpr double least = 0.001;
    constexpr double most = 1000;
    if (!is_finite(alpha) || (alpha != 0 && (alpha < least || alpha > most)))
        fail({"Mixing: ", kind, " is ", alpha, ". Give an alpha from ", least, " to ", most, ", or 0 for none."});
    return alpha == 0 ? 0 : fixed::over(fixed::one, fixed::from_double(alpha));
}

inline std::size_t mixed_field(const std::vector<Stages>& fields, const char* member, const std::string& name) {
    const Schema schema = output_schema(fields);
    const Index field = find_field(schema, name);
    if (field < 0)
        fail({"Mixing: ", member, " is \"", name, "\", but a batch has the fields ", list_names(schema), "."});
    if (field >= std::ssize(fields) || fields[field].sequence || bytes_of(schema[field]) == 0)
        fail({"Mixing: ", describe(schema[field]),
              " cannot be mixed. It needs elements, and must not be stored with variable lengths."});
    return static_cast<std::size_t>(field);
}

TENSORLOADER_ENTRY std::shared_ptr<const Mixer> make_mixer(const Mixing& mixing, const std::vector<Stages>& fields) {
    const Schema schema = output_schema(fields);
    MixRule rule{.inverse_mixup = inverse_of_alpha("mixup", mixing.mixup),
                 .inverse_cutmix = inverse_of_alpha("cutmix", mixing.cutmix)};
    if (rule.inverse_mixup == 0 && rule.inverse_cutmix == 0) return nullptr;
    const std::size_t image = mixed_field(fields, "image", mixing.image);
    const std::size_t label = mixed_field(fields, "label", mixing.label);
    if (image == label) fail({"Mixing: image and label are both \"", mixing.image, "\". Name two fields."});
    const Field& labels = schema[label];
    if (!is_float(labels.dtype) || labels.shape.elements() < 2 ||
        labels.shape.elements() != labels.shape[labels.shape.rank() - 1])
        fail({"Mixing: ", describe(labels),
              " is not one-hot, which here is one row of floats, with one for each class. Give the field one label a "
              "sample, then one_hot, and no cast to integers."});

    const Field& images = schema[image];
    if (rule.inverse_cutmix != 0) {
        if (!is_image(images))
            fail({"Mixing: cutmix needs an image, and ", describe(images),
                  " is none. Give it the layout HW, HWC or CHW."});
        if (looks_channels_first(images)) warn({"Mixing: ", describe_assumed_layout(images)});
        rule.image = size_of_image(images);
        if (rule.image.height > max_extent || rule.image.width > max_extent)
            fail({"Mixing: ", describe(images), " is over the limit of 2^24 pixels a side."});
        const bool is_planar = layout_of(images) == "CHW";
        rule.planes = is_planar ? channels_of_image(images) : 1;
        rule.pixel_elements = is_planar ? 1 : channels_of_image(images);
    }
    return std::make_shared<const cpu::PairMixer>(rule, schema, image, label);
}

} // namespace tensorloader::detail
