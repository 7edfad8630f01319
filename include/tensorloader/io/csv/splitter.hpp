// Splits text into rows and cells. It is our own because libcsv, with the same number parser, is slower than pandas.
#pragma once

#include <tensorloader/io/csv/text.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

namespace tensorloader::detail::csv {

/// An error or a warning whose line is still to be counted.
struct Fault {
    const char* at;
    std::string message; ///< What follows "line 7".
};

inline bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }

/// A cursor in the text. `find_row` goes to a row, and then `cell` and `next_cell` alternate until that row ends.
class Splitter {
public:
    Splitter(const char* first, const char* last, char separator) : at(first), end(last), separator_(separator) {
        for (const char letter : {separator, '\n', '\r', separator == ' ' ? '\t' : '\n'})
            ends_[static_cast<unsigned char>(letter)] = true;
    }

    /// Passes over rows that have nothing in any cell. Returns whether a row starts before `limit`.
    bool find_row(const char* limit) {
        for (const char* next = at; at < limit; ++next) {
            if (next == end || is_line_end(*next))
                at = next == end ? end : next + 1;
            else if (!keeps_quoted_rows && *next == '"' && next + 1 != end && next[1] == '"')
                ++next;
            else if (*next != separator_ && !is_blank(*next))
                return true;
            if (next == end) break;
        }
        return false;
    }

    /// Returns the next cell, without quotes and outer spaces. It lasts until the next call.
    std::string_view cell() {
        skip_blanks();
        const char* start = at;
        if (at != end && *at == '"')
            if (const std::optional<std::string_view> text = quoted()) return trim(*text);
        const char* place = at;
        while (place != end && !ends_[static_cast<unsigned char>(*place)]) ++place;
        at = place;
        return trim({start, static_cast<std::size_t>(place - start)});
    }

    bool ends_cell(const char* place) const { return place == end || ends_[static_cast<unsigned char>(*place)]; }

    /// After a cell: passes over a separator and returns true, or returns false at the row's end.
    bool next_cell() {
        if (separator_ == ' ') {
            skip_blanks();
            return at != end && !is_line_end(*at);
        }
        if (at == end || *at != separator_) return false;
        ++at;
        return true;
    }

    const char* at;
    const char* const end;
    bool keeps_quoted_rows = false; ///< In a single column, "" is how a missing cell differs from a blank line.

private:
    bool is_blank(char letter) const { return letter == ' ' || (letter == '\t' && separator_ != '\t'); }

    void skip_blanks() {
        while (at != end && is_blank(*at)) ++at;
    }

    static std::string_view trim(std::string_view text) {
        while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
        while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
        return text;
    }

    /// Reads a cell that opens with a quote. Returns nothing if more text follows the closing quote: the quotes are
    /// then part of the cell.
    std::optional<std::string_view> quoted() {
        const char* open = at;
        ++at;
        unescaped_.clear();
        std::string_view part;
        while (true) {
            const auto* quote = static_cast<const char*>(std::memchr(at, '"', end - at));
            if (quote == nullptr) throw Fault{open, " opens a quote that is never closed. The file may be cut short."};
            part = {at, static_cast<std::size_t>(quote - at)};
            at = quote + 1;
            if (at == end || *at != '"') break;
            // A doubled quote stands for one.
            unescaped_.append(part);
            unescaped_ += '"';
            ++at;
        }
        if (separator_ != ' ') skip_blanks();
        if (ends_cell(at)) return unescaped_.empty() ? part : unescaped_.append(part);
        if (std::any_of(open, at, [this](char letter) { return is_line_end(letter) || letter == separator_; }))
            throw Fault{open, " opens a quote that does not end with its cell. Close it, and double any quote inside."};
        return std::nullopt;
    }

    char separator_;
    bool ends_[256] = {}; ///< Whether each character ends a cell.
    std::string unescaped_;
};

} // namespace tensorloader::detail::csv
