// One pass over a dataset or one of its fields, in order and on workers.
#pragma once

#include <tensorloader/dataset/narrow.hpp>
#include <tensorloader/loader/data_loader.hpp>

namespace tensorloader::detail {

/// A sampler whose first epoch is the dataset's own order. Later epochs are empty, so workers read nothing ahead in
/// vain.
struct OneEpoch : Sequential {
    SequentialOrder order(const EpochInfo& info) const { return SequentialOrder{info.epoch == 0 ? info.size : 0}; }
};

/// Calls `function(columns, count)` with about a megabyte of rows at a time, packed in a column for each field.
template <std::invocable<std::span<std::byte* const>, Index> Function>
void read_through(const AnyDataset& data, Function function) {
    constexpr Index batch_bytes = 1 << 20;
    Index row_bytes = 2 * sizeof(Index); // A slot has two indices for each row, beside its fields.
    for (const Field& field : detail_body(data)->schema) row_bytes += bytes_of(field);
    for (auto& batch : DataLoader(data, {.batch_size = 1 + batch_bytes / row_bytes, .sampler = OneEpoch{}}))
        function(detail_lease(batch).buffers().outputs, batch.size());
}

/// The same for one field, which is found by its name. The dataset's other fields are not read, where that can be
/// avoided.
class FieldPass {
public:
    /// `caller` is named in errors.
    FieldPass(const AnyDataset& data, std::string_view name, const char* caller)
        : data_(narrowed(detail_body(data), name, caller)), field_index_(find_field(schema(), name)) {}

    Index size() const { return data_.size(); }
    const Field& field() const { return schema()[field_index_]; }

    /// Calls `function(rows, count)` with about a megabyte of packed rows at a time.
    template <std::invocable<const std::byte*, Index> Function> void run(Function function) const {
        read_through(data_,
                     [&](std::span<std::byte* const> columns, Index count) { function(columns[field_index_], count); });
    }

private:
    static Body narrowed(const Body& data, std::string_view name, const char* caller) {
        if (find_field(data->schema, name) < 0)
            fail({caller, ": there is no field \"", name, "\". The dataset has ", list_names(data->schema), "."});
        return narrow(data, std::string(name));
    }

    const Schema& schema() const { return detail_body(data_)->schema; }

    AnyDataset data_;
    Index field_index_;
};

} // namespace tensorloader::detail
