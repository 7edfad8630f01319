// The options of open_csv as flags, for the examples that read tables.
#pragma once

#include <tensorloader/io/csv.hpp>

#include <CLI/CLI.hpp>

#include <charconv>
#include <map>
#include <optional>
#include <string>
#include <system_error>
#include <vector>

namespace tl = tensorloader;

/// Takes an integer as a column's index, and anything else as its name.
inline tl::ColumnKey column_key(const std::string& text) {
    tl::Index index = 0;
    const char* end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data(), end, index);
    if (parsed.ec == std::errc() && parsed.ptr == end) return index;
    return text;
}

/// Adds a flag that takes a list such as a,b, and calls `take` with each item.
template <class Take> void add_list_flag(CLI::App& app, const char* flag, Take take, const char* description) {
    const auto take_all = [take](const std::vector<std::string>& items) {
        for (const std::string& item : items) take(item);
    };
    app.add_option_function<std::vector<std::string>>(flag, take_all, description)
        ->delimiter(',')
        ->allow_extra_args(false);
}

inline void add_column_flags(CLI::App& app, tl::CsvOptions& options) {
    const auto one_column = [&](const char* flag, std::optional<tl::ColumnKey>& key, const char* description) {
        const auto set = [&key](const std::string& text) { key = column_key(text); };
        app.add_option_function<std::string>(flag, set, description);
    };
    const auto many_columns = [&](const char* flag, std::vector<tl::ColumnKey>& keys, const char* description) {
        const auto add = [&keys](const std::string& text) { keys.push_back(column_key(text)); };
        add_list_flag(app, flag, add, description);
    };
    one_column("--label", options.label, "The label's column: a name, or a number from 0, or -1 for the last");
    one_column("--weight", options.weight, "The weight's column");
    many_columns("--features", options.features, "The features' columns, as a,b. By default, all the others");
    many_columns("--ignore", options.ignore, "Columns that are not read");
    many_columns("--categorical", options.categorical, "Columns that are text, even where they hold numbers");
}

inline void add_missing_cell_flags(CLI::App& app, tl::CsvOptions& options) {
    const std::map<std::string, tl::Missing> policies{{"keep", tl::Missing::keep},
                                                      {"drop", tl::Missing::drop},
                                                      {"fill", tl::Missing::fill},
                                                      {"refuse", tl::Missing::refuse}};
    const auto set_policy = [&options, policies](const std::string& name) { options.missing = policies.at(name); };
    app.add_option_function<std::string>("--missing", set_policy, "What becomes of missing cells")
        ->transform(CLI::IsMember(policies, CLI::ignore_case));
    app.add_option("--fill", options.fill, "The value for --missing fill");
    const auto add_word = [&options](const std::string& word) { options.missing_words.push_back(word); };
    add_list_flag(app, "--missing-words", add_word, "More words for a missing cell, as a,b");
}

inline char parse_separator(const std::string& text) {
    if (text == "tab" || text == "\\t") return '\t';
    if (text.size() != 1) throw CLI::ValidationError("--separator", "give one character, or tab");
    return text[0];
}

inline void add_dialect_flags(CLI::App& app, tl::CsvOptions& options) {
    const auto set_separator = [&options](const std::string& text) { options.separator = parse_separator(text); };
    app.add_option_function<std::string>("--separator", set_separator, "One character, or tab");
    const auto set_decimal = [&options](const std::string& mark) { options.decimal = mark[0]; };
    app.add_option_function<std::string>("--decimal", set_decimal, "The decimal mark")
        ->check(CLI::IsMember({".", ","}));
    app.add_option("--header", options.header, "Whether the first row names the columns: true or false");
    app.add_option("--ignore-case", options.ignore_case, "Whether Male and male are one category: true or false");
    app.add_option("--skip-lines", options.skip_lines, "Lines to pass over first");
}

/// Parsing the command line fills `options`, which must last until then.
inline void add_csv_flags(CLI::App& app, tl::CsvOptions& options) {
    add_column_flags(app, options);
    add_missing_cell_flags(app, options);
    add_dialect_flags(app, options);
}
