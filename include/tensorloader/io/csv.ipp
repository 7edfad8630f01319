// Defines the entry points of csv.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/csv.hpp>
#include <tensorloader/io/csv/assembler.hpp>

#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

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
}

} // namespace detail::csv

TENSORLOADER_ENTRY CsvTable::CsvTable(detail::csv::Assembler&& table)
    : AnyDataset(table.make_data()), layout_(std::make_shared<const CsvLayout>(std::move(table.layout))),
      missing_(table.missing), dropped_(table.dropped) {}

TENSORLOADER_ENTRY CsvTable open_csv(const std::filesystem::path& path, const CsvOptions& options) try {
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
