// One Parquet file, read through Arrow.
#pragma once

#include <tensorloader/io/parquet/block_pool.hpp>
#include <tensorloader/io/parquet/check_marks.hpp>
#include <tensorloader/io/parquet/row_groups.hpp>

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

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::detail::table {

/// It keeps the parsed footer, and no descriptor.
class ParquetFile final : public RowGroups {
public:
    explicit ParquetFile(std::string path) : path_(std::move(path)) {
        check_parquet_marks(OpenFile(path_.c_str()));
        const std::unique_ptr<parquet::arrow::FileReader> reader = open(1, arrow::system_memory_pool());
        footer_ = reader->parquet_reader()->metadata();
        std::shared_ptr<arrow::Schema> schema;
        check(reader->GetSchema(&schema));
        Owned<ArrowSchema> exported;
        check(arrow::ExportSchema(*schema, &exported.value));
        set_schema(exported.value);
    }

private:
    std::vector<Index> rows_in_groups() override {
        std::vector<Index> rows(footer_->num_row_groups());
        for (int group = 0; group < std::ssize(rows); ++group) rows[group] = footer_->RowGroup(group)->num_rows();
        return rows;
    }

    StoredColumn stored_column(int group, int leaf) override {
        const std::unique_ptr<parquet::ColumnChunkMetaData> stored = footer_->RowGroup(group)->ColumnChunk(leaf);
        const parquet::ColumnDescriptor& descriptor = *footer_->schema()->Column(leaf);
        StoredColumn found{.values = stored->num_values(),
                           .compressed_bytes = stored->total_compressed_size(),
                           .plain_bytes = stored->total_uncompressed_size(),
                           .has_dictionary = stored->has_dictionary_page(),
                           .is_nullable = descriptor.max_definition_level() > 0,
                           .is_in_list = descriptor.max_repetition_level() > 0};
        if (!found.is_nullable) return found;
        const std::shared_ptr<parquet::Statistics> statistics = stored->statistics();
        if (statistics && statistics->HasNullCount()) found.null_count = statistics->null_count();
        return found;
    }

    Index mean_word_bytes(int group, int leaf) override {
        const std::unique_ptr<parquet::arrow::FileReader> reader = open(1, arrow::system_memory_pool());
        const std::unique_ptr<parquet::PageReader> pages =
            reader->parquet_reader()->RowGroup(group)->GetColumnPageReader(leaf);
        const std::shared_ptr<parquet::Page> page = pages->NextPage();
        const bool is_dictionary = page && page->type() == parquet::PageType::DICTIONARY_PAGE;
        const Index words = is_dictionary ? static_cast<const parquet::DictionaryPage&>(*page).num_values() : 0;
        return words > 0 ? page->size() / words : 0;
    }

    void decode(int group, const std::vector<int>& leaves, Index batch_rows, DecodingMemory& memory,
                const TakeBatch& take) override {
        BlockPool pool(memory.working());
        const std::unique_ptr<parquet::arrow::FileReader> reader = open(batch_rows, &pool);
        const std::unique_ptr<arrow::RecordBatchReader> batches =
            checked(reader->GetRecordBatchReader({group}, leaves));
        Owned<ArrowSchema> schema;
        check(arrow::ExportSchema(*batches->schema(), &schema.value));
        while (true) {
            const std::shared_ptr<arrow::RecordBatch> batch = checked(batches->Next());
            if (!batch) return;
            check(batch->Validate());
            Owned<ArrowArray> array;
            check(arrow::ExportRecordBatch(*batch, &array.value));
            take(schema.value, array.value);
        }
    }

    static void check(const arrow::Status& status) {
        if (status.ok()) return;
        if (status.IsOutOfMemory()) fail_in_machine({"out of memory: ", status.message()});
        fail({"Arrow cannot read it: ", status.message()});
    }

    template <std::movable T> static T checked(arrow::Result<T> result) {
        check(result.status());
        return std::move(result).ValueUnsafe();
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

    std::string path_;
    std::shared_ptr<parquet::FileMetaData> footer_;
};

} // namespace tensorloader::detail::table
