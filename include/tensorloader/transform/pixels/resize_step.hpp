// What the three resizing steps share.
#pragma once

#include <tensorloader/transform/pixels/edit.hpp>
#include <tensorloader/transform/pixels/filter.hpp>
#include <tensorloader/transform/resizing.hpp>

#include <algorithm>
#include <functional>
#include <string>
#include <utility>

namespace tensorloader::detail::pixels {

inline constexpr Index most_resized_side = 16384;

inline void check_resized_side(const char* name, const char* what, Index side) {
    if (side < 1 || side > most_resized_side)
        fail({name, ": the ", what, " is ", side, ". It must be from 1 to ", most_resized_side, "."});
}

/// Says why an image of a byte or more a pixel cannot be given that size, or nothing if it can.
inline std::string resizing_fault(ImageSize image, ImageSize output, Index pixel_bytes) {
    constexpr Index most_pixels = Index{1} << 28;
    const bool shrinks_too_far =
        image.height > output.height * most_shrinking || image.width > output.width * most_shrinking;
    const bool is_too_large = output.height * output.width > most_pixels || image.width * pixel_bytes > INT32_MAX;
    if (!shrinks_too_far && !is_too_large) return "";
    return join({"an image of ", image.height, " x ", image.width, " cannot become ", output.height, " x ",
                 output.width, ". The limits are a factor of ", most_shrinking, ", 2^28 pixels and rows of 2 GiB."});
}

inline Index pixel_bytes_of(const Field& field) { return channels_of_image(field) * size_of(field.dtype); }

inline void add_resizing(const Edit& edit, Resizing resizing) {
    resizing.interpolation = edit.checked(resizing.interpolation);
    if (resizing.crops) resizing.draw = edit.builder.draws.next(DrawKind::random_resized_crop);
    edit.check_size([output = resizing.output, pixel_bytes = pixel_bytes_of(edit.builder.field())](ImageSize image) {
        return resizing_fault(image, output, pixel_bytes);
    });
    if (edit.chain().actions.empty()) edit.chain().first_resizing = resizing;
    edit.add([resizing](Canvas& canvas) {
        canvas.resize(resizing.box(canvas.context.sample, canvas.size()), resizing.output, resizing.interpolation);
    });
    edit.fix_size(resizing.output);
}

/// A resize that follows another gets a stage of its own, so that a device can do both.
inline Step resizing_step(const char* name, std::function<void(const Edit&)> add) {
    return Step(new FunctionStep(name, {.edits_plan = false, .moves_pixels = true},
                                 [add = std::move(add)](StageBuilder& builder) {
                                     if (builder.plan.operation && builder.plan.operation->resizing() != nullptr)
                                         builder.close_operation();
                                     add(Edit(builder));
                                 }));
}

} // namespace tensorloader::detail::pixels
