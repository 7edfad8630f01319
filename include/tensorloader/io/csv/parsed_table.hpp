// Parses a table's files, and again whenever they show that a guess was wrong.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/cores.hpp>
#include <tensorloader/io/csv/parsed_file.hpp>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace tensorloader::detail::csv {

/// Calls `function`, and puts the file's name before its errors.
template <class Function> void about(const std::filesystem::path& path, const Function& function) try {
    function();
} catch (const Error&) {
    fail_nested({path.string()});
}

/// The files agree on which columns are text. Each has its own separator, decimal mark and order of columns. A `column`
/// here is an index in the table's order.
class ParsedTable {
public:
    ParsedTable(const std::vector<std::filesystem::path>& paths, const CsvOptions& options)
        : classifier(options.missing_words), paths_(paths), options_(options),
          team_(options.threads ? *options.threads : std::min(usable_cores(), int{max_default_threads})) {
        for (std::size_t file = 0; file < paths.size(); ++file) {
            in_file(file, [&] {
                texts.emplace_back(paths[file], team_);
                files.emplace_back(texts.back(), options, classifier, file == 0 ? nullptr : &files.front());
            });
        }
        has_tried_numbers_.resize(files[0].roles.order.size());
        mark_text_columns();
        // The decimal mark is settled last, so that a column of text has no say in it.
        do {
            for (std::size_t file = 0; file < files.size(); ++file) in_file(file, [&] { files[file].parse(team_); });
            mark_text_columns();
            if (!is_stale()) unmark_columns_with_gaps();
            if (!is_stale()) settle_decimals();
        } while (is_stale());
    }

    /// Calls `function` with what each part has found in the column, in the order of the rows.
    template <class Function> void for_each_tally(Index column, const Function& function) const {
        for (const ParsedFile& file : files)
            for (const BodyPart& part : file.parts) function(part.columns[file.roles.order[column]]);
    }

    /// Returns the index of the file whose text `at` points into.
    std::size_t file_at(const char* at) const {
        const auto has_it = [at](const Text& text) { return text.contains(at); };
        return std::find_if(texts.begin(), texts.end(), has_it) - texts.begin();
    }

    /// Returns the whole message, which starts with the file and the line.
    std::string describe(const Fault& fault) const {
        const std::size_t file = file_at(fault.at);
        return join({paths_[file].string(), ": ", texts[file].line(fault.at), fault.message});
    }

    /// Names the table in an error that has no line.
    std::string name() const {
        return paths_.size() == 1 ? paths_[0].string()
                                  : join({paths_[0].string(), " and ", paths_.size() - 1, " more"});
    }

    const Classifier classifier;
    std::deque<Text> texts;
    std::deque<ParsedFile> files;

private:
    static constexpr int max_default_threads = 16;

    template <class Function> void in_file(std::size_t file, const Function& function) const try {
        about(paths_[file], function);
    } catch (const Fault& fault) {
        fail({describe(fault)});
    }

    bool is_stale() const {
        return std::any_of(files.begin(), files.end(), [](const ParsedFile& file) { return file.is_stale(); });
    }

    /// A column that has a word in any file is read as text in all.
    void mark_text_columns() {
        for (Index column = 0; column < std::ssize(has_tried_numbers_); ++column) {
            bool has_word = false;
            for (const ParsedFile& file : files) has_word = has_word || file.role(column).text;
            for_each_tally(column, [&](const BodyPart::ColumnTally& tally) { has_word = has_word || tally.met_word; });
            if (!has_word) continue;
            for (ParsedFile& file : files) file.read_as_text(column);
        }
    }

    /// Returns the different cells of a text column, or none at all if one is surely a word.
    Dictionary numbers_and_gaps(Index column) const {
        Dictionary all;
        bool has_word = false;
        for_each_tally(column, [&](const BodyPart::ColumnTally& tally) {
            if (!tally.words || has_word) return;
            for (const Dictionary::Entry& entry : tally.words->entries) {
                has_word = classifier.kind(entry.name) == Kind::word && !is_placeholder(entry.name);
                if (has_word) return;
                all.add(entry.name, entry.first, entry.count);
            }
        });
        return has_word ? Dictionary() : std::move(all);
    }

    /// A column that was taken for text is one of numbers after all if its words only stand for missing cells.
    void unmark_columns_with_gaps() {
        for (Index column = 0; column < std::ssize(has_tried_numbers_); ++column) {
            const Role& role = files[0].role(column);
            if (!role.text || role.settled || has_tried_numbers_[column]) continue;
            if (judge_column(numbers_and_gaps(column), classifier, '.').kind != ColumnKind::numbers_with_gaps) continue;
            has_tried_numbers_[column] = true;
            for (ParsedFile& file : files) file.read_as_numbers(column);
        }
    }

    /// A file that does not show its mark takes that of `like`, or of the first file with its separator that shows one.
    void settle_decimals() {
        std::map<char, char> marks_by_separator;
        for (const ParsedFile& file : files)
            if (file.evidence.by_fraction != 0)
                marks_by_separator.emplace(file.outline.separator, file.evidence.by_fraction);
        const char remembered = options_.like ? options_.like->decimal : '\0';
        for (std::size_t file = 0; file < files.size(); ++file) {
            const char known = remembered != 0 ? remembered : marks_by_separator[files[file].outline.separator];
            in_file(file, [&] { files[file].settle_decimal(known); });
        }
    }

    const std::vector<std::filesystem::path>& paths_;
    const CsvOptions& options_;
    Team team_;
    /// Whether each column has gone back from text to numbers, which it does once.
    std::vector<bool> has_tried_numbers_;
};

} // namespace tensorloader::detail::csv
