// Whether a column that has words is text, or numbers with a mistake.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/io/csv/cells.hpp>
#include <tensorloader/io/csv/dictionary.hpp>

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <string_view>

namespace tensorloader::detail::csv {

enum class ColumnKind {
    text,
    text_with_numbers,  ///< Such as ticket numbers, or the classes 1, 2, 3 and "Crew".
    numbers_with_units, ///< Such as 9 kg and 10 kg.
    numbers_with_gaps,  ///< Its only words are Python's None or placeholders, which stand for missing cells.
    numbers_with_stray  ///< Mostly numbers, beside a few rare words or with signs such as $.
};

struct ColumnVerdict {
    ColumnKind kind = ColumnKind::text;
    const Dictionary::Entry* example = nullptr; ///< The first entry that shows it.
};

inline bool is_in_number(char letter) { return is_digit(letter) || has("+-., ", letter); }

/// Returns "kg" for "9 kg", or nothing if the cell is not a number and then a short unit.
inline std::string_view unit_after(std::string_view cell) {
    constexpr std::size_t longest_unit = 8;
    const std::size_t end = std::find_if_not(cell.begin(), cell.end(), is_in_number) - cell.begin();
    if (end == 0 || end == cell.size() || cell[end] == '_') return {};
    const std::string_view unit = cell.substr(end);
    const bool is_power = unit.ends_with("m2") || unit.ends_with("m3");
    if (unit.size() > longest_unit || std::any_of(unit.begin(), unit.end() - (is_power ? 1 : 0), is_digit)) return {};
    const std::string_view number = cell.substr(0, cell.find_last_not_of(' ', end - 1) + 1);
    if (number.ends_with(',')) return {};
    return parse_number(number, '.') || parse_number(number, ',') ? unit : std::string_view();
}

/// Returns what stands before the number in "USD 12", "R$ 12", "[1.5]" or "tensor(1.5)", or else nothing. Other words
/// before a number are names, as in "Room 12".
inline std::string_view unit_before(std::string_view cell) {
    std::string_view number = cell;
    if (cell.ends_with(')') || cell.ends_with(']')) {
        number.remove_suffix(1);
        const std::size_t bracket = cell.find_first_of("([");
        // A comma makes a list, as in "rgb(31,150,139)".
        if (bracket == std::string_view::npos || has(cell, ' ') || has(cell, ',')) return {};
        number.remove_prefix(bracket + 1);
    } else if (!take_any(number, {"USD", "EUR", "GBP", "CHF", "JPY", "CNY", "INR", "CAD", "AUD", "Rs.", "Rs", "US$",
                                  "R$", "A$", "C$", "HK$"})) {
        return {};
    }
    const std::string_view unit = cell.substr(0, number.data() - cell.data());
    take_any(number, {" ", no_break_space});
    return parse_number(number, '.') || parse_number(number, ',') ? unit : std::string_view();
}

inline std::string_view unit_of(std::string_view cell) {
    const std::string_view unit = unit_after(cell);
    return unit.empty() ? unit_before(cell) : unit;
}

/// What the different values of a column are. This is all the evidence about its kind.
struct ColumnEvidence {
    struct Count {
        Index cells = 0;
        Index different = 0;
        const Dictionary::Entry* first = nullptr;

        void add(const Dictionary::Entry& entry) {
            cells += entry.count;
            ++different;
            if (first == nullptr) first = &entry;
        }
    };

    ColumnEvidence(const Dictionary& column, const Classifier& classifier, char decimal) {
        for (const Dictionary::Entry& entry : column.entries) {
            const Kind kind = classifier.kind(entry.name);
            if (kind == Kind::word || kind == Kind::missing)
                add_word(entry);
            else
                add_number(entry, kind, decimal);
        }
    }

    Count numbers;
    Count small_numbers; ///< Those with at most two digits and nothing else, as classes are numbered.
    Count adorned;       ///< Those with a sign such as $.
    Count other_mark;    ///< Those that the file's decimal mark does not fit.

    Count words;
    Count nones;        ///< Those that are Python's None.
    Count placeholders; ///< Those such as "--".
    Count true_words;   ///< The rest.
    Count with_units;   ///< The true words that are a number and a unit.
    std::set<std::string_view> units;

private:
    void add_number(const Dictionary::Entry& entry, Kind kind, char decimal) {
        numbers.add(entry);
        if (entry.name.size() <= 2 && count_leading_digits(entry.name) == entry.name.size()) small_numbers.add(entry);
        if (kind == Kind::adorned)
            adorned.add(entry);
        else if (!parse_number(entry.name, decimal))
            other_mark.add(entry);
    }

    void add_word(const Dictionary::Entry& entry) {
        words.add(entry);
        if (is_python_none(entry.name))
            nones.add(entry);
        else if (is_placeholder(entry.name))
            placeholders.add(entry);
        else
            true_words.add(entry);
        const std::string_view unit = unit_of(entry.name);
        if (unit.empty()) return;
        with_units.add(entry);
        units.insert(unit);
    }
};

inline ColumnVerdict judge_column(const Dictionary& column, const Classifier& classifier, char decimal) {
    constexpr Index many_different_words = 4;
    constexpr Index cells_of_a_class = 5; // A word that comes this often is no slip of the hand.
    constexpr Index words_per_number = 3; // With more words than this to a number, the numbers are few.
    const ColumnEvidence found(column, classifier, decimal);
    const bool is_mostly_numbers =
        found.numbers.cells >= found.words.cells || found.numbers.different > found.words.different;
    const bool has_only_numbers = found.numbers.cells > 0 && found.true_words.cells + found.adorned.cells == 0;
    if (has_only_numbers && found.words.cells > 0 && (is_mostly_numbers || found.placeholders.cells == 0))
        return {ColumnKind::numbers_with_gaps, found.words.first};

    const bool has_many_words = found.true_words.different >= many_different_words;
    const bool has_classes = found.small_numbers.cells == found.numbers.cells && found.true_words.cells > 0 &&
                             found.true_words.cells >= cells_of_a_class * found.true_words.different;
    if (is_mostly_numbers && (has_many_words || has_classes))
        return {ColumnKind::text_with_numbers, found.true_words.first};
    if (is_mostly_numbers) {
        for (const ColumnEvidence::Count& strays : {found.true_words, found.adorned, found.other_mark})
            if (strays.first != nullptr) return {ColumnKind::numbers_with_stray, strays.first};
    }
    // Units repeat, which the endings of 1st, 2nd and 3rd do not.
    if (2 * found.with_units.different > found.true_words.different &&
        found.with_units.different > std::ssize(found.units))
        return {ColumnKind::numbers_with_units, found.with_units.first};
    if (has_many_words && words_per_number * found.numbers.cells >= found.words.cells)
        return {ColumnKind::text_with_numbers, found.true_words.first};
    return {};
}

/// Returns the part of the error message that follows "line 7, column 2".
inline std::string describe_stray(std::string_view cell, const Classifier& classifier) {
    return join({" holds ", show(cell),
                 classifier.kind(cell) == Kind::number
                     ? ", which has another decimal mark than the file. Use one mark throughout"
                     : " in a column of numbers. Make it a plain number, or add it to missing_words"});
}

} // namespace tensorloader::detail::csv
