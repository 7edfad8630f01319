// What open_csv tells about a table's columns.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/index.hpp>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader {

struct CsvColumn {
    std::string name{};                    ///< Empty if there is no header.
    Index number = 0;                      ///< Its index in the file, from 0.
    std::vector<std::string> categories{}; ///< Each code's name, in sorted order. Empty for a column of numbers.
    Index missing = 0;                     ///< Its missing cells, in dropped rows too.

    bool operator==(const CsvColumn&) const = default;
};

/// The columns behind one of `CsvOptions::fields`.
struct CsvField {
    std::string name{};
    std::vector<CsvColumn> columns{};
    DType dtype = DType::f32;

    bool operator==(const CsvField&) const = default;
};

/// The columns behind a table's fields. The order of the members is part of the interface: new ones go last. The
/// functions come with csv.hpp.
struct CsvLayout {
    std::vector<CsvColumn> features{};
    std::optional<CsvColumn> label{};
    std::optional<CsvColumn> weight{};
    DType label_type = DType::i64;
    Index columns = 0; ///< Counts the file's columns, read or not.
    char decimal = 0;  ///< The file's mark, if a cell or an option showed it.
    std::vector<CsvField> fields{};
    std::optional<std::vector<std::string>> missing_words{}; ///< Left out if they were the default ones.
    float fill = 0;

    bool operator==(const CsvLayout&) const = default;

    /// Returns lines of ASCII text with a version and a checksum, which every later release will read.
    std::string to_string() const;
    /// Reads what `to_string` wrote. White space and a byte-order mark make no difference.
    static CsvLayout parse(std::string_view text);

    /// Writes `to_string()` through a temporary file and a rename.
    void save(const std::filesystem::path& path) const;
    static CsvLayout load(const std::filesystem::path& path);
};

} // namespace tensorloader
