// NNStreamer's description of static tensors, in the text of GStreamer's caps.
#pragma once

#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/text.hpp>

#include <algorithm>
#include <charconv>
#include <map>

namespace tensorloader::detail {

/// In DType's order. There is no bfloat16.
inline constexpr std::string_view caps_types[] = {"uint8",  "int8",  "uint16",  "int16", "uint32",  "int32",
                                                  "uint64", "int64", "float16", "",      "float32", "float64"};

inline constexpr std::size_t max_tensors = 256; ///< NNStreamer's own limit.

inline std::vector<std::string_view> split_at(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
        end = std::min(text.find_first_of(separators, start), text.size());
        pieces.push_back(text.substr(start, end - start));
    }
    return pieces;
}

/// `name, key=(type)value, ...`, with the name under the empty key. A comma in a value is quoted or escaped.
inline std::map<std::string, std::string> caps_entries(std::string_view caps) {
    if (caps.size() > 65536) fail({"the caps have ", caps.size(), " bytes, over the limit of 65,536."});
    std::vector<std::string> items(1);
    bool quoted = false, escaped = false, spaced = false;
    const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
    for (const char c : lower_case(caps)) {
        if (spaced && is_digit(c) && !items.back().empty() && is_digit(items.back().back()))
            items.back() += ' '; // Not one number.
        spaced = c <= ' ';
        if (c == '"' && !escaped) quoted = !quoted;
        if (c == ',' && !quoted && !escaped)
            items.emplace_back();
        else if (c > ' ' && c != '"' && c != '\\' && c != ';')
            items.back() += c;
        escaped = c == '\\' && !escaped;
    }
    std::map<std::string, std::string> entries{{"", items[0]}};
    for (const std::string& item : std::span(items).subspan(1)) {
        if (item.empty()) continue;
        const std::size_t equals = item.find('=');
        if (equals == std::string::npos)
            fail({"the caps have \"", item, "\", which is not key=value. Separate tensors with a full stop."});
        const std::size_t value = item[equals + 1] == '(' ? item.find(')', equals) : equals;
        if (!entries.emplace(item.substr(0, equals), item.substr(value + 1)).second)
            fail({"the caps have ", item.substr(0, equals), " twice."});
    }
    return entries;
}

/// Innermost first. NNStreamer pads the outer end with 1 or 0, which is dropped.
inline Shape caps_shape(std::string_view text) {
    std::vector<Index> extents;
    for (const std::string_view piece : split_at(text, ":")) {
        Index& extent = extents.emplace_back(-1);
        if (std::from_chars(piece.data(), piece.data() + piece.size(), extent).ptr != piece.data() + piece.size() ||
            extent < 0)
            fail({"the dimensions \"", text, "\" are not whole numbers with colons between them."});
    }
    while (extents.size() > 1 && extents.back() == 0) extents.pop_back();
    while (!extents.empty() && extents.back() == 1) extents.pop_back();
    if (std::count(extents.begin(), extents.end(), 0) > 0) fail({"the dimensions \"", text, "\" have no elements."});
    std::reverse(extents.begin(), extents.end());
    return Shape(extents);
}

/// The fields are named tensor0, tensor1 and so on.
inline Schema parse_caps(std::string_view caps) {
    std::map<std::string, std::string> entries = caps_entries(caps);
    const bool single = entries[""] == "other/tensor";
    if (!single && entries[""] != "other/tensors")
        fail({"it holds ", entries[""].empty() ? "no kind of media" : entries[""],
              ", and only other/tensors is supported."});
    if (entries.contains("format") && entries["format"] != "static")
        fail({"its tensors are ", entries["format"], ", and only static ones are supported."});
    const auto list = [&](const std::string& key) {
        if (!entries.contains(key)) fail({"the caps have no ", key, "."});
        return split_at(entries[key], ".,");
    };
    const auto shapes = list(single ? "dimension" : "dimensions"), types = list(single ? "type" : "types");
    const std::string count = join({shapes.size()});
    if (types.size() != shapes.size() || entries.try_emplace("num_tensors", count).first->second != count)
        fail({"the caps have ", count, " dimensions, ", types.size(),
              " types, and num_tensors=", entries["num_tensors"], "."});
    if (shapes.size() > max_tensors) fail({"the caps have ", count, " tensors, over the limit of ", max_tensors, "."});
    Schema schema;
    for (std::size_t i = 0; i < shapes.size(); ++i) {
        const auto* type = std::find(std::begin(caps_types), std::end(caps_types), types[i]);
        if (type == std::end(caps_types) || type->empty()) fail({"the caps have the unknown type \"", types[i], "\"."});
        schema.push_back({join({"tensor", i}), static_cast<DType>(type - caps_types), caps_shape(shapes[i])});
    }
    return schema;
}

inline std::string format_caps(const Schema& schema) {
    if (schema.size() > max_tensors)
        fail({"NNStreamer takes up to ", max_tensors, " tensors, not ", schema.size(), "."});
    std::string dimensions, types;
    for (const Field& field : schema) {
        if (field.dtype == DType::bf16 || field.shape.elements() == 0)
            fail({"NNStreamer has no tensor like ", describe(field), "."});
        // Older releases want four.
        for (int axis = 0; axis < std::max(field.shape.rank(), 4); ++axis)
            dimensions += join({axis > 0        ? ":"
                                : types.empty() ? ""
                                                : ".",
                                axis < field.shape.rank() ? field.shape.end()[-1 - axis] : 1});
        types += join({types.empty() ? "" : ".", caps_types[static_cast<int>(field.dtype)]});
    }
    return join({"other/tensors, format=(string)static, framerate=(fraction)0/1, num_tensors=(int)", schema.size(),
                 ", dimensions=(string)", dimensions, ", types=(string)", types});
}

} // namespace tensorloader::detail
