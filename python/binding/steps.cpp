// The steps that need no library.
#include "common.hpp"

namespace tensorloader::python {
namespace {

using Numbers = std::vector<double>;
using Steps = std::vector<Step>;

void bind_value_steps(nb::module_& module) {
    module.def("cast", cast);
    module.def("scale", scale);
    module.def("normalize",
               [](const Numbers& means, const Numbers& deviations) { return normalize(means, deviations); });
    module.def("reshape", reshape);
    module.def("one_hot", one_hot);
    module.def("smooth_labels", smooth_labels);
    module.def("truncate", [](Index length) { return truncate(length); });
    module.def("pad", [](Index length, double value, Index multiple, bool left, const std::string& mask) {
        return pad({length, value, multiple, left, mask});
    });
}

void bind_geometry_steps(nb::module_& module) {
    nb::class_<RandomResizedCrop>(module, "RandomResizedCrop").def(nb::init<double, double, double, double>());
    module.def("random_crop",
               [](Index height, Index width, Index padding) { return random_crop(height, width, padding); });
    module.def("random_crop_filled", [](Index height, Index width, Index padding, const Numbers& fill) {
        return random_crop(height, width, padding, Fill{fill});
    });
    module.def("random_crop_reflected",
               [](Index height, Index width, Index padding) { return random_crop(height, width, padding, Reflect{}); });
    module.def("center_crop", center_crop);
    module.def("random_flip", random_flip);
    module.def("horizontal_flip", horizontal_flip);
    module.def("vertical_flip", vertical_flip);
    module.def("swap_sides", swap_sides);
    module.def("channels_first", channels_first);
    module.def("channels_last", channels_last);
    module.def("resize", resize);
    module.def("resize_shorter", resize_shorter);
    module.def("random_resized_crop", random_resized_crop);
    module.def("affine", [](Range degrees, Range shift_x, Range shift_y, Range factor, Range shear_x, Range shear_y,
                            Interpolation interpolation, const Numbers& fill) {
        return affine({degrees, shift_x, shift_y, factor, shear_x, shear_y, interpolation, fill});
    });
    module.def("follow", [](const std::string& leader, double fill) { return follow(leader, {fill}); });
}

void bind_colour_steps(nb::module_& module) {
    module.def("adjust_brightness", adjust_brightness);
    module.def("adjust_contrast", adjust_contrast);
    module.def("adjust_saturation", adjust_saturation);
    module.def("adjust_hue", adjust_hue);
    module.def("adjust_sharpness", adjust_sharpness);
    module.def("color_jitter", [](Range brightness, Range contrast, Range saturation, Range hue) {
        return color_jitter({brightness, contrast, saturation, hue});
    });
    module.def("gaussian_blur", gaussian_blur);
    module.def("grayscale", grayscale);
    module.def("posterize", posterize);
    module.def("solarize", solarize);
    module.def("autocontrast", autocontrast);
    module.def("equalize", equalize);
    module.def("cutout", cutout);
    module.def("random_erase", [](double probability, Range area, Range ratio, const Numbers& value) {
        return random_erase({probability, area, ratio, value});
    });
}

} // namespace

void bind_steps(nb::module_& module) {
    const nb::class_<Step> step(module, "Step", "One step on a field, as functions such as scale return it.");
    nb::class_<Transform>(module, "Transform", "The steps for one field, as on and on_copy return them.")
        .def(nb::init<std::string, Steps>(), nb::arg("field"), nb::arg("steps"))
        .def_ro("field", &Transform::field);
    nb::class_<Range>(module, "Range").def(nb::init<double>()).def(nb::init<double, double>());
    module.def("on_copy", [](const std::string& field, const std::string& copy, const Steps& steps) {
        return on_copy(field, copy, steps);
    });
    module.def("maybe", [](double probability, const Steps& steps) { return maybe(probability, steps); });
    module.def("one_of", [](const Steps& steps) { return one_of(steps); });
    module.def("trivial_augment", trivial_augment);
    module.def("rand_augment", rand_augment);
    bind_value_steps(module);
    bind_geometry_steps(module);
    bind_colour_steps(module);
}

} // namespace tensorloader::python
