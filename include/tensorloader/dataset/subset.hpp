// Chosen samples of another dataset.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

namespace tensorloader {
namespace detail {

class SubsetDataset final : public DatasetBody {
public:
    SubsetDataset(Body source, IndexList chosen)
        : DatasetBody(chosen.size(), source->schema), source_(std::move(source)), chosen_(std::move(chosen)) {
        chosen_.check_below(source_->size, "subset");
    }

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        const IndexScratch::List mapped(rows.context->scratch, indices.size());
        for (std::size_t k = 0; k < indices.size(); ++k) mapped.values[k] = chosen_.data()[indices[k]];
        source_->read(mapped.values, rows);
    }

    FieldInMemory in_memory(std::size_t field) const override {
        FieldInMemory result = source_->in_memory(field);
        if (!result.map) {
            result.map = chosen_;
            return result;
        }
        std::vector<Index> composed = chosen_.values();
        for (Index& index : composed) index = result.row_of(index);
        result.map = std::move(composed);
        return result;
    }

    // A run of a split lies in one stretch of its source. Scattered samples are not worth reading that for.
    void advise(Index first, Index count, Advice advice) const override {
        const Index low = chosen_.data()[first], length = chosen_.data()[first + count - 1] - low + 1;
        if (length > 0 && (advice == Advice::done || length / 32 <= count)) source_->advise(low, length, advice);
    }

private:
    Body source_;
    IndexList chosen_;
};

} // namespace detail

/// Sample i is sample `indices[i]` of `data`. `indices` is a braced list or any range of integers, and is copied.
template <Dataset Data> AnyDataset subset(Data data, detail::IndexList indices) {
    return detail::make_dataset<detail::SubsetDataset>(detail::body_of(std::move(data)), std::move(indices));
}

} // namespace tensorloader
