// The part of reading a Parquet file that does not depend on how Arrow is called.
#pragma once

#include <tensorloader/io/table/arrow_values.hpp>
#include <tensorloader/io/table/table_file.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace tensorloader::detail::table {

/// What the footer says of one column of one row group. A damaged one may hold any numbers.
struct StoredColumn {
    std::int64_t values = 0;
    std::int64_t compressed_bytes = 0;
    std::int64_t plain_bytes = 0;
    bool has_dictionary = false;
    bool is_nullable = false;
    bool is_in_list = false;
    std::optional<std::int64_t> null_count{};
};

/// A row group is a chunk. A *leaf* is a column's number in the file.
class RowGroups : public TableFile {
public:
    const std::vector<Column>& columns() const final { return all_->columns; }

    std::vector<Chunk> chunks(std::span<const std::size_t> places) final {
        std::vector<Chunk> found;
        Index first_row = 0;
        const std::vector<Index> sizes = rows_in_groups();
        for (int group = 0; group < std::ssize(sizes); ++group) {
            const Index rows = sizes[group];
            if (rows < 0 || rows > max_size - first_row) fail({"a row group has ", rows, " rows. It is damaged."});
            if (rows == 0) continue;
            Chunk& chunk = found.emplace_back(Chunk{.number = group, .first_row = first_row, .rows = rows});
            for (const std::size_t place : places) chunk.facts.push_back(facts_of(group, rows, place));
            first_row += rows;
        }
        return found;
    }

    void read(const Chunk& chunk, std::span<const std::size_t> places, DecodingMemory& memory,
              const Consumer& consume) final {
        // Arrow gives the columns in the file's order, and each once.
        std::vector<int> leaves;
        for (const std::size_t place : places) leaves.push_back(all_->routes[place].leaf);
        std::sort(leaves.begin(), leaves.end());
        leaves.erase(std::unique(leaves.begin(), leaves.end()), leaves.end());

        std::vector<ArrowColumns::Route> routes;
        const auto take = [&](const ArrowSchema& schema, const ArrowArray& batch) {
            if (routes.empty()) routes = routes_in(ArrowColumns(schema), leaves, places);
            std::vector<Values> values;
            values.reserve(routes.size());
            for (const ArrowColumns::Route& route : routes) values.push_back(ArrowValues::of(schema, batch, route));
            consume(values);
        };
        decode(static_cast<int>(chunk.number), leaves, rows_at_once(chunk, places), memory, take);
    }

protected:
    using TakeBatch = std::function<void(const ArrowSchema& schema, const ArrowArray& batch)>;

    /// The constructor of the derived class calls this.
    void set_schema(const ArrowSchema& schema) {
        all_.emplace(schema);
        word_bytes_.resize(all_->columns.size());
    }

private:
    // Each further batch has to bring every column's dictionary back into the processor's cache.
    static constexpr Index most_rows_at_once = 65536;
    static constexpr Index most_bytes_at_once = 8 << 20;

    virtual std::vector<Index> rows_in_groups() = 0;
    virtual StoredColumn stored_column(int group, int leaf) = 0;
    /// The mean size of the strings of a column that has a dictionary.
    virtual Index mean_word_bytes(int group, int leaf) = 0;
    /// Gives all rows of these leaves to `take`, in record batches of `batch_rows`.
    virtual void decode(int group, const std::vector<int>& leaves, Index batch_rows, DecodingMemory& memory,
                        const TakeBatch& take) = 0;

    /// Finds each of the places among the columns that Arrow has given for these leaves.
    std::vector<ArrowColumns::Route> routes_in(const ArrowColumns& given, const std::vector<int>& leaves,
                                               std::span<const std::size_t> places) const {
        if (given.columns.size() != leaves.size()) fail({"Arrow cannot read these columns apart from the others."});
        std::vector<ArrowColumns::Route> routes;
        for (const std::size_t place : places) {
            const Index i = std::lower_bound(leaves.begin(), leaves.end(), all_->routes[place].leaf) - leaves.begin();
            const Column& wanted = all_->columns[place];
            if (given.columns[i].name != wanted.name || given.columns[i].type_name() != wanted.type_name())
                fail({"Arrow cannot read the column \"", wanted.name, "\" apart from the others."});
            routes.push_back(given.routes[i]);
        }
        return routes;
    }

    static Index bounded(std::int64_t count) { return std::clamp<Index>(count, 0, Index{1} << 48); }

    /// What one column of a row group comes to in Arrow's own arrays. The footer has the size of a column of strings as
    /// it is stored, where one that is repeated is only a number.
    Index array_bytes(const StoredColumn& stored, int group, std::size_t place) {
        const Column& column = all_->columns[place];
        Index value_bytes = size_of(column.dtype);
        if (column.kind != Kind::numbers && stored.has_dictionary) {
            if (!word_bytes_[place]) word_bytes_[place] = mean_word_bytes(group, all_->routes[place].leaf);
            value_bytes = *word_bytes_[place];
        }
        const double all_values = static_cast<double>(bounded(stored.values)) * static_cast<double>(value_bytes);
        return std::max(bounded(convert<Index>(all_values)), bounded(stored.plain_bytes));
    }

    Index rows_at_once(const Chunk& chunk, std::span<const std::size_t> places) {
        const auto group = static_cast<int>(chunk.number);
        Index row_bytes = 1;
        for (const std::size_t place : places)
            row_bytes += array_bytes(stored_column(group, all_->routes[place].leaf), group, place) / chunk.rows;
        return std::clamp<Index>(most_bytes_at_once / row_bytes, 1, most_rows_at_once);
    }

    /// Arrow holds a page as it is stored, a page and a dictionary that are inflated, and one record batch.
    static Index working_bytes(const StoredColumn& stored, Index rows, Index row_bytes) {
        constexpr Index usual_page_bytes = 1 << 20;
        const Index stored_page = std::min(bounded(stored.compressed_bytes), usual_page_bytes);
        const Index inflated_pages = std::min(bounded(stored.plain_bytes), 2 * usual_page_bytes);
        const Index batch = std::min(row_bytes * std::min(rows, most_rows_at_once), most_bytes_at_once);
        return stored_page + inflated_pages + std::max(row_bytes, batch);
    }

    static Nulls nulls_of(const StoredColumn& stored) {
        if (!stored.is_nullable) return Nulls::none;
        // In a list, writers differ in what they count as a null.
        if (!stored.null_count || stored.is_in_list) return Nulls::unknown;
        return *stored.null_count == 0 ? Nulls::none : Nulls::some;
    }

    ColumnFacts facts_of(int group, Index rows, std::size_t place) {
        const StoredColumn stored = stored_column(group, all_->routes[place].leaf);
        const Index bytes = array_bytes(stored, group, place);
        return {.values = all_->columns[place].kind == Kind::numbers ? bounded(stored.values) : bytes,
                .working_bytes = working_bytes(stored, rows, bytes / rows),
                .nulls = nulls_of(stored)};
    }

    std::optional<ArrowColumns> all_;
    std::vector<std::optional<Index>> word_bytes_; ///< For each column, once it has been asked for.
};

} // namespace tensorloader::detail::table
