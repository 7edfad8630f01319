// Defines the entry point of length_pass.hpp.
#pragma once

#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/arch/read_rows.hpp>
#include <tensorloader/core/progress.hpp>
#include <tensorloader/dataset/select.hpp>
#include <tensorloader/loader/engine.hpp>
#include <tensorloader/loader/length_pass.hpp>
#include <tensorloader/loader/pass_options.hpp>

#include <memory>
#include <span>
#include <utility>

namespace tensorloader::detail {

/// Its batches hold nothing. It only has the dataset read one field, and notes the lengths.
class LengthBackend final : public Backend {
public:
    LengthBackend(Body data, std::size_t field, BadSamples bad_samples, std::span<Index> lengths)
        : data_(std::move(data)), field_(field), bad_samples_(bad_samples), lengths_(lengths) {}

    std::unique_ptr<Buffers> allocate(Index rows) const override {
        std::vector<Index> read_row_bytes(data_->schema.size(), HostLayout::no_read_buffer);
        read_row_bytes[field_] = sizeof(Sequence);
        return std::make_unique<HostBuffers>(HostLayout({}, read_row_bytes, rows));
    }

    void fill(Buffers& buffers, const BatchJob& job) const override {
        Workspace& workspace = static_cast<HostBuffers&>(buffers).workspace;
        workspace.scratch.sequences.reset();
        ReadContext context{job.seed, job.epoch, job.first_position, workspace.scratch, bad_samples_};
        const RowSet rows{&context, data_->schema, workspace.columns.data(), job.indices.size()};
        // A dataset that rejects a sample need not write its row.
        for (std::size_t k = 0; k < rows.size; ++k) rows.sequence(field_, k) = {};
        read_or_fail(*data_, job, job.indices, rows);
        if (context.rejected.any() && bad_samples_ == BadSamples::fail) fail_rejected(job, context.rejected);
        for (std::size_t k = 0; k < rows.size; ++k) {
            const Index length = rows.sequence(field_, k).length;
            lengths_[job.indices[k]] = rows.is_rejected(k) ? mark_rejected(length) : length;
        }
    }

private:
    Body data_;
    std::size_t field_;
    BadSamples bad_samples_;
    std::span<Index> lengths_;
};

TENSORLOADER_ENTRY std::vector<Index> read_lengths(const Body& data, std::size_t field, BadSamples bad_samples,
                                                   std::optional<int> workers) {
    if (data->size > INT32_MAX)
        fail({"the lengths of ", data->size,
              " samples are over the limit of 2^31 - 1. Work on one part of the data at a time."});
    std::vector<Index> lengths(data->size);
    LoaderOptions options = pass_options(*data);
    options.workers = workers;
    // The engine is shown only the one field, so that it decodes no other ahead.
    const Body only_field = detail_body(make_selection(data, {data->schema[field].name}));
    const std::shared_ptr<Engine> engine =
        Engine::make({.data = only_field, .fields = {}},
                     std::make_unique<LengthBackend>(data, field, bad_samples, lengths), options);
    ProgressReport report("lengths", "samples", data->size);
    for (Index left = engine->batches_in_epoch(); left > 0; --left) report.advance(engine->take(nullptr).info().valid);
    report.finish();
    return lengths;
}

} // namespace tensorloader::detail
