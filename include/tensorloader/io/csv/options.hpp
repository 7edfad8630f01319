// What open_csv is told.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/io/csv/layout.hpp>
#include <tensorloader/io/missing.hpp>
#include <tensorloader/io/table_field.hpp>

#include <optional>
#include <string>
#include <vector>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last. What is left out is found from the file.
struct CsvOptions {
    std::optional<ColumnKey> label{};
    std::optional<ColumnKey> weight{};
    std::vector<ColumnKey> features{};    ///< In this order. By default all the others, or none beside `fields`.
    std::vector<ColumnKey> ignore{};      ///< Columns that are not read.
    std::vector<ColumnKey> categorical{}; ///< Columns that are text, even where they hold numbers.
    /// Another table's layout, in place of the five above and `fields`: the same columns get the same places and codes.
    /// Its label and weight may be absent from a file with a header. Its `missing_words` and `fill` hold unless others
    /// than the defaults are given here.
    std::optional<CsvLayout> like{};
    Missing missing = Missing::keep;
    float fill = 0;
    bool unknown_is_missing = false; ///< Whether a category that `like` lacks is a missing cell, and not an error.
    /// These are missing cells, as an empty one is. Each counts as given, in capitals and in small letters.
    std::vector<std::string> missing_words{"NA", "N/A", "NaN", "?", "null", "#N/A"};
    /// By default i64 if every label is a category or a whole number, and else f32.
    std::optional<DType> label_type{};
    std::optional<char> separator{}; ///< A space stands for any run of spaces and tabs.
    std::optional<char> decimal{};   ///< '.' or ','.
    std::optional<bool> header{};
    Index skip_lines = 0;
    std::optional<int> threads{}; ///< By default the cores that this process may use, and at most 16.
    /// Whether "Male" and "male" are one category, named in small letters. If left out, such a pair among classes
    /// is an error.
    std::optional<bool> ignore_case{};
    /// Fields of any type. An integer type holds whole numbers exactly, and the codes of text.
    std::vector<TableField> fields{};
};

} // namespace tensorloader
