// Which character separates a file's cells.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/io/csv/preview.hpp>

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

namespace tensorloader::detail::csv {

/// What the rows of a file look like when they are split at spaces. "Digit 2" may be one cell or two.
struct SpaceEvidence {
    SpaceEvidence(const Preview& spaced, const Classifier& classifier) {
        PreviewRows rows = spaced.rows;
        starts_with_one_name = rows[0].size() == 1 && !rows[0][0].starts_with('#');
        if (starts_with_one_name) rows = rows.subspan(1);
        Index number_columns = 0;
        bool has_header = false;
        for (Index column = 0; column < spaced.width; ++column) {
            const auto is_word = [&](const PreviewRow& row) { return classifier.kind(row[column]) == Kind::word; };
            const auto is_same = [&](const PreviewRow& row) { return row[column] == rows[0][column]; };
            if (std::all_of(rows.begin(), rows.end(), is_word)) {
                has_words = true;
                words_vary = words_vary || !std::all_of(rows.begin(), rows.end(), is_same);
            } else {
                ++number_columns;
                has_header = has_header || is_word(rows[0]);
            }
        }
        may_be_phrases = has_words && number_columns == 1 && !has_header;
        first_name_is_number = starts_with_one_name && classifier.kind(spaced.rows[0][0]) == Kind::number;
    }

    bool starts_with_one_name = false; ///< The first row is one cell, which is a title or the one column's name.
    bool first_name_is_number = false;
    bool has_words = false;
    bool words_vary = false;
    bool may_be_phrases = false; ///< Each row is words and one number, and no row names them one by one.
};

/// Returns the preview of a file that has no separator. Throws if it seems to have one that we do not know.
inline Preview one_column(std::string_view text, const Classifier& classifier) {
    Preview single(text, ';'); // A single column may have decimal commas.
    if (single.rows.size() < 2 || single.share_of_numbers(classifier) > 0) return single;
    const bool is_one_name = single.rows[0][0].find_first_of(" :~^!&#@*/\\\1\x1f") == std::string_view::npos;
    if (!is_one_name && std::any_of(single.rows[1].start, single.rows[1].end, is_digit))
        throw Fault{single.rows[1].start, join({" holds ", show(single.rows[1][0]),
                                                ", with no tab, comma, semicolon or bar between cells. Give separator, "
                                                "also for a single column of words."})};
    return single;
}

/// Returns the preview under the separator that makes the most rows equally wide. Between equals, it takes the one
/// that gives more numbers, because decimal commas can be as regular as separators.
inline Preview find_separator(std::string_view text, const Classifier& classifier) {
    std::optional<Preview> best;
    std::optional<Fault> fault;
    const auto score = [&](const Preview& preview) {
        return std::pair(preview.agreeing, preview.share_of_numbers(classifier));
    };
    for (const char separator : {'\t', ';', ',', '|'}) {
        Preview preview(text, separator);
        if (preview.fault) fault = preview.fault;
        if (preview.width > 1 && (!best || score(preview) > score(*best))) best = std::move(preview);
    }
    if (best && score(*best).second > 0) return *std::move(best);
    if (!best && fault) throw *fault;

    // Spaces count as separators only between numbers.
    constexpr double min_share_between_spaces = 0.4;
    Preview spaced(text, ' ');
    const bool spaces_fit = spaced.width > 1 && score(spaced).second > min_share_between_spaces &&
                            (!best || (best->separator == '\t' && spaced.agreeing >= best->agreeing));
    if (!spaces_fit) return best ? *std::move(best) : one_column(text, classifier);
    const SpaceEvidence found(spaced, classifier);
    if (best || !found.may_be_phrases) return spaced;
    if (found.starts_with_one_name && (!found.words_vary || found.first_name_is_number)) return {text, ';'};
    if (found.starts_with_one_name || !found.words_vary)
        spaced.doubt =
            Fault{spaced.rows[found.starts_with_one_name ? 1 : 0].start,
                  " was split at its spaces, but may be one cell. Give separator: ' ' to split, ',' not to."};
    return spaced;
}

} // namespace tensorloader::detail::csv
