// Defines the entry point of without_bad_samples.hpp.
#pragma once

#include <tensorloader/core/progress.hpp>
#include <tensorloader/dataset/split.hpp>
#include <tensorloader/dataset/subset.hpp>
#include <tensorloader/dataset/tile.hpp>
#include <tensorloader/loader/field_pass.hpp>
#include <tensorloader/prepare/without_bad_samples.hpp>

#include <vector>

namespace tensorloader::detail {

/// Its one field is 1 for each sample that the source rejects, and 0 for the others. It rejects none itself, so only a
/// loader may read it, and no other dataset.
class RejectionMarks final : public DatasetBody {
public:
    explicit RejectionMarks(Body source)
        : DatasetBody(source->size, Schema(1, {"rejected", DType::u8}),
                      {.stored_row_bytes = source->stored_row_bytes(), .decode_ahead = source->origin.decode_ahead}),
          source_(std::move(source)), is_in_memory_(source_->schema.size()) {
        for (std::size_t field = 0; field < is_in_memory_.size(); ++field)
            is_in_memory_[field] = source_->in_memory(field) ? 1 : 0;
    }

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        const Tile tile(rows, source_->schema, [&](std::size_t field) { return is_in_memory_[field] == 0; });
        for (std::size_t first = 0; first < indices.size(); first += tile.capacity()) {
            const RowSet inner = tile.rows_from(first);
            if (inner.wanted_count() > 0) source_->read(indices.subspan(first, inner.size), inner);
        }
        for (std::size_t k = 0; k < indices.size(); ++k) *rows.at(0, k) = static_cast<std::byte>(rows.is_rejected(k));
        rows.context->rejected.clear();
    }

    void advise(const PagingHint& hint) const override { source_->advise(hint.about_fields(nullptr)); }

private:
    Body source_;
    std::vector<char> is_in_memory_; ///< For each field. Those that are need not be read, because they reject nothing.
};

/// Reads the first sample once more, for its reason.
[[noreturn]] inline void fail_all_rejected(const DatasetBody& source) {
    ScratchStack scratch(1);
    ReadContext context{0, 0, 0, scratch, BadSamples::replace};
    const RowSet one_row{&context, {}, nullptr, 1};
    const Tile tile(one_row, source.schema, [](std::size_t /*field*/) { return true; });
    const Index first = 0;
    source.read({&first, 1}, tile.rows_from(0));
    const std::string reason = context.rejected.any() ? " The first: " + context.rejected.reason(0) : "";
    fail({"without_bad_samples: every one of the ", source.size, " samples is rejected, so none would be left.",
          reason});
}

TENSORLOADER_ENTRY AnyDataset make_without_bad_samples(const Body& source) try {
    check_listed(source->size, "without_bad_samples");
    const AnyDataset marks = make_dataset<RejectionMarks>(source);
    LoaderOptions options = pass_options(*detail_body(marks));
    options.bad_samples = BadSamples::replace; // Under `fail`, an image folder throws instead of rejecting.
    std::vector<Index> good;
    ProgressReport report("without_bad_samples", "samples", source->size);
    for (auto& batch : DataLoader(marks, options)) {
        const std::uint8_t* is_rejected = batch.get<std::uint8_t>("rejected").data();
        for (Index row = 0; row < batch.size(); ++row)
            if (is_rejected[row] == 0) good.push_back(batch.indices()[row]);
        report.advance(batch.size());
    }
    report.finish();
    if (good.empty() && source->size > 0) fail_all_rejected(*source);
    return make_subset(source, std::move(good), ChosenBy::library);
} catch (...) {
    rethrow_as_error("without_bad_samples");
}

} // namespace tensorloader::detail
