// One sample, as a producer hands it over.
#pragma once

#include <tensorloader/dataset/array.hpp>

namespace tensorloader {

/// One field's values: a number, which is copied, or a view of a contiguous range or of raw bytes, whose type is taken
/// on trust.
class Part {
public:
    template <Element T> Part(const T& value) : dtype_(dtype_of<T>), is_number_(true) {
        std::memcpy(number_, &value, sizeof value);
    }
    template <detail::ElementRange Values>
    Part(const Values& values)
        : bytes_(std::as_bytes(std::span(values))), dtype_(dtype_of<std::ranges::range_value_t<Values>>) {}
    Part(std::span<const std::byte> bytes) : bytes_(bytes) {}
    Part(std::span<std::byte> bytes) : bytes_(bytes) {}
    /// For the field of that name, whatever its place in the sample.
    Part(std::string_view name, const Part& values) : Part(values) { name_ = name; }
    /// {0, 1} is not two values: the 0 would be a null name. Use std::array{0, 1}.
    template <std::integral T> Part(T, const Part&) = delete;

    std::span<const std::byte> bytes() const {
        return is_number_ ? std::span<const std::byte>(number_, size_of(*dtype_)) : bytes_;
    }
    std::optional<DType> dtype() const { return dtype_; }
    std::string_view name() const { return name_; }

private:
    std::span<const std::byte> bytes_;
    std::optional<DType> dtype_;
    std::string_view name_;
    std::byte number_[8] = {};
    bool is_number_ = false;
};

/// A part for each field, in the schema's order or by name. It is a view, for the length of a call.
class PushedSample {
public:
    PushedSample(std::initializer_list<Part> parts) : parts_(parts) {}
    PushedSample(std::span<const Part> parts) : parts_(parts) {}
    PushedSample(const std::vector<Part>& parts) : parts_(parts) {}

    std::span<const Part> parts() const { return parts_; }

private:
    std::span<const Part> parts_;
};

namespace detail {

/// The sample's part for this field of the schema. The sample has as many parts as there are fields.
inline const Part& part_for(const PushedSample& sample, const Schema& schema, std::size_t field) {
    const Part& in_place = sample.parts()[field];
    const std::string& name = schema[field].name;
    if (in_place.name().empty() || in_place.name() == name) return in_place;
    for (const Part& other : sample.parts())
        if (other.name() == name) return other;
    fail({"push: the sample has \"", in_place.name(), "\", and no \"", name, "\". The schema has ", list_names(schema),
          "."});
}

[[noreturn]] TENSORLOADER_COLD inline void fail_part(const Field& field, const Part& given) {
    const Index bytes = std::ssize(given.bytes());
    if (field.shape.is_variable())
        fail({"push: the field ", describe(field), " takes up to 2^31 - 1 whole entries of ", entry_bytes(field),
              " bytes of ", facts(field.dtype).cpp_name, ", not ", bytes, " bytes",
              given.dtype() ? join({" of ", facts(*given.dtype()).cpp_name}) : "", "."});
    if (!given.dtype())
        fail({"push: the field ", describe(field), " takes ", bytes_of(field), " bytes, not ", bytes, "."});
    fail({"push: the field ", describe(field), " takes ", field.shape.elements(), " of ", facts(field.dtype).cpp_name,
          ", not ", bytes / size_of(*given.dtype()), " of ", facts(*given.dtype()).cpp_name, "."});
}

/// Throws unless the sample fits the schema. `field_bytes` has the size of each field, worked out in advance.
inline void check_sample(const PushedSample& sample, const Schema& schema, std::span<const Index> field_bytes) {
    const std::span<const Part> parts = sample.parts();
    if (parts.size() != schema.size())
        fail({"push: the sample has ", parts.size(), " parts, but the schema has ", list_names(schema),
              ". Give one a field."});
    for (const Part& part : parts)
        if (part.name().empty() != parts[0].name().empty())
            fail({"push: only some of the sample's parts have names. Name all or none."});
    for (std::size_t field = 0; field < schema.size(); ++field) {
        const Part& given = part_for(sample, schema, field);
        const bool type_fits = !given.dtype() || *given.dtype() == schema[field].dtype;
        const Index bytes = std::ssize(given.bytes());
        const bool size_fits = schema[field].shape.is_variable()
                                   ? bytes % field_bytes[field] == 0 && bytes / field_bytes[field] <= max_entries
                                   : bytes == field_bytes[field];
        if (!type_fits || !size_fits) fail_part(schema[field], given);
    }
}

} // namespace detail
} // namespace tensorloader
