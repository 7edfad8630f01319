// Defines the entry points of csv.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/csv.hpp>
#include <tensorloader/io/csv/assembler.hpp>
#include <tensorloader/io/csv/layout_format.hpp>
#include <tensorloader/io/csv/strings.hpp>
#include <tensorloader/io/packed_if_faster.hpp>
#include <tensorloader/io/replace_file.hpp>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorloader {
namespace detail::csv {

inline void check_options(const CsvOptions& options) {
    constexpr int max_threads = 1024;
    if (const char mark = options.separator.value_or(',');
        is_line_end(mark) || is_digit(mark) || std::string_view("\".+-eE").find(mark) != std::string_view::npos)
        fail({"the separator cannot be a quote, a line end or part of a number."});
    if (const char mark = options.decimal.value_or('.'); mark != '.' && mark != ',')
        fail({"decimal must be '.' or ','."});
    if (options.skip_lines < 0) fail({"skip_lines is ", options.skip_lines, ". It cannot be negative."});
    if (const int threads = options.threads.value_or(1); threads < 1 || threads > max_threads)
        fail({"threads is ", threads, ". It must be from 1 to ", max_threads, ", or left out for the default."});
    const bool chooses_columns = options.label || options.weight || !options.features.empty() ||
                                 !options.ignore.empty() || !options.categorical.empty() || !options.fields.empty();
    if (options.like && chooses_columns)
        fail({"like already chooses the columns. Leave out label, weight, features, ignore, categorical and fields."});
    Schema schema;
    for (const TableField& field : options.fields) {
        if (field.columns.empty()) fail({"the field ", show(field.name), " has no columns. List at least one."});
        schema.push_back({field.name, field.dtype});
    }
    if (!options.features.empty()) schema.push_back({"features"});
    if (options.label) schema.push_back({"label"});
    if (options.weight) schema.push_back({"weight"});
    if (!schema.empty()) check_schema(schema);
}

/// Returns the options, with what `like` remembers in place of the defaults.
inline CsvOptions with_remembered(CsvOptions options) {
    if (!options.like) return options;
    if (options.like->missing_words && has_default_missing_words(options))
        options.missing_words = *options.like->missing_words;
    if (bits_without_sign(options.fill) == 0) options.fill = options.like->fill;
    return options;
}

} // namespace detail::csv

TENSORLOADER_ENTRY CsvTable::CsvTable(detail::csv::Assembler&& table)
    : AnyDataset(table.make_data()), layout_(std::make_shared<const CsvLayout>(std::move(table.layout))),
      missing_(table.missing), dropped_(table.dropped) {}

TENSORLOADER_ENTRY std::vector<std::string> CsvTable::strings(const ColumnKey& column) const try {
    return detail::csv::strings_of(*layout_, *detail_body(*this), column);
} catch (...) {
    detail::rethrow_as_error("strings");
}

TENSORLOADER_ENTRY CsvTable open_csv(const PathList& files, const CsvOptions& options) {
    std::optional<CsvTable> table;
    std::vector<std::string> warnings;
    try {
        if (files.paths().empty()) detail::fail({"open_csv: the list of files is empty. Give at least one."});
        detail::csv::about(files.paths()[0], [&] { detail::csv::check_options(options); });
        const CsvOptions settled = detail::csv::with_remembered(options);
        detail::csv::ParsedTable parsed(files.paths(), settled);
        detail::csv::Assembler assembler(parsed, settled);
        warnings = std::move(assembler.warnings);
        detail::csv::about(parsed.name(), [&] { table.emplace(std::move(assembler)); });
    } catch (...) {
        detail::rethrow_as_error(files.paths().empty() ? "open_csv" : files.paths()[0].c_str());
    }
    // This comes after the file's text has been freed, so it needs no more memory than reading did.
    static_cast<AnyDataset&>(*table) = detail::packed_if_faster(*table);
    // What a handler throws reaches the caller unchanged.
    for (const std::string& warning : warnings) detail::warn({warning});
    return *table;
}

TENSORLOADER_ENTRY std::string CsvLayout::to_string() const try {
    const std::string lines = detail::csv::layout_lines(*this);
    return detail::join({lines, "check ", detail::csv::layout_checksum(lines), "\n"});
} catch (...) {
    detail::rethrow_as_error("CsvLayout::to_string");
}

TENSORLOADER_ENTRY CsvLayout CsvLayout::parse(std::string_view text) try {
    return detail::csv::LayoutParser(text).parse();
} catch (...) {
    detail::rethrow_as_error("CsvLayout::parse");
}

TENSORLOADER_ENTRY void CsvLayout::save(const std::filesystem::path& path) const try {
    replace_file(path, to_string());
} catch (...) {
    detail::rethrow_as_error(path.c_str());
}

TENSORLOADER_ENTRY CsvLayout CsvLayout::load(const std::filesystem::path& path) try {
    CsvLayout layout;
    detail::csv::about(path, [&] {
        const detail::OpenFile file(path.c_str());
        // A large file of another kind is refused by its first bytes.
        char start[detail::csv::text_probe_bytes];
        const Index count = detail::csv::read_piece(path, 0, start, sizeof start);
        if (count > 0) detail::csv::LayoutParser({start, static_cast<std::size_t>(count)}).take_version();
        detail::Team alone(1);
        layout = parse(detail::csv::FileCopy(path, file, alone).bytes());
    });
    return layout;
} catch (...) {
    detail::rethrow_as_error(path.c_str());
}

} // namespace tensorloader
