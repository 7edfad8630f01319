// A base for datasets that can fill only all of a sample's fields together, as users' code does.
#pragma once

#include <tensorloader/dataset/dataset_body.hpp>

#include <span>

namespace tensorloader::detail {

class WholeRowDataset : public DatasetBody {
public:
    using DatasetBody::DatasetBody;

    void read(std::span<const Index> indices, const RowSet& rows) const final {
        const std::size_t wanted = rows.wanted_count();
        if (wanted == schema.size())
            read_whole_rows(indices, rows);
        else if (wanted > 0)
            read_some_fields(indices, rows);
    }

private:
    /// As `read`, with every field wanted.
    virtual void read_whole_rows(std::span<const Index> indices, const RowSet& rows) const = 0;

    void read_some_fields(std::span<const Index> indices, const RowSet& rows) const;
};

} // namespace tensorloader::detail

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/dataset/whole_rows.ipp>
#endif
