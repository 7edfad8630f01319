// What open_csv is told, and what it tells about a table's columns.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/index.hpp>

#include <concepts>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader {

/// A column's name, in any letter case, or its index: 0 is the first and -1 the last.
struct ColumnKey {
    ColumnKey(const char* text) : name(text) {}
    ColumnKey(std::string text) : name(std::move(text)) {}
    template <std::integral T> ColumnKey(T place) : number(static_cast<Index>(place)) {}

    std::string name;
    std::optional<Index> number;
};

/// What becomes of a missing cell in a column that is used.
enum class Missing {
    keep,  ///< It becomes NaN.
    drop,  ///< Its row is left out.
    fill,  ///< It becomes `CsvOptions::fill`, or in text the code after the last. For a label or weight it is an error.
    refuse ///< It is an error.
};

struct CsvColumn {
    std::string name{};                    ///< Empty if there is no header.
    Index number = 0;                      ///< Its index in the file, from 0.
    std::vector<std::string> categories{}; ///< Each code's name, in sorted order. Empty for a column of numbers.
    Index missing = 0;                     ///< Its missing cells, in dropped rows too.
};

/// The columns behind a table's fields. It is plain data, which can be stored with a model.
struct CsvLayout {
    std::vector<CsvColumn> features{};
    std::optional<CsvColumn> label{};
    std::optional<CsvColumn> weight{};
    DType label_type = DType::i64;
    Index columns = 0; ///< Counts the file's columns, read or not.
    char decimal = 0;  ///< The file's mark, if a cell or an option showed it.
};

/// The order of the members is part of the interface: new ones go last. What is left out is found from the file.
struct CsvOptions {
    std::optional<ColumnKey> label{};
    std::optional<ColumnKey> weight{};
    std::vector<ColumnKey> features{};    ///< In this order. By default, all the others.
    std::vector<ColumnKey> ignore{};      ///< Columns that are not read.
    std::vector<ColumnKey> categorical{}; ///< Columns that are text, even where they hold numbers.
    /// Another table's layout, in place of the five above: the same columns get the same places and codes. Its label
    /// and weight may be absent from a file with a header.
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
    /// Whether "Male" and "male" are one category, named in small letters. If left out, such a pair is an error.
    std::optional<bool> ignore_case{};
};

} // namespace tensorloader
