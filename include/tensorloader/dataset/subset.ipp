// Defines the entry point of subset.hpp.
#pragma once

#include <tensorloader/dataset/chunk_starts.hpp>
#include <tensorloader/dataset/slice.hpp>
#include <tensorloader/dataset/subset.hpp>

namespace tensorloader::detail {

class SubsetDataset final : public DatasetBody {
public:
    SubsetDataset(Body source, IndexList chosen, Origin from)
        : DatasetBody(chosen.size(), source->schema, std::move(from)), source_(std::move(source)),
          chosen_(std::move(chosen)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        const Borrowed<Index> mapped(rows.context->scratch, indices.size());
        for (std::size_t k = 0; k < indices.size(); ++k) mapped.values[k] = chosen_.data()[indices[k]];
        source_->read(mapped.values, rows);
    }

    FieldInMemory in_memory(std::size_t field) const override {
        FieldInMemory result = source_->in_memory(field);
        result.choose(chosen_.data());
        return result;
    }

    /// Neighbours in a part that `split` made lie in one stretch of the source, so the advice is for that stretch.
    void advise(const PagingHint& hint) const override {
        const Index start = chosen_.data()[hint.first];
        const Index length = chosen_.data()[hint.first + hint.count - 1] - start + 1;
        if (length <= 0) return;
        // A stretch of which only a small share is wanted is not worth reading ahead.
        constexpr Index most_read_for_one_wanted = 32;
        const bool is_sparse = length / most_read_for_one_wanted > hint.count;
        if (hint.advice == Advice::done || !is_sparse) source_->advise(hint.about(start, length));
    }

    std::vector<Index> chunk_starts() const override {
        return listed_chunk_starts(*source_, size, [this](Index index) { return chosen_.data()[index]; });
    }

private:
    Body source_;
    IndexList chosen_;
};

inline bool is_consecutive(const IndexList& list) {
    for (Index entry = 1; entry < list.size(); ++entry)
        if (list.data()[entry] != list.data()[0] + entry) return false;
    return list.size() > 0;
}

TENSORLOADER_ENTRY AnyDataset make_subset(Body source, IndexList chosen, ChosenBy by) {
    check_index_list(chosen, source->size, "subset");
    if (is_consecutive(chosen)) return make_dataset<SliceDataset>(std::move(source), chosen.data()[0], chosen.size());
    Origin origin = source->origin;
    if (by == ChosenBy::library) origin.has_gaps = true;
    return make_dataset<SubsetDataset>(std::move(source), std::move(chosen), std::move(origin));
}

} // namespace tensorloader::detail
