// Looks over a parsed table for what is wrong or doubtful, and words the error and the warnings.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/io/csv/column_kind.hpp>
#include <tensorloader/io/csv/parsed_table.hpp>
#include <tensorloader/io/csv/twins.hpp>

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::detail::csv {

inline bool has_default_missing_words(const CsvOptions& options) {
    return options.missing_words == CsvOptions().missing_words;
}

/// One error lists every column at fault, so that one retry is enough. Each cause of doubt gives one warning, which
/// lists its columns. A `column` here is an index in the table's order.
class Review {
public:
    Review(const ParsedTable& table, const CsvOptions& options) : table_(table), options_(options) {
        for (const ParsedFile& file : table.files) {
            if (file.outline.separator_doubt) doubt(Cause::separator, *file.outline.separator_doubt);
            if (file.outline.header_doubt) doubt(Cause::header, *file.outline.header_doubt);
        }
    }

    /// Checks the different words of a text column that has no model in `like`.
    void check_words(Index column, const Dictionary& words) {
        refuse_second_header(column, words);
        if (!role(column).settled) {
            if (!check_kind(column, words)) return;
            check_files_agree(column);
        }
        if (options_.ignore_case != false && !is_mostly_distinct(words)) check_twins(column, words);
    }

    /// Checks what the parts noted in a column. `type` is the one that its values get.
    void check_oddities(Index column, DType type) {
        Oddities all;
        for (const ParsedFile& file : table_.files) {
            Oddities own;
            for (const BodyPart& part : file.parts)
                if (const auto& found = part.columns[file.roles.order[column]].oddities) own.append(*found);
            check_groups(column, file, own.groups);
            all.append(own);
        }
        if (all.misfit) refuse(column, *all.misfit);
        const bool is_type_chosen =
            role(column).use == Use::label ? options_.label_type || options_.like : role(column).use != Use::feature;
        if (type == DType::f32 && !is_type_chosen && all.rounding.has_merged())
            doubt(Cause::rounding, column,
                  join({table_.name(), ": the column ", key(column),
                        " has different numbers above 16777216 that become the same f32. ",
                        role(column).use == Use::label ? "Give label_type, or list it in categorical."
                                                       : "Put it in fields, as i64 or f64 to keep them apart, or list "
                                                         "it in categorical or ignore."}));
        const bool is_known_to_like = role(column).model != nullptr && role(column).model->missing > 0;
        if (all.missing_word && has_default_missing_words(options_) && !is_known_to_like)
            doubt(Cause::missing_word, column,
                  extend(*all.missing_word, ", which was taken for a missing cell but may be a category. Give "
                                            "missing_words, with it or without it."));
        if (all.placeholder) refuse_row_of_marks(all.placeholder->at);
        if (all.placeholder)
            doubt(Cause::placeholder, column,
                  extend(*all.placeholder, " among numbers, and was taken for a missing cell. Add it to missing_words "
                                           "if that is right, or write the number."));
    }

    /// Throws if any column is at fault, and otherwise returns the warnings.
    std::vector<std::string> conclude() const {
        if (!errors_.empty()) fail({errors_, unlisted_.empty() ? "" : "\nAlso at fault: ", unlisted_});
        std::vector<std::string> warnings;
        for (const auto& entry : doubts_) {
            const Doubt& found = entry.second;
            warnings.push_back(found.others.empty() ? found.message
                                                    : join({found.message, " The same goes for ", found.others, "."}));
        }
        return warnings;
    }

private:
    enum class Cause {
        separator,
        header,
        groups,
        numbers_as_text,
        units,
        files_differ,
        letter_case,
        accents,
        spelling,
        rounding,
        missing_word,
        placeholder
    };

    struct Doubt {
        std::string message;
        Index last_column = 0;
        std::string others{}; ///< The keys of the columns after the first.
    };

    /// Further columns are only named.
    static constexpr Index most_described = 20;

    const Role& role(Index column) const { return table_.files[0].role(column); }
    std::string key(Index column) const { return table_.files[0].outline.key(table_.files[0].roles.order[column]); }

    static Fault extend(const Fault& fault, std::string_view more) { return {fault.at, join({fault.message, more})}; }

    /// Returns a Fault whose message is the column, and then `pieces`.
    Fault fault_at(Index column, const Dictionary::Entry& entry, std::initializer_list<Piece> pieces) const {
        const ParsedFile& file = table_.files[table_.file_at(entry.first)];
        return {entry.first, file.outline.column(file.roles.order[column]) + join(pieces)};
    }

    void refuse(Index column, const Fault& fault) {
        ++error_count_;
        if (error_count_ <= most_described)
            errors_ += join({errors_.empty() ? "" : "\n", table_.describe(fault)});
        else
            unlisted_ += join({unlisted_.empty() ? "" : ", ", key(column)});
    }

    void doubt(Cause cause, const Fault& fault) {
        if (!doubts_.contains(cause)) doubts_.emplace(cause, Doubt{table_.describe(fault)});
    }

    /// Lines are counted only for the first column, since that takes a pass over the file.
    void doubt(Cause cause, Index column, const Fault& fault) {
        doubt(cause, column, doubts_.contains(cause) ? std::string() : table_.describe(fault));
    }

    void doubt(Cause cause, Index column, const std::string& message) {
        Doubt& found = doubts_.emplace(cause, Doubt{message, column}).first->second;
        if (found.last_column != column) found.others += join({found.others.empty() ? "" : ", ", key(column)});
        found.last_column = column;
    }

    /// Joining files with `cat` leaves a header among the rows.
    void refuse_second_header(Index column, const Dictionary& words) const {
        const Outline& outline = table_.files[0].outline;
        const std::string& name = outline.names[table_.files[0].roles.order[column]];
        const Index code = words.find(options_.ignore_case.value_or(false) ? lower_case(name) : name);
        if (code < 0 || outline.width() == 1) return;
        const char* at = words.entries[code].first;
        const std::size_t file = table_.file_at(at);
        std::string_view line = table_.texts[file].line_around(at);
        take_any(line, {utf8_mark});
        if (line == table_.files[file].outline.header)
            fail({table_.describe(
                {at, " repeats the header. Remove it, or give open_csv the files that were joined."})});
    }

    /// Such a row underlines the header or stands for units, so it is no sample with missing cells.
    void refuse_row_of_marks(const char* at) const {
        const std::string_view row = table_.files[table_.file_at(at)].outline.marks;
        if (!row.empty() && at < row.data() + row.size())
            fail({table_.describe({at, " has only marks, as a second header row may. Remove it, or add them to "
                                       "missing_words if it is a sample."})});
    }

    /// Returns whether the column may be read as text.
    bool check_kind(Index column, const Dictionary& words) {
        const char decimal = table_.files[0].decimal();
        const ColumnVerdict verdict = judge_column(words, table_.classifier, decimal == 0 ? '.' : decimal);
        if (verdict.kind == ColumnKind::text) return true;
        const Dictionary::Entry& example = *verdict.example;
        const std::string way_out = join({", or list ", key(column), " in categorical or ignore."});
        if (verdict.kind == ColumnKind::numbers_with_stray || verdict.kind == ColumnKind::numbers_with_gaps) {
            refuse(column, fault_at(column, example, {describe_stray(example.name, table_.classifier), way_out}));
            return false;
        }
        const bool has_units = verdict.kind == ColumnKind::numbers_with_units;
        doubt(has_units ? Cause::units : Cause::numbers_as_text, column,
              fault_at(column, example,
                       {" holds ", show(example.name),
                        has_units ? ", a number with a unit or in brackets" : " beside many numbers",
                        ", so the column became codes in alphabetical order. Make its cells plain numbers", way_out}));
        return true;
    }

    /// One file may name the classes that another numbers. The evidence is each file's first rows.
    void check_files_agree(Index column) {
        const char* numbers = nullptr;
        bool has_file_of_words = false;
        for (const ParsedFile& file : table_.files) {
            const KindCounts& kinds = file.outline.kinds[file.roles.order[column]];
            const std::string_view body = file.outline.body;
            if (kinds.numbers > 0 && kinds.words == 0 && numbers == nullptr)
                numbers = body.data() + body.find_first_not_of("\r\n");
            if (kinds.words > 0 && kinds.numbers == 0) has_file_of_words = true;
        }
        if (numbers == nullptr || !has_file_of_words) return;
        doubt(
            Cause::files_differ, column,
            Fault{numbers, join({" starts numbers in the column ", key(column),
                                 ", where another file has words. Each number became a category of its own. Write the "
                                 "files alike, or list it in categorical or ignore."})});
    }

    void check_twins(Index column, const Dictionary& words) {
        const auto describe = [&](const Twins& twins, const char* advice) {
            return fault_at(
                column, *twins.later,
                {" holds ", show(twins.later->name), ", and an earlier line ", show(twins.earlier->name), advice});
        };
        if (const std::optional<Twins> twins = options_.ignore_case ? std::nullopt : find_case_twins(words)) {
            const Fault fault = describe(*twins, ". Give ignore_case: true if they are one category, false if two.");
            if (std::ssize(words.entries) <= few_classes)
                refuse(column, fault);
            else
                doubt(Cause::letter_case, column, extend(fault, " They were kept apart."));
        }
        if (const std::optional<Twins> twins = find_accent_twins(words))
            doubt(Cause::accents, column,
                  describe(*twins,
                           ", with composed and decomposed accents. They became two categories. Convert the file "
                           "to Unicode's form NFC, or give ignore_case = false."));
        if (const std::optional<Twins> twins = find_spelling_twins(words))
            doubt(Cause::spelling, column,
                  describe(*twins, ". They became two categories. Spell them alike, or give ignore_case = false."));
    }

    void check_groups(Index column, const ParsedFile& file, const GroupEvidence& groups) {
        if (options_.decimal || (options_.like && options_.like->decimal == file.decimal())) return;
        if (const std::optional<Fault> cell = groups.doubt(file.outline.separator, file.evidence))
            doubt(Cause::groups, column,
                  extend(*cell, join({", which was read as one number with its thousands grouped. Give decimal if that "
                                      "is right, or list ",
                                      key(column), " in categorical or ignore."})));
    }

    const ParsedTable& table_;
    const CsvOptions& options_;
    std::string errors_;
    Index error_count_ = 0;
    std::string unlisted_;
    std::map<Cause, Doubt> doubts_;
};

} // namespace tensorloader::detail::csv
