// Opens a table from its text.
#pragma once

#include "support/files.hpp"
#include "support/warnings.hpp"

#include <tensorloader/io/csv.hpp>

#include <sstream>

namespace csv_tables {

using Words = std::vector<std::string>;

inline tl::CsvTable open(const std::string& text, const tl::CsvOptions& options = {}) {
    return tl::open_csv(ScratchFolder().write("f.csv", text), options);
}

/// The features' names, and then each field's values.
inline std::string describe(const tl::CsvTable& table) {
    std::ostringstream out;
    for (const tl::CsvColumn& column : table.layout().features) out << column.name << ',';
    for (const tl::Field& field : table.schema()) {
        out << " |";
        for (const double value : as_doubles(table, field.name.c_str())) {
            if (tl::detail::is_nan(value))
                out << " nan";
            else
                out << ' ' << value;
        }
    }
    return out.str();
}

/// Describes a table that must give no warning.
inline std::string read(const std::string& text, const tl::CsvOptions& options = {}) {
    INFO(text);
    std::string result;
    CHECK_NO_WARNING(result = describe(open(text, options)));
    return result;
}

/// Describes a table that must give one warning, which has `words` in it.
inline std::string read_warned(const std::string& words, const std::string& text, const tl::CsvOptions& options = {}) {
    INFO(text);
    std::string result;
    CHECK_WARNING(words, result = describe(open(text, options)));
    return result;
}

} // namespace csv_tables
