// NNStreamer's description of static tensors, in the text of GStreamer's caps.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/shape.hpp>
#include <tensorloader/core/text.hpp>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::detail {

/// NNStreamer's name for each DType, in that enum's order. It has no bfloat16.
inline constexpr std::string_view caps_types[] = {"uint8",  "int8",  "uint16",  "int16", "uint32",  "int32",
                                                  "uint64", "int64", "float16", "",      "float32", "float64"};

inline constexpr std::size_t max_tensors = 256; ///< NNStreamer's own limit.

/// Returns the pieces between any of the `separators`, with the empty ones.
inline std::vector<std::string_view> split_at(std::string_view text, std::string_view separators) {
    std::vector<std::string_view> pieces;
    std::size_t start = 0;
    while (start <= text.size()) {
        const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
        pieces.push_back(text.substr(start, end - start));
        start = end + 1;
    }
    return pieces;
}

/// Splits the caps at each comma that is neither quoted nor escaped. The items are in small letters, and have no
/// quotes, backslashes, semicolons or spaces.
inline std::vector<std::string> caps_items(std::string_view caps) {
    std::vector<std::string> items(1);
    bool quoted = false;
    bool escaped = false;
    bool after_space = false;
    const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
    for (const char letter : lower_case(caps)) {
        // A space between digits is kept, so that "2 8" is refused and not read as 28.
        if (after_space && is_digit(letter) && !items.back().empty() && is_digit(items.back().back()))
            items.back() += ' ';
        after_space = letter <= ' ';
        if (letter == '"' && !escaped) quoted = !quoted;
        if (letter == ',' && !quoted && !escaped)
            items.emplace_back();
        else if (letter > ' ' && letter != '"' && letter != '\\' && letter != ';')
            items.back() += letter;
        escaped = letter == '\\' && !escaped;
    }
    return items;
}

/// Parses `name, key=(type)value, ...` into a map from keys to values, with the name under the empty key.
inline std::map<std::string, std::string> caps_entries(std::string_view caps) {
    constexpr std::size_t max_caps_bytes = 65536;
    if (caps.size() > max_caps_bytes) fail({"the caps have ", caps.size(), " bytes, over the limit of 65,536."});
    const std::vector<std::string> items = caps_items(caps);
    std::map<std::string, std::string> entries{{"", items[0]}};
    for (const std::string& item : std::span(items).subspan(1)) {
        if (item.empty()) continue;
        const std::size_t equals = item.find('=');
        if (equals == std::string::npos)
            fail({"the caps have \"", item, "\", which is not key=value. Separate tensors with a full stop."});
        const std::size_t before_value = item[equals + 1] == '(' ? item.find(')', equals) : equals;
        const bool is_new = entries.emplace(item.substr(0, equals), item.substr(before_value + 1)).second;
        if (!is_new) fail({"the caps have ", item.substr(0, equals), " twice."});
    }
    return entries;
}

/// Parses dimensions such as "3:32:24:1", which are innermost first. NNStreamer pads the outer end with 1 or 0, which
/// is dropped.
inline Shape caps_shape(std::string_view text) {
    std::vector<Index> extents;
    for (const std::string_view piece : split_at(text, ":")) {
        const char* end = piece.data() + piece.size();
        Index extent = -1;
        const char* parsed_to = std::from_chars(piece.data(), end, extent).ptr;
        if (parsed_to != end || extent < 0)
            fail({"the dimensions \"", text, "\" are not whole numbers with colons between them."});
        extents.push_back(extent);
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
    const auto shapes = list(single ? "dimension" : "dimensions");
    const auto types = list(single ? "type" : "types");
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

/// Writes a shape as `caps_shape` reads it.
inline std::string format_dimensions(const Shape& shape) {
    constexpr int min_rank = 4; // Older releases of NNStreamer want this many.
    std::string text;
    for (int i = 0; i < std::max(shape.rank(), min_rank); ++i) {
        const Index extent = i < shape.rank() ? shape[shape.rank() - 1 - i] : 1;
        text += join({i == 0 ? "" : ":", extent});
    }
    return text;
}

inline std::string format_caps(const Schema& schema) {
    if (schema.size() > max_tensors)
        fail({"NNStreamer takes up to ", max_tensors, " tensors, not ", schema.size(), "."});
    std::string dimensions;
    std::string types;
    for (const Field& field : schema) {
        if (field.dtype == DType::bf16 || field.shape.elements() == 0)
            fail({"NNStreamer has no tensor like ", describe(field), "."});
        const char* separator = types.empty() ? "" : ".";
        dimensions += join({separator, format_dimensions(field.shape)});
        types += join({separator, caps_types[static_cast<int>(field.dtype)]});
    }
    return join({"other/tensors, format=(string)static, framerate=(fraction)0/1, num_tensors=(int)", schema.size(),
                 ", dimensions=(string)", dimensions, ", types=(string)", types});
}

} // namespace tensorloader::detail
