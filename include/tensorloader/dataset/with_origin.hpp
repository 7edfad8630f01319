// Lets a reader say where the dataset that it has put together came from.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

namespace tensorloader::detail {

/// The same samples as another dataset's, read and gathered in the same way.
class DatasetWithOrigin final : public DatasetBody {
public:
    DatasetWithOrigin(Body inner, Origin from)
        : DatasetBody(inner->size, inner->schema, std::move(from)), inner_(std::move(inner)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override { inner_->read(indices, rows); }
    FieldInMemory in_memory(std::size_t field) const override { return inner_->in_memory(field); }
    void advise(const PagingHint& hint) const override { inner_->advise(hint); }
    std::vector<Index> chunk_starts() const override { return inner_->chunk_starts(); }

private:
    Body inner_;
};

inline AnyDataset with_origin(const AnyDataset& data, Origin origin) {
    return make_dataset<DatasetWithOrigin>(detail_body(data), std::move(origin));
}

} // namespace tensorloader::detail
