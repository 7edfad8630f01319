// Defines the entry point of arrow.hpp.
#pragma once

#include <tensorloader/dataset/split.hpp>
#include <tensorloader/ext/arrow.hpp>
#include <tensorloader/io/table/arrow_values.hpp>
#include <tensorloader/io/table/row_writer.hpp>

#include <cstring>
#include <memory>
#include <utility>
#include <vector>

namespace tensorloader {
namespace detail::table {

/// One record batch, and each field's rows in it.
struct ArrowBatch {
    Owned<ArrowArray> array;
    std::vector<DecodedRows> fields;
};

using ArrowBatches = std::vector<std::unique_ptr<ArrowBatch>>;

class ArrowDataset final : public DatasetBody {
public:
    /// No batch is empty. `starts` has the index at which each starts, and then the size.
    ArrowDataset(ArrowBatches batches, std::vector<Index> starts, Schema fields, Origin from)
        : DatasetBody(starts.back(), std::move(fields), std::move(from)), batches_(std::move(batches)),
          starts_(std::move(starts)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        for (std::size_t k = 0; k < indices.size(); ++k) {
            const Index batch = last_start_up_to(starts_, indices[k]);
            const Index row = indices[k] - starts_[batch];
            for (std::size_t field = 0; field < schema.size(); ++field) {
                if (!rows.wants(field)) continue;
                const DecodedRows& stored = batches_[batch]->fields[field];
                const Index bytes = rows.columns[field].row_bytes;
                std::memcpy(rows.at(field, k), stored.data + row * bytes, bytes);
                if (stored.rejects(row)) rows.context->rejected.add(rows.target(k).batch_row, stored.reason(row));
            }
        }
    }

    FieldInMemory in_memory(std::size_t field) const override {
        if (schema[field].shape.is_variable() || batches_.empty()) return {};
        std::vector<FieldInMemory> pieces;
        for (const std::unique_ptr<ArrowBatch>& batch : batches_) {
            if (batch->fields[field].rejects_any()) return {};
            pieces.emplace_back(batch->fields[field].data, bytes_of(schema[field]));
        }
        return pieces.size() == 1 ? pieces[0] : FieldInMemory(std::move(pieces), starts_.data());
    }

    /// The samples that no field rejects.
    std::vector<Index> good_samples() const {
        std::vector<Index> good;
        for (std::size_t batch = 0; batch < batches_.size(); ++batch) {
            const std::vector<DecodedRows>& fields = batches_[batch]->fields;
            for (Index row = 0; row < fields[0].count(); ++row) {
                const auto rejects = [&](const DecodedRows& stored) { return stored.rejects(row); };
                if (std::none_of(fields.begin(), fields.end(), rejects)) good.push_back(starts_[batch] + row);
            }
        }
        return good;
    }

private:
    ArrowBatches batches_;
    std::vector<Index> starts_;
};

/// Its errors leave it to the caller to name the function.
class StreamReader {
public:
    explicit StreamReader(ArrowArrayStream& given) {
        stream_.value = given;
        given.release = nullptr;
    }

    AnyDataset read(const TableOptions& options) {
        check(stream_.value.get_schema(&stream_.value, &schema_.value));
        const ArrowColumns all(schema_.value);
        const Layout layout(all.columns, options);
        for (const std::size_t place : layout.places_in(all.columns)) routes_.push_back(all.routes[place]);

        // The codes depend on every batch, so no rows can be made before the last has come.
        ArrowBatches batches = take_batches();
        for (const Use& use : layout.to_gather)
            for (const std::unique_ptr<ArrowBatch>& batch : batches) use.codes->add_all(values_of(*batch, use));
        Origin origin{.meanings = layout.finish_codes()};
        std::vector<Index> starts{0};
        for (const std::unique_ptr<ArrowBatch>& batch : batches) {
            starts.push_back(starts.back() + batch->array.value.length);
            make_rows(layout, *batch, starts[starts.size() - 2]);
        }
        if (has_sequences_) origin.stored_row_bytes = bytes_ / static_cast<double>(std::max<Index>(starts.back(), 1));

        const auto table = std::make_shared<const ArrowDataset>(std::move(batches), starts, layout.schema, origin);
        if (options.missing != Missing::drop || table->size == 0) return AnyDataset(Body(table));
        check_listed(table->size, "Missing::drop");
        std::vector<Index> good = table->good_samples();
        if (good.empty()) fail_all_dropped(source, table->size);
        return make_subset(table, std::move(good), ChosenBy::library);
    }

private:
    static constexpr const char* source = "the Arrow stream";

    void check(int status) {
        if (status == 0) return;
        const char* message = stream_.value.get_last_error(&stream_.value);
        fail({"the stream failed: ", message != nullptr ? message : std::strerror(status)});
    }

    ArrowBatches take_batches() {
        ArrowBatches batches;
        while (true) {
            auto batch = std::make_unique<ArrowBatch>();
            check(stream_.value.get_next(&stream_.value, &batch->array.value));
            if (batch->array.value.release == nullptr) return batches;
            if (batch->array.value.length > 0) batches.push_back(std::move(batch));
        }
    }

    Values values_of(const ArrowBatch& batch, const Use& use) const {
        return ArrowValues::of(schema_.value, batch.array.value, routes_[use.column]);
    }

    /// A batch is released at once if no field points into it.
    void make_rows(const Layout& layout, ArrowBatch& batch, Index first_row) {
        ArrowArray& array = batch.array.value;
        bool is_needed = false;
        for (std::size_t field = 0; field < layout.schema.size(); ++field) {
            std::vector<Values> values;
            for (const Use& use : layout.uses[field]) values.push_back(values_of(batch, use));
            DecodedRows& rows = batch.fields.emplace_back(source, first_row, array.length);
            RowWriter(layout, layout.uses[field], rows, ValuesLast::yes).write(values);
            if (layout.schema[field].shape.is_variable() || rows.data == values[0].borrowed) is_needed = true;
            count_bytes(layout.schema[field], rows);
        }
        if (!is_needed) array.release(&array);
    }

    void count_bytes(const Field& field, const DecodedRows& rows) {
        if (!field.shape.is_variable()) {
            bytes_ += static_cast<double>(rows.count() * bytes_of(field));
            return;
        }
        has_sequences_ = true;
        Index entries = 0;
        for (const Sequence& row : std::span(reinterpret_cast<const Sequence*>(rows.data), rows.count()))
            entries += row.length;
        bytes_ += static_cast<double>(entries * entry_bytes(field));
    }

    Owned<ArrowArrayStream> stream_;
    Owned<ArrowSchema> schema_;
    std::vector<ArrowColumns::Route> routes_; ///< Of each of the layout's columns.
    double bytes_ = 0;                        ///< Of all values of all fields.
    bool has_sequences_ = false;
};

} // namespace detail::table

TENSORLOADER_ENTRY AnyDataset from_arrow(ArrowArrayStream* stream, const TableOptions& options) try {
    if (stream == nullptr || stream->release == nullptr)
        detail::fail({"the stream is null, or has been released. A stream can be read only once."});
    return detail::table::StreamReader(*stream).read(options);
} catch (const Error&) {
    detail::fail_nested({"from_arrow"});
} catch (...) {
    detail::rethrow_as_error("from_arrow");
}

} // namespace tensorloader
