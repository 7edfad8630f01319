// Which columns of a table are decoded together.
#pragma once

#include <tensorloader/io/chunks/chunk_source.hpp>
#include <tensorloader/io/table/layout.hpp>

#include <algorithm>
#include <span>
#include <vector>

namespace tensorloader::detail::table {

/// A part's row has about a cache line. With more, fewer threads could share the decoding of a chunk, and each would
/// have more columns open. With less, reading a row would miss the processor's cache more often.
class TableParts {
public:
    explicit TableParts(const Layout& layout) {
        std::vector<std::size_t> first_parts;
        for (std::size_t field = 0; field < layout.schema.size(); ++field) {
            first_parts.push_back(parts.size());
            add_field(layout, field);
        }
        std::size_t field = 0;
        while (field < layout.schema.size()) field += add_bundle(layout, field, first_parts[field]);
    }

    std::vector<ChunkPart> parts;
    std::vector<std::vector<Use>> uses; ///< For each part.

private:
    void add_field(const Layout& layout, std::size_t field) {
        const Field& whole = layout.schema[field];
        const std::vector<Use>& all = layout.uses[field];
        if (whole.shape.is_variable()) {
            parts.push_back({field, 0, sizeof(Sequence)});
            uses.push_back(all);
            return;
        }
        const Index count = std::clamp<Index>(divide_up(bytes_of(whole), cache_line), 1, std::ssize(all));
        Index offset = 0;
        for (Index part = 0; part < count; ++part) {
            uses.emplace_back(all.begin() + part * std::ssize(all) / count,
                              all.begin() + (part + 1) * std::ssize(all) / count);
            Index bytes = 0;
            for (const Use& use : uses.back()) bytes += layout.columns[use.column].width() * size_of(whole.dtype);
            parts.push_back({field, offset, bytes});
            offset += bytes;
        }
    }

    /// Bundles the fields from `first` on that fit, if that is more than one. It returns how many fields it has dealt
    /// with.
    std::size_t add_bundle(const Layout& layout, std::size_t first, std::size_t first_part) {
        constexpr std::size_t most_columns = 16;
        ChunkPart bundle{.field = first, .offset = 0, .row_bytes = 0, .fields = 0};
        std::vector<Use> bundled;
        for (std::size_t field = first; field < layout.schema.size(); ++field) {
            const Field& next = layout.schema[field];
            const std::vector<Use>& own = layout.uses[field];
            if (next.shape.is_variable() || bundle.row_bytes + bytes_of(next) > cache_line) break;
            if (bundled.size() + own.size() > most_columns) break;
            bundle.row_bytes += bytes_of(next);
            ++bundle.fields;
            bundled.insert(bundled.end(), own.begin(), own.end());
        }
        if (bundle.fields < 2) return 1;
        // Such narrow fields have one part each.
        for (std::size_t i = 0; i < bundle.fields; ++i) parts[first_part + i].bundle = std::ssize(parts);
        parts.push_back(bundle);
        uses.push_back(bundled);
        return bundle.fields;
    }
};

} // namespace tensorloader::detail::table
