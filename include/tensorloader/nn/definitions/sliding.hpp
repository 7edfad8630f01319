// The window that ONNX's attributes describe, for convolution and pooling.
#pragma once

#include <tensorloader/nn/definition.hpp>

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

namespace tensorloader::nn::detail {

/// The number at `place` in an attribute that must list `length` of them, or `least` if the node has no such list.
inline Index window_setting(const AttributeReader& node, const char* name, std::size_t length, std::size_t place,
                            Index least) {
    constexpr Index most = 65536;
    if (!node.has_attr(name)) return least;
    const std::span<const Index> list = node.attr_ints(name);
    if (list.size() != length) fail({"\"", name, "\" has ", list.size(), " numbers, and needs ", length, "."});
    if (list[place] < least || list[place] > most)
        fail({"\"", name, "\" has ", list[place], ", which is not from ", least, " to 65536."});
    return list[place];
}

/// Sets the padding that gives an output for each stride of the input. An odd one goes before only with `lower`.
inline void pad_to_same(Slide& slide, bool lower) {
    slide.out = divide_up(slide.in, slide.stride);
    const Index padding = std::max<Index>((slide.out - 1) * slide.stride + slide.span() - slide.in, 0);
    slide.before = (padding + (lower ? 1 : 0)) / 2;
    slide.after = padding - slide.before;
}

/// How many places the window has in the padded input. With `rounds_up`, the last may reach past the padding.
inline Index count_places(const Slide& slide, bool rounds_up) {
    const Index room = slide.before + slide.in + slide.after - slide.span() + (rounds_up ? slide.stride - 1 : 0);
    const Index places = room < 0 ? 0 : room / slide.stride + 1;
    const bool last_starts_after_input = (places - 1) * slide.stride >= slide.before + slide.in;
    return rounds_up && last_starts_after_input ? places - 1 : places;
}

/// The window along the rows, for axis 0, or the columns. Without the input's extent `in`, it only checks the
/// attributes.
inline Slide slide_along(const AttributeReader& node, std::size_t axis, std::optional<Index> in, Index kernel) {
    Slide slide{.in = in.value_or(1),
                .kernel = kernel,
                .stride = window_setting(node, "strides", 2, axis, 1),
                .dilation = window_setting(node, "dilations", 2, axis, 1),
                .before = window_setting(node, "pads", 4, axis, 0),
                .after = window_setting(node, "pads", 4, axis + 2, 0)};
    const Index span = slide.span();
    if (span > max_elements / 2) fail({"a window that spans ", span, " is over the limit of 2^30."});
    const std::string_view mode = node.attr_string("auto_pad", "NOTSET");
    const bool same = mode == "SAME_UPPER" || mode == "SAME_LOWER";
    const bool explicit_pads = mode == "NOTSET" || mode.empty();
    if (!same && !explicit_pads && mode != "VALID")
        fail({"auto_pad is \"", mode, "\". Use NOTSET, SAME_UPPER, SAME_LOWER or VALID."});
    if (!explicit_pads && slide.before + slide.after != 0) fail({"it has both auto_pad and pads. Give one."});
    const bool rounds_up = node.attr_int("ceil_mode", 0) != 0;
    if (!in) return slide;

    if (same)
        pad_to_same(slide, mode == "SAME_LOWER");
    else
        slide.out = count_places(slide, rounds_up);
    if (slide.in < 1 || slide.out < 1)
        fail({"a window that spans ", span, " does not fit an extent of ", slide.in, " with ",
              slide.before + slide.after, " of padding."});
    return slide;
}

inline SlidingWindow window_over(const AttributeReader& node, const Shape& x, Index height, Index width) {
    return {slide_along(node, 0, x[2], height), slide_along(node, 1, x[3], width)};
}

/// The shape of the first input, which must be a batch of images.
inline const SymbolicShape& image_shape(const ShapeInferContext& context) {
    const SymbolicShape& x = context.input_shape(0);
    if (x.size() != 4) refuse({"only 2-D images are supported, as [N, C, H, W]."});
    return x;
}

/// The output's extent along one axis of the window.
inline Extent output_extent(const ShapeInferContext& context, std::size_t axis, const Extent& kernel) {
    const Extent& in = context.input_shape(0)[2 + axis];
    const bool known = in.is_number() && kernel.is_number();
    const Slide slide = slide_along(context, axis, known ? std::optional(in.number()) : std::nullopt,
                                    kernel.is_number() ? kernel.number() : 1);
    return known ? slide.out : Extent::unknown();
}

} // namespace tensorloader::nn::detail
