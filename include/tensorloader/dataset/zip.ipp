// Defines the entry point of zip.hpp.
#pragma once

#include <tensorloader/dataset/zip.hpp>

namespace tensorloader::detail {

class ZipDataset final : public DatasetBody {
public:
    explicit ZipDataset(std::vector<Body> parts)
        : DatasetBody(parts[0]->size, joined_schema(parts), joined_origin(parts)), parts_(std::move(parts)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        RowSet part_rows = rows;
        for (const Body& part : parts_) {
            part_rows.fields = part->schema;
            if (part_rows.wanted_count() > 0) part->read(indices, part_rows);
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

    void advise(const PagingHint& hint) const override {
        PagingHint part_hint = hint;
        for (const Body& part : parts_) {
            bool is_wanted = false;
            for (std::size_t field = 0; field < part->schema.size(); ++field)
                is_wanted = is_wanted || part_hint.wants(field);
            if (is_wanted) part->advise(part_hint);
            if (part_hint.wanted != nullptr) part_hint.wanted += part->schema.size();
        }
    }

    /// These are the fewest chunks that any part has, because each of them covers consecutive chunks of the others. A
    /// light part, such as the labels beside images, has no say: it can stay in the cache.
    std::vector<Index> chunk_starts() const override {
        constexpr double light_share = 1.0 / 16;
        double heaviest = 0;
        for (const Body& part : parts_) heaviest = std::max(heaviest, part->stored_row_bytes());
        std::vector<Index> fewest;
        for (const Body& part : parts_) {
            if (part->stored_row_bytes() < light_share * heaviest) continue;
            std::vector<Index> starts = part->chunk_starts();
            if (!starts.empty() && (fewest.empty() || starts.size() < fewest.size())) fewest = std::move(starts);
        }
        return fewest;
    }

private:
    static Origin joined_origin(const std::vector<Body>& parts) {
        Origin joined;
        for (const Body& part : parts) {
            joined.files.add_beside(part->origin.files);
            joined.inherit(part->origin);
            joined.stored_row_bytes += part->stored_row_bytes();
            for (std::size_t field = 0; field < part->schema.size(); ++field)
                joined.meanings.push_back(part->origin.meaning_of(field));
        }
        return joined;
    }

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
