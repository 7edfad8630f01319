// Opens the files of any format of tables as a dataset.
#pragma once

#include <tensorloader/dataset/split.hpp>
#include <tensorloader/io/table/table_dataset.hpp>

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::detail::table {

/// Under Missing::drop, the samples are those that no decoded part rejects. A part is decoded for this only if its file
/// does not say that it has no nulls.
inline AnyDataset without_null_rows(const std::shared_ptr<const TableDataset>& table, const TableFiles& files,
                                    const TableParts& parts) {
    std::vector<std::vector<char>> is_dropped(files.chunks.size());
    in_parallel("finding a table's nulls", "chunks", std::ssize(files.chunks), [&](Index chunk) {
        const auto may_have_nulls = [&](const Use& use) {
            return files.chunks[chunk].chunk.facts[use.column].nulls != Nulls::none;
        };
        const auto mark = [&](const DecodedRows& rows) {
            if (!rows.rejects_any()) return;
            is_dropped[chunk].resize(rows.count());
            for (Index row = 0; row < rows.count(); ++row)
                if (rows.rejects(row)) is_dropped[chunk][row] = 1;
        };
        for (Index part = 0; part < std::ssize(parts.uses); ++part) {
            const std::vector<Use>& uses = parts.uses[part];
            const bool is_read = table->is_read(part, [](std::size_t /*field*/) { return true; });
            if (is_read && std::any_of(uses.begin(), uses.end(), may_have_nulls))
                table->with_part(chunk, part, Effort::wait, mark);
        }
    });
    const auto drops_none = [](const std::vector<char>& marks) { return marks.empty(); };
    if (std::all_of(is_dropped.begin(), is_dropped.end(), drops_none)) return AnyDataset(Body(table));

    check_listed(table->size, "Missing::drop");
    std::vector<Index> kept;
    for (Index chunk = 0; chunk < std::ssize(is_dropped); ++chunk)
        for (Index row = 0; row < table->rows_in(chunk); ++row)
            if (is_dropped[chunk].empty() || is_dropped[chunk][row] == 0) kept.push_back(table->start_of(chunk) + row);
    if (kept.empty()) fail_all_dropped(files.path_of(files.chunks[0]), table->size);
    return make_subset(table, std::move(kept), ChosenBy::library);
}

inline AnyDataset open_table(const std::vector<std::string>& paths, const TableOptions& options, OpenTableFile open) {
    auto owned = std::make_unique<const TableFiles>(paths, options, std::move(open));
    const TableFiles& files = *owned;
    files.gather_codes();
    const TableParts parts(files.layout());
    const auto table = std::make_shared<const TableDataset>(std::move(owned), parts, options.cache);
    return options.missing == Missing::drop ? without_null_rows(table, files, parts) : AnyDataset(Body(table));
}

} // namespace tensorloader::detail::table
