// One Parquet file, read through Arrow.
#pragma once

#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/io/other_format.hpp>
#include <tensorloader/io/parquet/block_pool.hpp>
#include <tensorloader/io/table/arrow_values.hpp>
#include <tensorloader/io/table/table_file.hpp>

#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::detail::table {

/// It keeps the parsed footer, and no descriptor.
class ParquetFile final : public TableFile {
public:
    explicit ParquetFile(std::string path) : path_(std::move(path)) {
        check_marks(OpenFile(path_.c_str()));
        const std::unique_ptr<parquet::arrow::FileReader> reader = open(1, arrow::system_memory_pool());
        footer_ = reader->parquet_reader()->metadata();
        std::shared_ptr<arrow::Schema> schema;
        check(reader->GetSchema(&schema));
        Owned<ArrowSchema> exported;
        check(arrow::ExportSchema(*schema, &exported.value));
        all_.emplace(exported.value);
        word_bytes_.resize(all_->columns.size());
    }

    const std::vector<Column>& columns() const override { return all_->columns; }

    std::vector<Chunk> chunks(std::span<const std::size_t> places) override {
        std::vector<Chunk> found;
        Index first_row = 0;
        for (int number = 0; number < footer_->num_row_groups(); ++number) {
            const std::unique_ptr<parquet::RowGroupMetaData> group = footer_->RowGroup(number);
            const Index rows = group->num_rows();
            if (rows < 0 || rows > max_size - first_row) fail({"a row group has ", rows, " rows. It is damaged."});
            if (rows == 0) continue;
            Chunk& chunk = found.emplace_back(Chunk{.number = number, .first_row = first_row, .rows = rows});
            for (const std::size_t place : places) chunk.facts.push_back(facts_of(*group, number, place));
            first_row += rows;
        }
        return found;
    }

    void read(const Chunk& chunk, std::span<const std::size_t> places, DecodingMemory& memory,
              const Consumer& consume) override {
        // Arrow gives the columns in the file's order, and each once.
        std::vector<int> leaves;
        for (const std::size_t place : places) leaves.push_back(all_->routes[place].leaf);
        std::sort(leaves.begin(), leaves.end());
        leaves.erase(std::unique(leaves.begin(), leaves.end()), leaves.end());

        const auto group = static_cast<int>(chunk.number);
        BlockPool pool(memory.working());
        const std::unique_ptr<parquet::arrow::FileReader> reader = open(rows_at_once(group, places), &pool);
        const std::unique_ptr<arrow::RecordBatchReader> batches =
            checked(reader->GetRecordBatchReader({group}, leaves));
        Owned<ArrowSchema> schema;
        check(arrow::ExportSchema(*batches->schema(), &schema.value));
        const ArrowColumns given(schema.value);
        if (given.columns.size() != leaves.size()) fail({"Arrow cannot read these columns apart from the others."});
        while (true) {
            const std::shared_ptr<arrow::RecordBatch> batch = checked(batches->Next());
            if (!batch) return;
            check(batch->Validate());
            Owned<ArrowArray> array;
            check(arrow::ExportRecordBatch(*batch, &array.value));
            std::vector<Values> values;
            for (const std::size_t place : places) {
                const Index i =
                    std::lower_bound(leaves.begin(), leaves.end(), all_->routes[place].leaf) - leaves.begin();
                if (given.columns[i].type_name() != all_->columns[place].type_name())
                    fail({"Arrow cannot read the column \"", all_->columns[place].name, "\" apart from the others."});
                values.push_back(ArrowValues::of(schema.value, array.value, given.routes[i]));
            }
            consume(values);
        }
    }

private:
    // Each further batch has to bring every column's dictionary back into the processor's cache.
    static constexpr Index most_rows_at_once = 65536;
    static constexpr Index most_bytes_at_once = 8 << 20;

    static void check(const arrow::Status& status) {
        if (status.ok()) return;
        if (status.IsOutOfMemory()) fail_in_machine({"out of memory: ", status.message()});
        fail({"Arrow cannot read it: ", status.message()});
    }

    template <std::movable T> static T checked(arrow::Result<T> result) {
        check(result.status());
        return std::move(result).ValueUnsafe();
    }

    /// Arrow has one message for all of these.
    static void check_marks(const OpenFile& file) {
        constexpr Index mark_bytes = 4;
        const std::string start = file.read_part(0, format_probe_bytes);
        const std::string end = file.read_part(std::max<Index>(file.size() - mark_bytes, 0), mark_bytes);
        if (end == "PAR1") return;
        if (end == "PARE") fail({"it is encrypted, which is not supported."});
        if (start.starts_with("PAR1"))
            fail({"it is cut short: it starts as Parquet does, but has no footer. Download it again."});
        fail({other_format(start, "it is not a Parquet file, which starts and ends with PAR1.")});
    }

