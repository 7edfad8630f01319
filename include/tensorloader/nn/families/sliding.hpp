// The window that ONNX's attributes describe, for convolution and pooling.
#pragma once

#include <tensorloader/nn/graph.hpp>

namespace tensorloader::nn::detail {

/// One of a list that has `length` numbers, or `least` if there is no list.
inline Index window_number(const AttributeReader& node, const char* name, std::size_t length, std::size_t place,
                           Index least) {
    if (!node.has_attr(name)) return least;
    const std::span<const Index> list = node.attr_ints(name);
    if (list.size() != length) fail({"\"", name, "\" has ", list.size(), " numbers, and needs ", length, "."});
    if (list[place] < least || list[place] > 65536)
        fail({"\"", name, "\" has ", list[place], ", which is not from ", least, " to 65536."});
    return list[place];
}

/// Without `in`, it only checks the attributes.
inline Slide slide_along(const AttributeReader& node, std::size_t axis, std::optional<Index> in, Index kernel) {
    Slide slide{in.value_or(1),
                1,
                kernel,
                window_number(node, "strides", 2, axis, 1),
                window_number(node, "dilations", 2, axis, 1),
                window_number(node, "pads", 4, axis, 0),
                window_number(node, "pads", 4, axis + 2, 0)};
    const Index span = (kernel - 1) * slide.dilation + 1;
    if (span > max_elements / 2) fail({"a window that spans ", span, " is over the limit of 2^30."});
    const std::string_view mode = node.attr_string("auto_pad", "NOTSET");
    const bool same = mode == "SAME_UPPER" || mode == "SAME_LOWER", explicit_pads = mode == "NOTSET" || mode.empty();
    if (!same && !explicit_pads && mode != "VALID")
        fail({"auto_pad is \"", mode, "\". Use NOTSET, SAME_UPPER, SAME_LOWER or VALID."});
    if (!explicit_pads && slide.before + slide.after != 0) fail({"it has both auto_pad and pads. Give one."});
    const bool rounds_up = node.attr_int("ceil_mode", 0) != 0;
    if (!in) return slide;

    if (same) {
        slide.out = divide_up(slide.in, slide.stride);
        const Index padding = std::max<Index>((slide.out - 1) * slide.stride + span - slide.in, 0);
        slide.before = (padding + (mode == "SAME_LOWER" ? 1 : 0)) / 2;
        slide.after = padding - slide.before;
    } else {
        const Index room = slide.before + slide.in + slide.after - span + (rounds_up ? slide.stride - 1 : 0);
        slide.out = room < 0 ? 0 : room / slide.stride + 1;
        // A window may not start after the input.
        if (rounds_up && (slide.out - 1) * slide.stride >= slide.before + slide.in) --slide.out;
    }
    if (slide.in < 1 || slide.out < 1)
        fail({"a window that spans ", span, " does not fit an extent of ", slide.in, " with ",
              slide.before + slide.after, " of padding."});
    return slide;
}

inline Window window_over(const AttributeReader& node, const Shape& x, Index height, Index width) {
    return {slide_along(node, 0, x[2], height), slide_along(node, 1, x[3], width)};
}

inline const SymbolicShape& images(const ShapeInferContext& context) {
    const SymbolicShape& x = context.input_shape(0);
    if (x.size() != 4) refuse({"only 2-D images are supported, as [N, C, H, W]."});
    return x;
}

inline Extent slid_extent(const ShapeInferContext& context, std::size_t axis, const Extent& kernel) {
    const Extent& in = context.input_shape(0)[2 + axis];
    const bool known = in.is_number() && kernel.is_number();
    const Slide slide = slide_along(context, axis, known ? std::optional(in.number()) : std::nullopt,
                                    kernel.is_number() ? kernel.number() : 1);
    return known ? slide.out : Extent::unknown();
}

} // namespace tensorloader::nn::detail
