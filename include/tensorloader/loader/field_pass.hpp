// One pass over a dataset or one of its fields, in order and on workers.
#pragma once

#include <tensorloader/dataset/select.hpp>
#include <tensorloader/loader/data_loader.hpp>

namespace tensorloader::detail {

/// A sampler whose first epoch is the dataset's own order. Later epochs are empty, so workers read nothing ahead in
/// vain.
struct OneEpoch : Sequential {
    SequentialOrder order(const EpochInfo& info) const { return SequentialOrder{info.epoch == 0 ? info.size : 0}; }
};

/// The options of a pass whose batches each take about a megabyte of reading.
inline LoaderOptions pass_options(const DatasetBody& data) {
    constexpr double batch_bytes = 1 << 20;
    double row_bytes = data.row_bytes();
    for (std::size_t field = 0; field < data.schema.size(); ++field)
        if (!data.in_memory(field)) row_bytes = std::max(row_bytes, data.stored_row_bytes());
    row_bytes += 2 * sizeof(Index); // A slot has two indices for each row, beside its fields.
    return {.batch_size = 1 + static_cast<Index>(batch_bytes / row_bytes), .sampler = OneEpoch{}};
}

/// Calls `function(columns, count)` with the rows of one such batch at a time, packed in a column for each field.
template <std::invocable<std::span<std::byte* const>, Index> Function>
void read_through(const AnyDataset& data, Function function) {
    for (auto& batch : DataLoader(data, pass_options(*detail_body(data))))
        function(detail_lease(batch).buffers().outputs, batch.size());
}

/// The same for one field, which is found by its name.
class FieldPass {
public:
    /// `caller` is named in errors.
    FieldPass(const AnyDataset& data, std::string_view name, const char* caller)
        : data_(only(detail_body(data), name, caller)) {}

    Index size() const { return data_.size(); }
    const Field& field() const { return detail_body(data_)->schema[0]; }

    /// Calls `function(rows, count)` with some packed rows at a time.
    template <std::invocable<const std::byte*, Index> Function> void run(Function function) const {
        read_through(data_, [&](std::span<std::byte* const> columns, Index count) { function(columns[0], count); });
    }

private:
    static AnyDataset only(const Body& data, std::string_view name, const char* caller) {
        const std::size_t field = data->field_named(name, caller);
        return make_selection(data, {data->schema[field].name});
    }

    AnyDataset data_;
};

} // namespace tensorloader::detail
