// The different words of one column.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/io/csv/cells.hpp>
#include <tensorloader/io/csv/splitter.hpp>

#include <unordered_map>

namespace tensorloader::detail::csv {

/// f32 holds no larger code exactly.
inline constexpr Index max_categories = 1 << 24;

/// Codes count from 0 in the order in which the words came.
class Dictionary {
public:
    struct Entry {
        std::string name;
        const char* first; ///< Where it first stands.
        Index count = 0;
    };

    /// The code of the word as it is spelt in `entries`, or -1.
    Index find(std::string_view word) const { return slots_[slot_of(word)]; }

    /// The code of the one word that differs at most in letter case, or -1. No word may be added after this.
    Index find_in_any_case(std::string_view word) {
        for (Index code = folded_.empty() ? 0 : std::ssize(entries); code < std::ssize(entries); ++code)
            if (const auto [place, is_new] = folded_.emplace(lower_case(entries[code].name), code); !is_new)
                place->second = -1;
        const auto found = folded_.find(lower_case(word));
        return found == folded_.end() ? -1 : found->second;
    }

    Index add(std::string_view word, const char* at, Index count = 1) {
        word = canonical(word);
        Index code = find(word);
        if (code < 0) {
            code = std::ssize(entries);
            if (code == max_categories)
                throw Fault{at, join({" holds ", show(word), ", past the limit of ", max_categories,
                                      " categories. Ignore that column."})};
            // A small table is kept emptier, where a second probe would be much of a cell's cost.
            if (slots_.size() < entries.size() * (code < 4096 ? 8 : 2)) grow();
            slots_[slot_of(word)] = static_cast<std::int32_t>(code);
            entries.push_back({std::string(word), at});
        }
        entries[code].count += count;
        return code;
    }

    /// A column of truth values has both, so that true is always 1.
    std::vector<std::string> sorted_names() const {
        std::vector<std::string> names;
        for (const Entry& entry : entries) names.push_back(entry.name);
        std::sort(names.begin(), names.end());
        if (names.size() == 1 && (names[0] == "false" || names[0] == "true")) return {"false", "true"};
        return names;
    }

    std::vector<Entry> entries;

    static std::string_view canonical(std::string_view word) {
        return word == "TRUE" || word == "True" ? "true" : word == "FALSE" || word == "False" ? "false" : word;
    }

private:
    /// With std::unordered_map, a table of short words is read no faster than pandas reads it.
    std::size_t slot_of(std::string_view word) const {
        Key hash = word.size();
        for (const char c : word) hash = hash * 0x100000001b3 + static_cast<unsigned char>(c);
        std::size_t slot = derive(hash, 0) & (slots_.size() - 1);
        while (slots_[slot] >= 0 && entries[slots_[slot]].name != word) slot = (slot + 1) & (slots_.size() - 1);
        return slot;
    }

    void grow() {
        slots_.assign(2 * slots_.size(), -1);
        for (std::size_t code = 0; code < entries.size(); ++code)
            slots_[slot_of(entries[code].name)] = static_cast<std::int32_t>(code);
    }

    std::vector<std::int32_t> slots_ = std::vector<std::int32_t>(4, -1); ///< Codes, by open addressing.
    std::unordered_map<std::string, Index> folded_;
};

/// The entry that shows the column to be one of numbers gone wrong, or null if it is text.
inline const Dictionary::Entry* find_stray(const Dictionary& column, const Classifier& classifier, char decimal) {
    Index more_numbers = 0, more_kinds_of_number = 0;
    const Dictionary::Entry* stray = nullptr;
    for (const Dictionary::Entry& entry : column.entries) {
        const Kind kind = classifier.kind(entry.name);
        more_numbers += kind == Kind::word ? -entry.count : entry.count;
        more_kinds_of_number += kind == Kind::word ? -1 : 1;
        if (stray == nullptr && !parse_number(entry.name, decimal)) stray = &entry;
    }
    return more_numbers >= 0 || more_kinds_of_number > 0 ? stray : nullptr;
}

/// What follows "line 7, column 2".
inline std::string describe_stray(std::string_view cell, const Classifier& classifier) {
    return join({" holds ", show(cell),
                 classifier.kind(cell) == Kind::number
                     ? ", which has another decimal mark than the file. Use one mark throughout"
                     : " in a column of numbers. Make it a plain number, or add it to missing_words"});
}

} // namespace tensorloader::detail::csv
