// A dataset whose samples a function makes.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

#include <cstring>

namespace tensorloader {
namespace detail {

template <class Function> class GeneratedDataset final : public DatasetBody {
public:
    GeneratedDataset(Index count, Schema fields, Function function)
        : DatasetBody(count, std::move(fields)), function_(std::move(function)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        for (std::size_t k = 0; k < indices.size(); ++k) {
            for (std::size_t field = 0; field < schema.size(); ++field)
                std::memset(rows.at(field, k), 0, rows.columns[field].row_bytes);
            try {
                Row row(rows, k);
                function_(indices[k], row);
            } catch (...) {
                rows.context->failure = std::current_exception();
                rows.context->failed_row = rows.batch_row(k);
                rows.context->failed_index = indices[k];
                throw;
            }
        }
    }

private:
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
