// Defines the entry point of windows.hpp.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/dataset/chunk_starts.hpp>
#include <tensorloader/dataset/windows.hpp>

#include <algorithm>
#include <string>

namespace tensorloader::detail {

class WindowDataset final : public DatasetBody {
public:
    WindowDataset(Body source, Index length, Index stride)
        : DatasetBody((source->size - length) / stride + 1, schema_of(*source, length),
                      origin_of(*source, length, stride)),
          source_(std::move(source)), length_(length), stride_(stride) {}

    /// The source reads straight into the windows, whose columns it sees as `length_` times as many rows.
    void read(std::span<const Index> indices, const RowSet& rows) const override {
        ScratchStack& scratch = rows.context->scratch;
        const Borrowed<Column> columns(scratch, schema.size());
        for (std::size_t field = 0; field < schema.size(); ++field)
            columns.values[field] = {rows.columns[field].data, bytes_of(source_->schema[field])};
        const RowSet inner_rows = rows.with_columns(source_->schema, columns.values.data());

        const Borrowed<Index> inner_indices(scratch, most_at_once);
        const Borrowed<RowTarget> targets(scratch, most_at_once);
        Index listed = 0;
        const auto read_listed = [&] {
            if (listed == 0) return;
            source_->read(inner_indices.values.first(listed), inner_rows.with_targets(targets.values.first(listed)));
            listed = 0;
        };
        for (std::size_t k = 0; k < indices.size(); ++k) {
            // Where a window is cut does not depend on the others, so neither does the first reason for rejecting it.
            if (listed + length_ > most_at_once) read_listed();
            const RowTarget window = rows.target(k);
            for (Index i = 0; i < length_; ++i) {
                if (listed == most_at_once) read_listed();
                inner_indices.values[listed] = indices[k] * stride_ + i;
                targets.values[listed] = {
                    .place = window.place * length_ + i, .batch_row = window.batch_row, .draw = inner_draw(window, i)};
                ++listed;
            }
        }
        read_listed();
    }

    FieldInMemory in_memory(std::size_t field) const override {
        return source_->in_memory(field).runs(bytes_of(source_->schema[field]), stride_);
    }

    void advise(const PagingHint& hint) const override {
        source_->advise(hint.about(hint.first * stride_, (hint.count - 1) * stride_ + length_));
    }

    std::vector<Index> chunk_starts() const override { return spaced_chunk_starts(*source_, 0, stride_, size); }

private:
    /// The source is asked for at most so many samples in one call.
    static constexpr Index most_at_once = 2048;

    /// The old axes keep their meaning, so that `normalize` still finds the columns, and a window of grey images is not
    /// taken for one in colour. The new axis is T, or the next letter that is free.
    static std::string layout_with_time(const Field& field) {
        const bool has_columns = field.layout.empty() && field.shape.rank() == 1;
        const std::string_view layout = has_columns ? "C" : layout_of(field);
        if (layout.empty()) return "";
        for (const char letter : std::string_view("TUVXYZSR"))
            if (layout.find(letter) == std::string::npos) return join({std::string_view(&letter, 1), layout});
        return "";
    }

    static Schema schema_of(const DatasetBody& source, Index length) {
        Schema fields = source.schema;
        for (Field& field : fields) {
            require_fixed(field, "windows");
            field.layout = layout_with_time(field);
            field.shape = with_first_axis(length, field.shape);
        }
        return fields;
    }

    static Origin origin_of(const DatasetBody& source, Index length, Index stride) {
        Origin from = source.derived_origin();
        from.stored_row_bytes *= static_cast<double>(stride);
        if (stride < length) from.samples_overlap = true;
        return from;
    }

    Body source_;
    Index length_;
    Index stride_;
};

TENSORLOADER_ENTRY AnyDataset make_windows(const Body& source, const WindowOptions& options) try {
    if (options.length < 1) fail({"windows: the length is ", options.length, ". It must be at least 1."});
    if (options.stride < 1) fail({"windows: the stride is ", options.stride, ". It must be at least 1."});
    if (options.length > source->size)
        fail({"windows: a window of length ", options.length, " is longer than the data, which has ", source->size,
              " samples. Give a shorter length."});
    if (source->origin.has_gaps && options.length > 1)
        warn(
            {"windows: split, kfold or without_bad_samples has left gaps in these samples, and windows will run across "
             "them. Use an ordered split, or make the windows first."});
    // Any longer stride gives the same one window.
    return make_dataset<WindowDataset>(source, options.length, std::min(options.stride, source->size));
} catch (...) {
    rethrow_as_error("windows");
}

} // namespace tensorloader::detail
