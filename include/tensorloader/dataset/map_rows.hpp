// A dataset whose samples a function makes from those of another.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/fields_in_place.hpp>
#include <tensorloader/dataset/tile.hpp>

#include <algorithm>
#include <concepts>
#include <utility>

namespace tensorloader {
namespace detail {

template <class Function> class MappedRows final : public WholeRowDataset {
public:
    MappedRows(Body source, Schema fields, Function function)
        : WholeRowDataset(source->size, std::move(fields), source->mapped_origin()), source_(std::move(source)),
          in_place_(*source_), function_(std::move(function)) {}

    /// The function may ask for any of the source's fields.
    void advise(const PagingHint& hint) const override { source_->advise(hint.about_fields(nullptr)); }
    std::vector<Index> chunk_starts() const override { return source_->chunk_starts(); }

private:
    struct Finder final : FieldFinder {
        explicit Finder(const FieldsInPlace& in_place) : fields(in_place) {}

        /// The function will probably ask for the same field of a later sample, so that is fetched now.
        const std::byte* find(std::size_t field, Index index) override {
            __builtin_prefetch(fields.address_of(field, later_index));
            return fields.address_of(field, index);
        }

        const FieldsInPlace& fields;
        Index later_index = 0;
    };

    /// Memory takes about as long to answer as the shortest functions take over this many samples.
    static constexpr std::size_t rows_ahead = 8;

    void read_whole_rows(std::span<const Index> indices, const RowSet& rows) const override {
        const Tile tile(rows, source_->schema, [&](std::size_t field) { return !in_place_.has(field); });
        Finder finder(in_place_);
        for (std::size_t first = 0; first < indices.size(); first += tile.capacity()) {
            const RowSet inputs = tile.rows_from(first);
            if (inputs.wanted_count() > 0) source_->read(indices.subspan(first, inputs.size), inputs);
            for (std::size_t k = 0; k < inputs.size; ++k) {
                zero_row(rows, first + k);
                if (inputs.is_rejected(k)) continue;
                const Index index = indices[first + k];
                finder.later_index = indices[std::min(first + k + rows_ahead, indices.size() - 1)];
                ConstRow input(inputs, k, finder, index);
                Row output(rows, first + k);
                try {
                    function_(input, output);
                } catch (...) {
                    rows.note_failure(first + k, index);
                    throw;
                }
            }
        }
    }

    Body source_;
    FieldsInPlace in_place_;
    Function function_;
};

} // namespace detail

/// `function(in, out)` makes a sample of `schema` from a sample of `data`, in a row that starts as zeros. It is not
/// called for a sample that `data` rejects. Many threads call it at once, so it cannot be `mutable`: take random
/// numbers from `out.rng()`.
template <Dataset Data, class Function>
AnyDataset map_rows(Data data, Schema schema,
                    Function function) requires std::invocable<const Function&, ConstRow&, Row&> {
    using Mapped = detail::MappedRows<Function>;
    return detail::make_dataset<Mapped>(detail::body_of(std::move(data)), std::move(schema), std::move(function));
}

} // namespace tensorloader