    /// All work is done on the calling thread, a page at a time.
    std::unique_ptr<parquet::arrow::FileReader> open(Index batch_rows, arrow::MemoryPool* pool) const {
        parquet::ReaderProperties of_file(pool);
        of_file.set_page_checksum_verification(true);
        of_file.enable_buffered_stream();
        parquet::ArrowReaderProperties of_arrow(/*use_threads=*/false);
        of_arrow.set_pre_buffer(false);
        of_arrow.set_batch_size(batch_rows);
        parquet::arrow::FileReaderBuilder builder;
        check(builder.Open(checked(arrow::io::ReadableFile::Open(path_, pool)), of_file, footer_));
        return checked(builder.memory_pool(pool)->properties(of_arrow)->Build());
    }

    /// A damaged footer may hold any number.
    static Index bounded(std::int64_t count) { return std::clamp<Index>(count, 0, Index{1} << 48); }

    /// What one column of a row group comes to in Arrow's own arrays.
    Index array_bytes(const parquet::RowGroupMetaData& group, int group_number, std::size_t place) {
        const Column& column = all_->columns[place];
        const std::unique_ptr<parquet::ColumnChunkMetaData> stored = group.ColumnChunk(all_->routes[place].leaf);
        Index value_bytes = size_of(column.dtype);
        if (column.kind != Kind::numbers && stored->has_dictionary_page())
            value_bytes = word_bytes(group_number, place);
        const double all_values = static_cast<double>(bounded(stored->num_values())) * static_cast<double>(value_bytes);
        return std::max(bounded(convert<Index>(all_values)), bounded(stored->total_uncompressed_size()));
    }

    /// The footer has the size of a column of strings as it is stored, where one that is repeated is only a number. So
    /// this looks at one dictionary of the column, and returns the mean size of its strings.
    Index word_bytes(int group_number, std::size_t place) {
        if (!word_bytes_[place]) {
            const std::unique_ptr<parquet::arrow::FileReader> reader = open(1, arrow::system_memory_pool());
            const std::unique_ptr<parquet::PageReader> pages =
                reader->parquet_reader()->RowGroup(group_number)->GetColumnPageReader(all_->routes[place].leaf);
            const std::shared_ptr<parquet::Page> page = pages->NextPage();
            const bool is_dictionary = page && page->type() == parquet::PageType::DICTIONARY_PAGE;
            const Index words = is_dictionary ? static_cast<const parquet::DictionaryPage&>(*page).num_values() : 0;
            word_bytes_[place] = words > 0 ? page->size() / words : 0;
        }
        return *word_bytes_[place];
    }

    Index rows_at_once(int group_number, std::span<const std::size_t> places) {
        const std::unique_ptr<parquet::RowGroupMetaData> group = footer_->RowGroup(group_number);
        Index row_bytes = 1;
        for (const std::size_t place : places)
            row_bytes += array_bytes(*group, group_number, place) / group->num_rows();
        return std::clamp<Index>(most_bytes_at_once / row_bytes, 1, most_rows_at_once);
    }

    ColumnFacts facts_of(const parquet::RowGroupMetaData& group, int group_number, std::size_t place) {
        constexpr Index usual_page_bytes = 1 << 20;
        const Column& column = all_->columns[place];
        const int leaf = all_->routes[place].leaf;
        const std::unique_ptr<parquet::ColumnChunkMetaData> stored = group.ColumnChunk(leaf);
        const Index plain_bytes = bounded(stored->total_uncompressed_size());
        const Index bytes = array_bytes(group, group_number, place);
        ColumnFacts found{.values = column.kind == Kind::numbers ? bounded(stored->num_values()) : bytes};

        // Arrow holds a page as it is stored, a page and a dictionary that are inflated, and some rows.
        const Index row_bytes = bytes / group.num_rows();
        found.working_bytes =
            std::min(bounded(stored->total_compressed_size()), usual_page_bytes) +
            std::min(plain_bytes, 2 * usual_page_bytes) +
            std::max(row_bytes,
                     std::min(row_bytes * std::min<Index>(group.num_rows(), most_rows_at_once), most_bytes_at_once));

        const parquet::ColumnDescriptor& descriptor = *footer_->schema()->Column(leaf);
        if (descriptor.max_definition_level() == 0) return found;
        const std::shared_ptr<parquet::Statistics> statistics = stored->statistics();
        found.nulls = Nulls::unknown;
        // In a list, writers differ in what they count as a null.
        if (statistics && statistics->HasNullCount() && descriptor.max_repetition_level() == 0)
            found.nulls = statistics->null_count() == 0 ? Nulls::none : Nulls::some;
        return found;
    }

    std::string path_;
    std::shared_ptr<parquet::FileMetaData> footer_;
    std::optional<ArrowColumns> all_;
    std::vector<std::optional<Index>> word_bytes_; ///< For each column, once it has been asked for.
};

} // namespace tensorloader::detail::table
