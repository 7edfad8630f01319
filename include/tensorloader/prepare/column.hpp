// One field of every sample, as a vector.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/loader/field_pass.hpp>

#include <cstring>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader {

/// The field's elements, sample after sample, from one pass that reads no other field. `T` must hold every value of the
/// field's type.
template <Element T, Dataset Data> std::vector<T> column(Data data, const std::string& field) try {
    const detail::FieldPass pass(std::move(data), field, "column", detail::VariableField::as_entries);
    const DType stored = pass.field().dtype;
    if (!detail::is_lossless(stored, dtype_of<T>))
        detail::fail({"column<", detail::facts(dtype_of<T>).cpp_name, ">(\"", field, "\"): the field is ",
                      to_string(stored), ", which does not fit that type. Ask for ", detail::facts(stored).cpp_name,
                      "."});
    const Index elements = pass.field().shape.elements();
    constexpr Index most_bytes = Index{1} << 40;
    if (elements > 0 && pass.size() > most_bytes / elements / size_of(dtype_of<T>))
        detail::fail(
            {"column: ", pass.size(), " samples of ", detail::describe(pass.field()), " are over the limit of 1 TiB."});

    std::vector<T> values;
    if (elements == 0) return values;
    if (!pass.is_variable()) values.reserve(pass.size() * elements);
    pass.run([&](const std::byte* rows, Index count) {
        if (count == 0) return;
        values.resize(values.size() + count * elements);
        T* next = values.data() + values.size() - count * elements;
        if (stored == dtype_of<T>) {
            std::memcpy(static_cast<void*>(next), rows, count * elements * sizeof(T));
        } else {
            // Only a type of up to 32 bits fits in another, and a double holds all of its values.
            for (Index i = 0; i < count * elements; ++i) next[i] = static_cast<T>(detail::read_number(rows, stored, i));
        }
    });
    return values;
} catch (...) {
    detail::rethrow_as_error("column");
}

} // namespace tensorloader
