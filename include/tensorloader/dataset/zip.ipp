// Defines the entry point of zip.hpp.
#pragma once

#include <tensorloader/dataset/zip.hpp>

namespace tensorloader::detail {

class ZipDataset final : public DatasetBody {
public:
    explicit ZipDataset(std::vector<Body> parts)
        : DatasetBody(parts[0]->size, joined_schema(parts)), parts_(std::move(parts)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        RowSet part_rows = rows;
        for (const Body& part : parts_) {
            part_rows.fields = part->schema;
            part->read(indices, part_rows);
            part_rows.columns += part->schema.size();
        }
    }

    FieldInMemory in_memory(std::size_t field) const override {
        for (const Body& part : parts_) {
            if (field < part->schema.size()) return part->in_memory(field);
            field -= part->schema.size();
        }
        return {};
    }

    void advise(Index first, Index count, Advice advice) const override {
        for (const Body& part : parts_) part->advise(first, count, advice);
    }

private:
    static Schema joined_schema(const std::vector<Body>& parts) {
        Schema joined;
        for (const Body& part : parts) {
            if (part->size != parts[0]->size)
                fail({"zip: ", list_names(parts[0]->schema), " has ", parts[0]->size, " samples, but ",
                      list_names(part->schema), " has ", part->size, ". The parts must be equally long."});
            for (const Field& field : part->schema) joined.push_back(field);
        }
        return joined;
    }

    std::vector<Body> parts_;
};

TENSORLOADER_ENTRY AnyDataset make_zip(std::vector<Body> parts) { return make_dataset<ZipDataset>(std::move(parts)); }

} // namespace tensorloader::detail
