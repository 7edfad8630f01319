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

    /// `sizes` are the fields' bytes.
    void check(const Schema& schema, std::span<const Index> sizes) const {
        if (parts_.size() != schema.size())
            detail::fail({"push: the sample has ", parts_.size(), " parts, but the schema has ",
                          detail::list_names(schema), ". Give one a field."});
        for (const Part& one : parts_)
            if (one.name().empty() != parts_[0].name().empty())
                detail::fail({"push: only some of the sample's parts have names. Name all or none."});
        for (std::size_t field = 0; field < schema.size(); ++field) {
            const Part& given = part(schema, field);
            if (given.dtype().value_or(schema[field].dtype) != schema[field].dtype ||
                std::ssize(given.bytes()) != sizes[field])
                fail_part(schema[field], given);
        }
    }

    const Part& part(const Schema& schema, std::size_t field) const {
        if (parts_[field].name().empty() || parts_[field].name() == schema[field].name) return parts_[field];
        for (const Part& other : parts_)
            if (other.name() == schema[field].name) return other;
        detail::fail({"push: the sample has \"", parts_[field].name(), "\", and no \"", schema[field].name,
                      "\". The schema has ", detail::list_names(schema), "."});
    }

private:
    [[noreturn]] static void fail_part(const Field& field, const Part& given) {
        if (!given.dtype())
            detail::fail({"push: the field ", detail::describe(field), " takes ", detail::bytes_of(field),
                          " bytes, not ", given.bytes().size(), "."});
        detail::fail({"push: the field ", detail::describe(field), " takes ", field.shape.elements(), " of ",
                      detail::facts(field.dtype).cpp_name, ", not ",
                      std::ssize(given.bytes()) / size_of(*given.dtype()), " of ",
                      detail::facts(*given.dtype()).cpp_name, "."});
    }

    std::span<const Part> parts_;
};

} // namespace tensorloader
