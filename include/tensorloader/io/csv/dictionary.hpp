// The different words of one column.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/io/csv/cells.hpp>
#include <tensorloader/io/csv/splitter.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tensorloader::detail::csv {

/// f32 holds no larger code exactly.
inline constexpr Index max_categories = 1 << 24;

/// Gives each different word a code, and counts how often it comes. Codes count from 0 in the order in which the words
/// came.
class Dictionary {
public:
    struct Entry {
        std::string name;
        const char* first; ///< Where in the file's text the word first stands.
        Index count = 0;
    };

    /// Returns the code of the word as it is spelt in `entries`, or -1.
    Index find(std::string_view word) const { return slots_[slot_of(word)]; }

    /// Returns the code of the one word that differs at most in letter case, or -1. No word may be added after this.
    Index find_in_any_case(std::string_view word) {
        if (folded_.empty()) fold_entries();
        const auto found = folded_.find(lower_case(word));
        return found == folded_.end() ? -1 : found->second;
    }

    /// Counts a word that stands at `at`, and returns its code.
    Index add(std::string_view word, const char* at, Index count = 1) {
        word = canonical(word);
        Index code = find(word);
        if (code < 0) {
            code = std::ssize(entries);
            if (code == max_categories)
                throw Fault{at, join({" holds ", show(word), ", past the limit of ", max_categories,
                                      " categories. Ignore that column."})};
            // A small table is kept emptier, where a second probe would be much of a cell's cost.
            const std::size_t slots_per_entry = code < small_table_entries ? 8 : 2;
            if (slots_.size() < entries.size() * slots_per_entry) grow();
            slots_[slot_of(word)] = static_cast<std::int32_t>(code);
            entries.push_back({std::string(word), at});
        }
        entries[code].count += count;
        return code;
    }

    /// Returns the words in order. A column of truth values gets both of them, so that true is always 1.
    std::vector<std::string> sorted_names() const {
        std::vector<std::string> names;
        for (const Entry& entry : entries) names.push_back(entry.name);
        std::sort(names.begin(), names.end());
        if (names.size() == 1 && (names[0] == "false" || names[0] == "true")) return {"false", "true"};
        return names;
    }

    std::vector<Entry> entries;

    /// Gives the usual spellings of a truth value one form.
    static std::string_view canonical(std::string_view word) {
        if (word == "TRUE" || word == "True") return "true";
        if (word == "FALSE" || word == "False") return "false";
        return word;
    }

private:
    static constexpr Index small_table_entries = 4096;

    void fold_entries() {
        for (Index code = 0; code < std::ssize(entries); ++code) {
            const auto [place, is_new] = folded_.emplace(lower_case(entries[code].name), code);
            if (!is_new) place->second = -1;
        }
    }

    /// Returns the slot that has the word's code, or the empty one where it belongs. The hash table is our own because
    /// with std::unordered_map, a table of short words is read no faster than pandas reads it.
    std::size_t slot_of(std::string_view word) const {
        constexpr Key fnv_prime = 0x100000001b3;
        Key hash = word.size();
        for (const char letter : word) hash = hash * fnv_prime + static_cast<unsigned char>(letter);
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
    std::unordered_map<std::string, Index>
        folded_; ///< Codes by the word in small letters, or -1 if two words share it.
};

} // namespace tensorloader::detail::csv
