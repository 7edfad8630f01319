// The interface behind every dataset.
#pragma once

#include <tensorloader/core/paged.hpp>
#include <tensorloader/dataset/field_in_memory.hpp>
#include <tensorloader/dataset/origin.hpp>
#include <tensorloader/dataset/row_set.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorloader::detail {

class DatasetBody;
using Body = std::shared_ptr<const DatasetBody>;

/// The shared inside of an AnyDataset. The library's datasets derive from it.
class DatasetBody : public Paged {
public:
    TENSORLOADER_COLD DatasetBody(Index count, Schema fields, Origin from = {})
        : size(count), schema(std::move(fields)), origin(std::move(from)) {
        if (size < 0 || size > max_size) fail({"a dataset has from 0 to 2^62 samples, not ", size, "."});
        check_schema(schema);
    }
    TENSORLOADER_COLD virtual ~DatasetBody() = default;

    /// The indices are in range. It leaves out each field that `rows` does not want, and spends no work on it.
    virtual void read(std::span<const Index> indices, const RowSet& rows) const = 0;

    /// Where the field lies, or nothing if it can be had only through `read`. Reading such a field never fails, and
    /// rejects no sample. A variable field is never in memory in this sense, as `read` gives it without a copy.
    virtual FieldInMemory in_memory(std::size_t /*field*/) const { return {}; }

    /// The datasets that this one is a concat of, or null if it is none.
    virtual const std::vector<Body>* concatenated_parts() const { return nullptr; }

    /// If the samples come from a compressed source, this is the index at which each chunk starts, and then the size.
    /// For any other data it is empty. Users' seeds depend on it.
    virtual std::vector<Index> chunk_starts() const { return {}; }

    /// The bytes of one sample's fields. For variable ones it is only a guess.
    double row_bytes() const {
        constexpr double guessed_sequence_bytes = 4096;
        double bytes = 0;
        double sequence_bytes = 0;
        for (const Field& field : schema) {
            bytes += static_cast<double>(column_bytes(field));
            if (field.shape.is_variable())
                sequence_bytes += std::max(guessed_sequence_bytes, static_cast<double>(entry_bytes(field)));
        }
        const bool is_known = sequence_bytes > 0 && origin.stored_row_bytes > 0;
        return bytes + (is_known ? origin.stored_row_bytes : sequence_bytes);
    }

    /// The bytes that each sample takes in the data that this dataset is made from.
    double stored_row_bytes() const { return origin.stored_row_bytes > 0 ? origin.stored_row_bytes : row_bytes(); }

    /// The origin for a dataset that makes other fields out of this one's samples.
    Origin derived_origin() const {
        Origin derived = origin;
        derived.stored_row_bytes = stored_row_bytes();
        return derived;
    }

    /// The same, if a user's function makes them. Nothing is known of what its values stand for.
    Origin mapped_origin() const {
        Origin mapped = derived_origin();
        mapped.meanings.clear();
        return mapped;
    }

    /// The index of the field of that name. If there is none, the error names `caller`.
    std::size_t field_named(std::string_view name, const char* caller) const {
        const Index field = find_field(schema, name);
        if (field < 0) fail({caller, ": there is no field \"", name, "\". The dataset has ", list_names(schema), "."});
        return static_cast<std::size_t>(field);
    }

    const Index size;
    const Schema schema;
    const Origin origin;
};

} // namespace tensorloader::detail
