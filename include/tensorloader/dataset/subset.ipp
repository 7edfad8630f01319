// Defines the entry point of subset.hpp.
#pragma once

#include <tensorloader/dataset/narrow.hpp>
#include <tensorloader/dataset/subset.hpp>

namespace tensorloader::detail {

class SubsetDataset final : public DatasetBody {
public:
    SubsetDataset(Body source, IndexList chosen)
        : DatasetBody(chosen.size(), source->schema, source->origin), source_(std::move(source)),
          chosen_(std::move(chosen)) {
        check_index_list(chosen_, source_->size, "subset");
    }

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        const IndexScratch::List mapped(rows.context->scratch, indices.size());
        for (std::size_t k = 0; k < indices.size(); ++k) mapped.values[k] = chosen_.data()[indices[k]];
        source_->read(mapped.values, rows);
    }

    FieldInMemory in_memory(std::size_t field) const override {
        FieldInMemory result = source_->in_memory(field);
        result.choose(chosen_.data());
        return result;
    }

    Body with_fewer_fields(const std::string& name) const override {
        Body narrower = narrow(source_, name);
        if (narrower->schema.size() == schema.size()) return nullptr;
        return Body(new SubsetDataset(std::move(narrower), chosen_));
    }

    /// Neighbours in a part that `split` made lie in one stretch of the source, so the advice is for that stretch.
    void advise(Index first, Index count, Advice advice) const override {
        const Index start = chosen_.data()[first];
        const Index length = chosen_.data()[first + count - 1] - start + 1;
        if (length <= 0) return;
        // A stretch of which only a small share is wanted is not worth reading ahead.
        constexpr Index most_read_for_one_wanted = 32;
        const bool is_sparse = length / most_read_for_one_wanted > count;
        if (advice == Advice::done || !is_sparse) source_->advise(start, length, advice);
    }

private:
    Body source_;
    IndexList chosen_;
};

TENSORLOADER_ENTRY AnyDataset make_subset(Body source, IndexList chosen) {
    return make_dataset<SubsetDataset>(std::move(source), std::move(chosen));
}

} // namespace tensorloader::detail
