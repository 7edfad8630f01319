// A CsvLayout as text. Version 1 is a list of words, which white space separates:
//
//     tensorloader-csv-layout v1
//     columns 3 decimal "." label_type i64 fill_bits 0
//     missing_words 1 "-999"
//     feature "age" 0 missing 2 categories 0
//     field "ids" i64
//     column "city" 1 missing 0 categories 2 "New%20York" "Oslo"
//     label "y" 2 missing 0 categories 0
//     check 1234567890
//
// In a quoted word, %XX stands for the byte XX. The checksum is that of the text as we write it, whatever its spacing.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/io/csv/layout.hpp>
#include <tensorloader/io/signatures.hpp>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::detail::csv {

inline constexpr std::string_view layout_signature = "tensorloader-csv-layout";

inline std::string quote_word(std::string_view word) {
    constexpr std::string_view hex_digits = "0123456789ABCDEF";
    std::string text = "\"";
    for (const char letter : word) {
        const auto byte = static_cast<unsigned char>(letter);
        if (byte > ' ' && byte <= '~' && letter != '"' && letter != '%')
            text += letter;
        else
            text += {'%', hex_digits[byte / 16], hex_digits[byte % 16]};
    }
    return text + '"';
}

inline std::string quote_words(const std::vector<std::string>& words) {
    std::string text = join({words.size()});
    for (const std::string& word : words) text.append(" ").append(quote_word(word));
    return text;
}

inline std::string column_line(const char* use, const CsvColumn& column) {
    return join({use, " ", quote_word(column.name), " ", column.number, " missing ", column.missing, " categories ",
                 quote_words(column.categories), "\n"});
}

/// Returns all but the checksum's line.
inline std::string layout_lines(const CsvLayout& layout) {
    const std::string_view decimal(&layout.decimal, layout.decimal == 0 ? 0 : 1);
    std::string text =
        join({layout_signature, " v1\ncolumns ", layout.columns, " decimal ", quote_word(decimal), " label_type ",
              to_string(layout.label_type), " fill_bits ", std::bit_cast<std::uint32_t>(layout.fill), "\n"});
    if (layout.missing_words) text += join({"missing_words ", quote_words(*layout.missing_words), "\n"});
    for (const CsvColumn& column : layout.features) text += column_line("feature", column);
    for (const CsvField& field : layout.fields) {
        text += join({"field ", quote_word(field.name), " ", to_string(field.dtype), "\n"});
        for (const CsvColumn& column : field.columns) text += column_line("column", column);
    }
    if (layout.label) text += column_line("label", *layout.label);
    if (layout.weight) text += column_line("weight", *layout.weight);
    return text;
}

inline std::uint64_t layout_checksum(std::string_view lines) { return hash_text(lines) >> 32; }

/// Takes words off the front of the text. It allocates only for what is there, so a false count costs nothing.
class LayoutParser {
public:
    explicit LayoutParser(std::string_view text) : rest_(text) {
        if (rest_.starts_with(utf8_mark)) rest_.remove_prefix(utf8_mark.size());
    }

    CsvLayout parse() {
        take_version();
        CsvLayout layout;
        expect("columns");
        layout.columns = take_number<Index>();
        expect("decimal");
        const std::string decimal = take_quoted();
        if (!decimal.empty() && decimal != "." && decimal != ",") refuse("its decimal mark is neither . nor ,");
        layout.decimal = decimal.empty() ? '\0' : decimal[0];
        expect("label_type");
        layout.label_type = take_dtype();
        expect("fill_bits");
        layout.fill = std::bit_cast<float>(take_number<std::uint32_t>());
        if (take_if("missing_words")) layout.missing_words = take_words();
        while (take_if("feature")) layout.features.push_back(take_column());
        while (take_if("field")) layout.fields.push_back(take_field());
        if (take_if("label")) layout.label = take_column();
        if (take_if("weight")) layout.weight = take_column();
        expect("check");
        if (take_number<std::uint64_t>() != layout_checksum(layout_lines(layout)))
            refuse("its checksum does not match");
        if (!take_word().empty()) refuse("more text follows it");
        return layout;
    }

    void take_version() {
        if (is_utf16(rest_)) refuse("it was converted to UTF-16");
        if (!take_if(layout_signature))
            fail({"this is not a table's layout: it does not start with \"", layout_signature,
                  "\". Give what CsvLayout's save or to_string wrote."});
        const std::string_view version = take_word();
        if (!version.starts_with('v')) refuse("its version is missing");
        if (version != "v1")
            fail({"the table's layout has version ", to_number<Index>(version.substr(1)),
                  ", but this tensorloader reads version 1. Upgrade it."});
    }

private:
    [[noreturn]] static void refuse(std::string_view reason) {
        fail({"the table's layout is damaged: ", reason, ". Save it again, and do not edit it."});
    }

    std::string_view take_word() {
        constexpr std::string_view spaces = " \t\r\n";
        rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(spaces)));
        const std::string_view word = rest_.substr(0, rest_.find_first_of(spaces));
        rest_.remove_prefix(word.size());
        return word;
    }

    bool take_if(std::string_view word) {
        const std::string_view before = rest_;
        if (take_word() == word) return true;
        rest_ = before;
        return false;
    }

    void expect(std::string_view word) {
        if (!take_if(word)) refuse(join({"\"", word, "\" is missing from its place"}));
    }

    template <class T> static T to_number(std::string_view digits, int base = 10) {
        T value = 0;
        const char* end = digits.data() + digits.size();
        const auto read = std::from_chars(digits.data(), end, value, base);
        if (read.ec != std::errc() || read.ptr != end) refuse("a number is missing or out of range");
        return value;
    }

    template <class T> T take_number() { return to_number<T>(take_word()); }

    DType take_dtype() {
        for (int type = 0; type <= static_cast<int>(DType::f64); ++type)
            if (take_if(to_string(static_cast<DType>(type)))) return static_cast<DType>(type);
        refuse("a type is missing or unknown");
    }

    std::string take_quoted() {
        constexpr std::size_t escape_length = 3;
        std::string_view rest = take_word();
        if (rest.size() < 2 || rest.front() != '"' || rest.back() != '"') refuse("a word in quotes is missing");
        rest = rest.substr(1, rest.size() - 2);
        std::string word;
        while (!rest.empty()) {
            const bool is_escape = rest[0] == '%' && rest.size() >= escape_length;
            word += is_escape ? static_cast<char>(to_number<unsigned char>(rest.substr(1, 2), 16)) : rest[0];
            rest.remove_prefix(is_escape ? escape_length : 1);
        }
        return word;
    }

    std::vector<std::string> take_words() {
        std::vector<std::string> words;
        for (auto left = take_number<std::size_t>(); left > 0; --left) words.push_back(take_quoted());
        return words;
    }

    CsvColumn take_column() {
        CsvColumn column;
        column.name = take_quoted();
        column.number = take_number<Index>();
        expect("missing");
        column.missing = take_number<Index>();
        expect("categories");
        column.categories = take_words();
        return column;
    }

    CsvField take_field() {
        CsvField field;
        field.name = take_quoted();
        field.dtype = take_dtype();
        while (take_if("column")) field.columns.push_back(take_column());
        return field;
    }

    std::string_view rest_;
};

} // namespace tensorloader::detail::csv
