// A dataset whose samples a function makes.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

#include <cstring>

namespace tensorloader {
namespace detail {

template <class Function> class GeneratedDataset final : public WholeRowDataset {
public:
    GeneratedDataset(Index count, Schema fields, Function function)
        : WholeRowDataset(count, std::move(fields)), function_(std::move(function)) {}

private:
    void read_whole_rows(std::span<const Index> indices, const RowSet& rows) const override {
        for (std::size_t k = 0; k < indices.size(); ++k) {
            zero_row(rows, k);
            try {
                Row row(rows, k);
                function_(indices[k], row);
            } catch (...) {
                rows.note_failure(k, indices[k]);
                throw;
            }
        }
    }

    Function function_;
};

} // namespace detail

/// `function(index, row)` fills a row that starts as zeros. Many threads call it at once, so it cannot be `mutable`:
/// take random numbers from `row.rng()`.
template <class Function>
AnyDataset generate(Index size, Schema schema,
                    Function function) requires std::invocable<const Function&, Index, Row&> {
    return detail::make_dataset<detail::GeneratedDataset<Function>>(size, std::move(schema), std::move(function));
}

} // namespace tensorloader
