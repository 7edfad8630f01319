// Defines the entry point of concat.hpp.
#pragma once

#include <tensorloader/dataset/concat.hpp>

#include <algorithm>

namespace tensorloader::detail {

class ConcatDataset final : public DatasetBody {
public:
    explicit ConcatDataset(const std::vector<Body>& parts) : ConcatDataset(parts, starts_of(parts)) {}

    /// Each part gets one call, with its own rows in the batch's order.
    void read(std::span<const Index> indices, const RowSet& rows) const override {
        IndexScratch& scratch = rows.context->scratch;
        const Index count = std::ssize(indices);
        const IndexScratch::List keys(scratch, count);
        const IndexScratch::List part_indices(scratch, count);
        const IndexScratch::List batch_rows(scratch, count);
        // A key holds a row's part and its k, so sorting the keys groups the rows by part and keeps their order.
        for (Index k = 0; k < count; ++k) keys.values[k] = part_of(indices[k]) * count + k;
        std::sort(keys.values.begin(), keys.values.end());
        Index next = 0;
        while (next < count) {
            const Index part = keys.values[next] / count;
            std::size_t taken = 0;
            while (next < count && keys.values[next] < (part + 1) * count) {
                const Index k = keys.values[next] - part * count;
                part_indices.values[taken] = indices[k] - starts_[part];
                batch_rows.values[taken] = rows.batch_row(k);
                ++taken;
                ++next;
            }
            const RowSet part_rows{rows.context, rows.fields, rows.columns, taken, batch_rows.values.data()};
            parts_[part]->read(part_indices.values.first(taken), part_rows);
        }
    }

    /// The field is in memory if it is so in every part. If any part has a map, the whole needs one.
    FieldInMemory in_memory(std::size_t field) const override {
        std::vector<FieldInMemory> pieces;
        bool needs_map = false;
        for (const Body& part : parts_) {
            pieces.push_back(part->in_memory(field));
            if (!pieces.back()) return {};
            if (pieces.back().map) needs_map = true;
        }
        FieldInMemory whole;
        std::vector<Index> map;
        if (needs_map) map.reserve(size);
        for (const FieldInMemory& piece : pieces) {
            const Index rows_before = whole ? whole.stored_rows() : 0;
            for (const FieldInMemory::Array& array : piece.arrays)
                whole.arrays.push_back({array.data, array.stride, rows_before + array.first, array.size});
            if (!needs_map) continue;
            for (Index i = 0; i < piece.size(); ++i) map.push_back(rows_before + piece.row_of(i));
        }
        if (needs_map) whole.map = std::move(map);
        return whole;
    }

    void advise(Index first, Index count, Advice advice) const override {
        const Index end = first + count;
        for (Index part = part_of(first); starts_[part] < end; ++part) {
            const Index from = std::max(first, starts_[part]);
            const Index to = std::min(end, starts_[part + 1]);
            if (to > from) parts_[part]->advise(from - starts_[part], to - from, advice);
        }
    }

private:
    ConcatDataset(const std::vector<Body>& parts, std::vector<Index> starts)
        : DatasetBody(starts.back(), parts[0]->schema), parts_(parts), starts_(std::move(starts)) {}

    /// Checks the parts, and returns the index at which each starts, followed by the size of the whole.
    static std::vector<Index> starts_of(const std::vector<Body>& parts) {
        if (parts.empty()) fail({"concat: the list of datasets is empty. Give at least one."});
        std::vector<Index> starts{0};
        const Schema& wanted = parts[0]->schema;
        for (const Body& part : parts) {
            const Schema& found = part->schema;
            const std::size_t place = starts.size() - 1;
            if (found.size() != wanted.size())
                fail({"concat: part 0 has the fields ", list_names(wanted), ", but part ", place, " has ",
                      list_names(found), ". The schemas must be equal."});
            for (std::size_t i = 0; i < wanted.size(); ++i)
                if (found[i] != wanted[i])
                    fail({"concat: field ", i, " is ", describe(wanted[i]), " in part 0, but ", describe(found[i]),
                          " in part ", place, ". The schemas must be equal."});
            if (part->size > max_size - starts.back()) fail({"concat: the parts have more than 2^62 samples in all."});
            starts.push_back(starts.back() + part->size);
        }
        return starts;
    }

    Index part_of(Index index) const {
        return std::upper_bound(starts_.begin(), starts_.end(), index) - starts_.begin() - 1;
    }

    std::vector<Body> parts_;
    std::vector<Index> starts_;
};

TENSORLOADER_ENTRY AnyDataset make_concat(const std::vector<Body>& parts) { return make_dataset<ConcatDataset>(parts); }

} // namespace tensorloader::detail
