// The options of a loader that makes one pass over a dataset, in order and on workers.
#pragma once

#include <tensorloader/dataset/dataset_body.hpp>
#include <tensorloader/loader/options.hpp>

#include <algorithm>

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
    Index rows = 1 + static_cast<Index>(batch_bytes / row_bytes);
    // A function may make long sequences of small samples, and nothing shows that in advance.
    constexpr Index most_sequences = 64;
    for (const Field& field : data.schema)
        if (field.shape.is_variable()) rows = std::min(rows, most_sequences);
    return {.batch_size = rows, .sampler = OneEpoch{}};
}

} // namespace tensorloader::detail
