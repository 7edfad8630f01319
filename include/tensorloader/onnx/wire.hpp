// The tags that onnx.proto gives its fields, and the reading of one field with its wire type checked.
#pragma once

#include <tensorloader/onnx/common.hpp>

#include <protozero/pbf_reader.hpp>

#include <bit>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::onnx::detail {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian.");

// clang-format off
namespace model_field { enum : int { ir_version = 1, producer = 2, graph = 7, opset = 8 }; }
namespace opset_field { enum : int { domain = 1, version = 2 }; }
namespace graph_field { enum : int { node = 1, name = 2, initializer = 5, input = 11, output = 12, sparse = 15 }; }
namespace node_field { enum : int { input = 1, output = 2, name = 3, type = 4, attribute = 5, domain = 7 }; }
namespace attribute_field {
enum : int { name = 1, one_float = 2, one_int = 3, one_string = 4, tensor = 5, floats = 7, ints = 8, strings = 9, kind = 20 };
}
namespace attribute_kind {
enum : int { one_float = 1, one_int = 2, one_string = 3, tensor = 4, floats = 6, ints = 7, strings = 8 };
}
namespace tensor_field {
enum : int { dims = 1, type = 2, segment = 3, floats = 4, int32s = 5, int64s = 7, name = 8, raw = 9, external = 13, location = 14 };
}
namespace entry_field { enum : int { key = 1, value = 2 }; }
namespace value_field { enum : int { name = 1, type = 2 }; }
namespace type_field { enum : int { tensor = 1 }; }
namespace tensor_type_field { enum : int { element = 1, shape = 2 }; }
namespace shape_field { enum : int { dim = 1 }; }
namespace dim_field { enum : int { number = 1, symbol = 2 }; }
namespace element_type { enum : int { f32 = 1, i32 = 6, i64 = 7, boolean = 9 }; }
// clang-format on

/// Protocol buffers' own limit.
inline constexpr std::size_t max_file_bytes = (std::size_t{1} << 31) - 1;
/// The most entries in any list of nodes, tensors, names or attributes.
inline constexpr std::size_t max_entries = 1 << 20;
/// The name by which a file that this library wrote is known.
inline constexpr std::string_view producer = "tensorloader";

inline std::string type_name(Index type) {
    constexpr const char* names[] = {"undefined", "float32", "uint8",     "int8",       "uint16",  "int16",
                                     "int32",     "int64",   "string",    "bool",       "float16", "double",
                                     "uint32",    "uint64",  "complex64", "complex128", "bfloat16"};
    return type >= 0 && type < std::ssize(names) ? names[type] : join({"number ", type});
}

/// Visits a message's fields in order. protozero only asserts that a field has the wire type asked for, so this checks
/// it.
class FieldCursor {
public:
    explicit FieldCursor(std::string_view message) : reader_(message.data(), message.size()) {}

    /// Goes to the next field, whether or not this one was read. False at the end.
    bool next() {
        if (unread_) reader_.skip();
        unread_ = reader_.next();
        return unread_;
    }
    bool is(int field) const { return static_cast<int>(reader_.tag()) == field; }

    Index integer() { return expect(Wire::varint).get_int64(); }
    float real() { return expect(Wire::fixed32).get_float(); }
    std::string_view bytes() {
        const protozero::data_view view = expect(Wire::length_delimited).get_view();
        return {view.data(), view.size()};
    }

    /// A list of numbers may be packed or not.
    void append_to(std::vector<Index>& list) {
        if (reader_.wire_type() != Wire::length_delimited) {
            list.push_back(integer());
            return;
        }
        for (const Index value : expect(Wire::length_delimited).get_packed_int64()) list.push_back(value);
    }
    void append_to(std::vector<float>& list) {
        if (reader_.wire_type() != Wire::length_delimited) {
            list.push_back(real());
            return;
        }
        const auto values = expect(Wire::length_delimited).get_packed_float();
        list.insert(list.end(), values.begin(), values.end());
    }
    template <OneOf<std::string, std::string_view> Text> void append_to(std::vector<Text>& list) {
        if (list.size() == max_entries) fail({"it has a list that is over the limit of ", max_entries, " entries."});
        list.emplace_back(bytes());
    }

private:
    using Wire = protozero::pbf_wire_type;

    protozero::pbf_reader& expect(Wire type) {
        if (reader_.wire_type() != type) throw protozero::unknown_pbf_wire_type_exception();
        unread_ = false;
        return reader_;
    }

    protozero::pbf_reader reader_;
    bool unread_ = false;
};

/// The bytes, text or inner message of a field. If the field is there several times, the last one counts.
inline std::optional<std::string_view> part_of(std::string_view message, int field) {
    std::optional<std::string_view> part;
    for (FieldCursor fields(message); fields.next();)
        if (fields.is(field)) part = fields.bytes();
    return part;
}

inline std::optional<Index> integer_of(std::string_view message, int field) {
    std::optional<Index> number;
    for (FieldCursor fields(message); fields.next();)
        if (fields.is(field)) number = fields.integer();
    return number;
}

/// All the values of a repeated field.
template <class T> std::vector<T> list_of(std::string_view message, int field) {
    std::vector<T> list;
    for (FieldCursor fields(message); fields.next();)
        if (fields.is(field)) fields.append_to(list);
    return list;
}

/// Empty if the field is missing.
inline std::string text_of(std::string_view message, int field) {
    return std::string(part_of(message, field).value_or(""));
}

} // namespace tensorloader::onnx::detail
