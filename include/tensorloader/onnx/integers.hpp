// Integer tensors exist only while a file is read: the nodes that compute a Reshape's target are folded into it.
#pragma once

#include <tensorloader/nn/definition.hpp>
#include <tensorloader/onnx/file_node.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorloader::onnx::detail {

/// A number of either sign, or an extent that is a symbol.
struct Integer {
    Integer(Index value) : number(value) {}
    Integer(const nn::Extent& extent) : number(extent.is_number() ? extent.number() : 0) {
        if (!extent.is_number()) symbol = extent;
    }

    Index number; ///< 0 if there is a symbol.
    std::optional<nn::Extent> symbol{};
};

/// A scalar or a short list.
struct Integers {
    static constexpr std::size_t longest = 64;

    std::vector<Integer> values{};
    bool is_scalar = false;
};

/// The result of a Shape node, whose input has this shape.
inline Integers shape_as_integers(const FileNode& node, const nn::SymbolicShape& shape) {
    const Index rank = std::ssize(shape);
    const auto place = [&](const char* name, Index fallback) {
        const Index given = node.settings().attr_int(name, fallback);
        return std::clamp<Index>(given < 0 ? given + rank : given, 0, rank);
    };
    const Index start = place("start", 0);
    return {{shape.begin() + start, shape.begin() + std::max(start, place("end", rank))}};
}

/// The number. A symbol is refused.
inline Index plain(const Integer& value) {
    if (value.symbol) refuse({"an index that depends on ", to_string(*value.symbol), " is not supported."});
    return value.number;
}

inline bool is_foldable(std::string_view type) {
    constexpr std::string_view types[] = {"Cast",    "Concat", "Gather",  "Identity",
                                          "Reshape", "Slice",  "Squeeze", "Unsqueeze"};
    return std::count(std::begin(types), std::end(types), type) > 0;
}

/// The one number of a Slice's setting, which is an attribute in older opsets and this input in newer ones.
inline std::optional<Index> slice_setting(const FileNode& node, const std::vector<Integers>& inputs, const char* name,
                                          std::size_t input) {
    std::vector<Integer> list;
    if (node.settings().has_attr(name))
        list.assign(node.settings().attr_ints(name).begin(), node.settings().attr_ints(name).end());
    if (input < inputs.size()) list = inputs[input].values;
    if (list.size() > 1) fail({"\"", name, "\" has ", list.size(), " numbers, but the input has one axis."});
    return list.empty() ? std::nullopt : std::optional(plain(list[0]));
}

/// The result of a Slice of a list. Its ends may count from the back, and may lie outside the list.
inline Integers slice_integers(const FileNode& node, const std::vector<Integers>& inputs) {
    const std::vector<Integer>& list = inputs[0].values;
    const Index size = std::ssize(list);
    const std::optional<Index> start = slice_setting(node, inputs, "starts", 1);
    const std::optional<Index> end = slice_setting(node, inputs, "ends", 2);
    axis_in(slice_setting(node, inputs, "axes", 3).value_or(0), 1); // This throws if it is another axis.
    const Index step = std::clamp(slice_setting(node, inputs, "steps", 4).value_or(1), -size - 1, size + 1);
    if (!start || !end || step == 0) fail({"it needs a start, an end and a step that is not 0."});
    if (size == 0) return {};

    const auto from_front = [&](Index place) { return place < 0 ? place + size : place; };
    const Index highest_place = step > 0 ? size : size - 1;
    const Index first = std::clamp<Index>(from_front(*start), 0, highest_place);
    const Index stop = std::clamp<Index>(from_front(*end), step > 0 ? 0 : -1, highest_place);
    Integers result;
    for (Index at = first; step > 0 ? at < stop : at > stop; at += step) result.values.push_back(list[at]);
    return result;
}

/// Whether a Cast to this type leaves the integers as they are. No extent is too large for int32.
inline bool cast_keeps(const Integers& integers, Index type) {
    const auto fits = [](const Integer& value) { return std::in_range<std::int32_t>(value.number); };
    return type == element_type::i64 ||
           (type == element_type::i32 && std::all_of(integers.values.begin(), integers.values.end(), fits));
}

/// The result of a node whose inputs are all integers. One that is left out is an empty list.
inline Integers fold_integers(const FileNode& node, const std::vector<Integers>& inputs) {
    const Integers& first = inputs[0];
    const bool single = first.values.size() == 1;
    if (node.type == "Identity") return first;
    if (node.type == "Cast" && cast_keeps(first, node.settings().attr_int("to"))) return first;
    if (node.type == "Slice" && !first.is_scalar) return slice_integers(node, inputs);
    if (node.type == "Squeeze" && single) return {.values = first.values, .is_scalar = true};
    if (node.type == "Unsqueeze" && first.is_scalar) return {first.values};
    if (node.type == "Reshape" && inputs.size() == 2 && inputs[1].values.size() == 1) return {first.values};
    if (node.type == "Gather" && inputs.size() == 2 && !first.is_scalar) {
        Integers result{.is_scalar = inputs[1].is_scalar};
        for (const Integer& index : inputs[1].values)
            result.values.push_back(first.values[axis_in(plain(index), first.values.size())]);
        return result;
    }
    if (node.type == "Concat") {
        Integers result;
        for (const Integers& part : inputs)
            result.values.insert(result.values.end(), part.values.begin(), part.values.end());
        if (result.values.size() <= Integers::longest) return result;
    }
    refuse({"on integers, only the steps that build a Reshape's target are supported."});
}

/// A Reshape's target without symbols. A symbol that the input `x` has on the same axis becomes 0, which keeps that
/// extent. One other symbol can become -1, which stands for what is left.
inline std::vector<Index> plain_target(const nn::SymbolicShape& x, const std::vector<Integer>& target) {
    std::vector<Index> result;
    nn::Extent stated = 1;
    std::optional<std::size_t> displaced; // The axis of a symbol that the input does not have there.
    for (std::size_t axis = 0; axis < target.size(); ++axis) {
        const Integer& value = target[axis];
        const bool kept = axis < x.size() && (value.symbol ? *value.symbol == x[axis] : value.number == 0);
        if (value.symbol && !kept) {
            if (displaced) refuse({"a target that moves two symbols is not supported."});
            displaced = axis;
        }
        result.push_back(kept ? 0 : value.number);
        stated = stated * (kept ? x[axis] : value.symbol.value_or(std::max<Index>(value.number, 1)));
    }
    if (!displaced) return result;
    // The symbol needs the -1, so the target's own -1 must become a number.
    const auto open = std::find(result.begin(), result.end(), -1);
    if (open != result.end()) {
        const nn::Extent left = product(x) / stated;
        if (!left.is_number()) refuse({"a target that moves a symbol and leaves another open is not supported."});
        *open = left.number();
    }
    result[*displaced] = -1;
    return result;
}

} // namespace tensorloader::onnx::detail
