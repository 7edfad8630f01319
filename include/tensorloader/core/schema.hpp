// What one sample is made of.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/shape.hpp>

#include <span>
#include <string>
#include <vector>

namespace tensorloader {

/// One part of a sample.
struct Field {
    std::string name{};
    DType dtype = DType::f32;
    Shape shape{};
    /// One capital letter an axis, such as "HWC" or "CHW". Left empty, image steps read rank 2 as HW and rank 3 as HWC.
    std::string layout{};

    bool operator==(const Field&) const = default;
};

using Schema = std::vector<Field>;

namespace detail {

/// The most bytes in one field of one sample, and in one slot of the ring.
inline constexpr Index max_bytes = Index{1} << 36;

/// What to allocate for memory that must grow to `bytes`, so that each slightly larger batch need not allocate again.
inline Index with_room_to_grow(Index bytes) { return bytes < max_bytes / 2 ? bytes + bytes / 4 : bytes; }

/// The size of one sample. It throws for a variable field.
inline Index bytes_of(const Field& field) { return field.shape.elements() * size_of(field.dtype); }

/// One entry of a variable field, which is what lies at one place along its first axis.
inline Field entry_of(const Field& field) {
    return {field.name, field.dtype, without_first_axis(field.shape),
            field.layout.empty() ? "" : field.layout.substr(1)};
}

inline Index entry_bytes(const Field& field) { return elements_after(field.shape, 0) * size_of(field.dtype); }

/// The field's layout or, if it has none, the one that its rank implies.
inline std::string_view layout_of(const Field& field) {
    if (!field.layout.empty()) return field.layout;
    if (field.shape.rank() == 2) return "HW";
    return field.shape.rank() == 3 ? "HWC" : "";
}

/// The axis along which `normalize` takes one value each, or npos.
inline std::size_t channel_axis(const Field& field) { return field.shape.rank() == 1 ? 0 : layout_of(field).find('C'); }

/// A field as messages show it, such as `"image" u8 [28, 28]`.
TENSORLOADER_COLD inline std::string describe(const Field& field) {
    return join({"\"", field.name, "\" ", to_string(field.dtype), " ", to_string(field.shape),
                 field.layout.empty() ? "" : " ", field.layout});
}

/// For code that needs every sample of a field to have one shape. `caller` is named in the error.
inline void require_fixed(const Field& field, std::string_view caller) {
    if (field.shape.is_variable())
        fail({caller, ": ", describe(field),
              " varies in length, and this needs one shape for all samples. Give it one ",
              "with the step pad({.length = ...}) inside transformed, or with pack_sequences, or leave it out with ",
              "select."});
}

/// Whether a field with no layout, which is read as HWC, has a first axis that looks like channels and a last that does
/// not.
inline bool looks_channels_first(const Field& field) {
    constexpr Index most_channels = 4;
    if (!field.layout.empty() || field.shape.rank() != 3) return false;
    return field.shape[0] <= most_channels && field.shape[2] > most_channels;
}

/// The words of a warning about such a field.
TENSORLOADER_COLD inline std::string describe_assumed_layout(const Field& field) {
    return join({describe(field), " has no layout, so it is read as HWC with ", field.shape[2],
                 " channels. Give it the layout \"CHW\" if its channels come first, or \"HWC\" if this is right."});
}

TENSORLOADER_COLD inline std::string list_names(std::span<const Field> fields) {
    std::string names;
    for (const Field& field : fields) names += join({names.empty() ? "\"" : ", \"", field.name, "\""});
    return names;
}

/// The index of the field of that name, or -1.
inline Index find_field(std::span<const Field> fields, std::string_view name) {
    for (const Field& field : fields)
        if (field.name == name) return &field - fields.data();
    return -1;
}

/// Whether the layout is empty, or has a different capital letter for each axis.
inline bool has_valid_layout(const Field& field) {
    const std::string& layout = field.layout;
    for (const char axis : layout) {
        const bool is_capital = axis >= 'A' && axis <= 'Z';
        const bool is_repeated = layout.find(axis) != layout.rfind(axis);
        if (!is_capital || is_repeated) return false;
    }
    return layout.empty() || std::ssize(layout) == field.shape.rank();
}

inline void check_field(const Field& field) {
    if (field.name.empty()) fail({"a field has no name. Give it one, such as \"x\"."});
    if (field.shape.rank() == Shape::max_rank)
        fail({"the field ", describe(field), " has 8 axes, and a batch adds one. A sample may have at most 7."});
    const Index elements = field.shape.is_variable() ? elements_after(field.shape, 0) : field.shape.elements();
    if (field.shape.is_variable() && elements == 0)
        fail({"the field ", describe(field), " has no elements at any length. Its other axes cannot be 0."});
    if (elements > max_bytes / size_of(field.dtype))
        fail({"the field ", describe(field), " is over the limit of 64 GiB a sample. Check its shape."});
    if (!has_valid_layout(field))
        fail({"the layout of ", describe(field),
              " must have one different capital letter for each axis of a sample, as "
              "\"HWC\" has for rank 3."});
}

inline void check_schema(const Schema& schema) {
    if (schema.empty()) fail({"the schema has no fields. A dataset needs at least one."});
    for (const Field& field : schema) {
        check_field(field);
        if (&schema[find_field(schema, field.name)] != &field)
            fail({"two fields are named \"", field.name, "\". Give each a name of its own."});
    }
}

} // namespace detail

template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out, const Field& field) {
    return out << detail::describe(field);
}

} // namespace tensorloader
