// Consecutive samples of another dataset.
#pragma once

#include <tensorloader/dataset/chunk_starts.hpp>
#include <tensorloader/dataset/dataset.hpp>

#include <utility>

namespace tensorloader::detail {

/// It is a subset that needs no list, and whose rows lie in memory just as the source's do.
class SliceDataset final : public DatasetBody {
public:
    SliceDataset(Body source, Index first, Index count)
        : DatasetBody(count, source->schema, source->origin), source_(std::move(source)), first_(first) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        const Borrowed<Index> shifted(rows.context->scratch, indices.size());
        for (std::size_t k = 0; k < indices.size(); ++k) shifted.values[k] = first_ + indices[k];
        source_->read(shifted.values, rows);
    }

    FieldInMemory in_memory(std::size_t field) const override {
        FieldInMemory result = source_->in_memory(field);
        result.skip(first_);
        return result;
    }

    void advise(const PagingHint& hint) const override { source_->advise(hint.about(first_ + hint.first, hint.count)); }

    std::vector<Index> chunk_starts() const override { return spaced_chunk_starts(*source_, first_, 1, size); }

private:
    Body source_;
    Index first_;
};

} // namespace tensorloader::detail
