// Integer tensors exist only while a file is read: the nodes that compute a Reshape's target are folded into it.
#pragma once

#include <tensorloader/nn/definition.hpp>
#include <tensorloader/onnx/file_node.hpp>

#include <algorithm>
#include <optional>
#include <string_view>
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
    constexpr std::string_view types[] = {"Cast", "Concat", "Gather", "Identity", "Reshape", "Squeeze", "Unsqueeze"};
    return std::count(std::begin(types), std::end(types), type) > 0;
}

/// The result of a node whose inputs are all integers.
inline Integers fold_integers(const FileNode& node, const std::vector<Integers>& inputs) {
    const Integers& first = inputs[0];
    const bool single = first.values.size() == 1;
    if (node.type == "Identity") return first;
    if (node.type == "Cast" && node.settings().attr_int("to") == element_type::i64) return first;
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
