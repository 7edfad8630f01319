// Tables in CSV files, plain or gzipped. Needs fast_float; link with zlib.
#pragma once

#include <tensorloader/io/csv/assembler.hpp>

#include <filesystem>

namespace tensorloader {

/// A dataset in memory with the field "features" (f32, one value a column), and "label" and "weight" (f32) if they were
/// chosen.
class CsvTable : public AnyDataset, detail::ExtendsAnyDataset {
public:
    explicit CsvTable(detail::csv::Assembler&& table)
        : AnyDataset(table.make_data()), layout_(std::make_shared<const CsvLayout>(std::move(table.layout))),
          missing_(table.missing), dropped_(table.dropped) {}
    CsvTable(const CsvTable&) = default;
    CsvTable& operator=(const CsvTable&) = default;

    /// The names and categories of its columns. Give it as `like` to read a test file the same way.
    const CsvLayout& layout() const { return *layout_; }
    /// In the columns that were read, whatever became of them.
    Index missing_cells() const { return missing_; }
    Index dropped_rows() const { return dropped_; }

private:
    std::shared_ptr<const CsvLayout> layout_;
    Index missing_, dropped_;
};

namespace detail::csv {

inline void check_options(const CsvOptions& options) {
    if (const char mark = options.separator.value_or(',');
        is_line_end(mark) || is_digit(mark) || std::string_view("\".+-eE").find(mark) != std::string_view::npos)
        fail({"the separator cannot be a quote, a line end or part of a number."});
    if (const char mark = options.decimal.value_or('.'); mark != '.' && mark != ',')
        fail({"decimal must be '.' or ','."});
    if (options.skip_lines < 0) fail({"skip_lines is ", options.skip_lines, ". It cannot be negative."});
    if (const int threads = options.threads.value_or(1); threads < 1 || threads > 1024)
        fail({"threads is ", threads, ". It must be from 1 to 1024, or left out for the default."});
}

} // namespace detail::csv

/// Finds the separator, the decimal mark, a title and a header by itself, and asks where the file is ambiguous.
inline CsvTable open_csv(const std::filesystem::path& path, const CsvOptions& options = {}) try {
    detail::csv::check_options(options);
    const detail::csv::Text text(path.c_str());
    try {
        return CsvTable(detail::csv::Assembler(text, options));
    } catch (const detail::csv::Fault& fault) {
        detail::fail({text.line(fault.at), fault.message});
    }
} catch (const Error&) {
    detail::fail_nested({path.string()});
}

} // namespace tensorloader
