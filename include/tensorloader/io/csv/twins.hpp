// Twins are two words of a column that may be one word, typed or encoded in two ways.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/io/csv/dictionary.hpp>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tensorloader::detail::csv {

struct Twins {
    const Dictionary::Entry* earlier;
    const Dictionary::Entry* later;
};

/// A column with no more different words than this is surely one of classes.
inline constexpr Index few_classes = 10;

/// Whether most cells have a word of their own, as names and sentences do. Twins are no mistake there.
inline bool is_mostly_distinct(const Dictionary& column) {
    Index cells = 0;
    for (const Dictionary::Entry& entry : column.entries) cells += entry.count;
    const Index different = std::ssize(column.entries);
    return different > few_classes && 2 * different > cells;
}

/// Finds words such as "Male" and "male". They may also be two words, as the genotypes "Aa" and "AA" are.
inline std::optional<Twins> find_case_twins(const Dictionary& column) {
    Dictionary folded;
    for (const Dictionary::Entry& entry : column.entries) {
        const Index known = std::ssize(folded.entries);
        const Index code = folded.add(lower_case(entry.name), entry.first);
        if (code < known) return Twins{&column.entries[code], &entry};
    }
    return std::nullopt;
}

/// Returns the word with ASCII in place of its full-width forms, which East Asian keyboards type, and without a full
/// stop at its end.
inline std::string plain_spelling(std::string_view word) {
    // U+FF01 to U+FF5E stand for '!' to '~'. They take three bytes, and the last two hold six bits each.
    constexpr int full_width_bytes = 3;
    std::string plain;
    while (!word.empty()) {
        if (word.size() >= full_width_bytes && word >= "\xef\xbc\x81" && word < "\xef\xbd\x9f") {
            const int low_byte = (word[1] & 0x03) << 6 | (word[2] & 0x3f);
            plain += static_cast<char>(' ' + low_byte);
            word.remove_prefix(full_width_bytes);
        } else {
            plain += word[0];
            word.remove_prefix(1);
        }
    }
    if (plain.ends_with('.')) plain.pop_back();
    return plain;
}

/// Finds a word beside its plain spelling, such as ">50K." and ">50K".
inline std::optional<Twins> find_spelling_twins(const Dictionary& column) {
    for (const Dictionary::Entry& entry : column.entries) {
        const std::string plain = plain_spelling(entry.name);
        const Index code = plain == entry.name ? -1 : column.find(plain);
        if (code < 0) continue;
        const Dictionary::Entry* other = &column.entries[code];
        return Twins{std::min(&entry, other), std::max(&entry, other)};
    }
    return std::nullopt;
}

/// A word of UTF-8 text, cut into letters. A letter includes the combining marks that follow it.
struct Letters {
    explicit Letters(std::string_view word) {
        while (!word.empty()) {
            std::size_t length = 1;
            while (length < word.size() && (is_continuation(word[length]) || starts_with_mark(word.substr(length)))) {
                is_decomposed = is_decomposed || !is_continuation(word[length]);
                ++length;
            }
            all.push_back(word.substr(0, length));
            outline += length == 1 ? word[0] : '?';
            word.remove_prefix(length);
        }
    }

    /// Whether `other`, which has the same outline, differs only in letters that have combining marks here.
    bool decomposes(const Letters& other) const {
        for (std::size_t i = 0; i < all.size(); ++i) {
            const bool has_mark = !std::all_of(all[i].begin() + 1, all[i].end(), is_continuation);
            if (!has_mark && all[i] != other.all[i]) return false;
        }
        return true;
    }

    std::vector<std::string_view> all;
    std::string outline; ///< The word with a ? for each letter beyond ASCII.
    bool is_decomposed = false;

private:
    static bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) == 0x80; }

    /// The marks are the accents (U+0300 to U+036F), the vowels and finals of Hangul (U+1160 to U+11FF) and the voicing
    /// marks of kana (U+3099 and U+309A). UTF-8 sorts as the code points do.
    static bool starts_with_mark(std::string_view text) {
        return (text >= "\xcc\x80" && text < "\xcd\xb0") || (text >= "\xe1\x85\xa0" && text < "\xe1\x88\x80") ||
               (text >= "\xe3\x82\x99" && text < "\xe3\x82\x9b");
    }
};

/// Finds a word with an accent as a character of its own, as macOS writes file names, beside the same word with a
/// composed letter in that place.
inline std::optional<Twins> find_accent_twins(const Dictionary& column) {
    constexpr int most_compared = 100; // This bounds the time for a column of many similar words.
    const auto is_beyond_ascii = [](unsigned char byte) { return byte >= 0x80; };
    std::unordered_multimap<std::string, const Dictionary::Entry*> composed;
    std::vector<const Dictionary::Entry*> decomposed;
    for (const Dictionary::Entry& entry : column.entries) {
        if (std::none_of(entry.name.begin(), entry.name.end(), is_beyond_ascii)) continue;
        const Letters letters(entry.name);
        if (letters.is_decomposed)
            decomposed.push_back(&entry);
        else
            composed.emplace(letters.outline, &entry);
    }
    for (const Dictionary::Entry* entry : decomposed) {
        const Letters letters(entry->name);
        auto match = composed.find(letters.outline);
        for (int tried = 0; tried < most_compared && match != composed.end(); ++tried) {
            if (match->first != letters.outline) break;
            const Dictionary::Entry* other = match->second;
            if (letters.decomposes(Letters(other->name))) return Twins{std::min(entry, other), std::max(entry, other)};
            ++match;
        }
    }
    return std::nullopt;
}

} // namespace tensorloader::detail::csv
