// The origin of a concat, and the check that its parts mean the same by their values.
#pragma once

#include <tensorloader/core/text.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/dataset/dataset.hpp>

#include <algorithm>

namespace tensorloader::detail {

/// Gathers what the elements of one field stand for, part by part.
class MeaningJoiner {
public:
    explicit MeaningJoiner(std::string field) : field_(std::move(field)) {}

    const FieldMeaning& joined() const { return joined_; }

    /// Throws if the part's columns or codes conflict with those of the parts before it.
    void add(std::size_t part, const FieldMeaning& meaning) {
        if (!joined_) joined_ = meaning;
        if (!meaning || meaning == joined_) return;
        std::vector<ColumnMeaning> columns = *joined_;
        for (std::size_t i = 0; i < columns.size() && i < meaning->size(); ++i) {
            const ColumnMeaning& added = (*meaning)[i];
            check_name(part, i, added.name);
            check_words(part, columns[i], added.words);
            if (columns[i].name.empty()) columns[i].name = added.name;
            if (columns[i].words.size() < added.words.size()) columns[i].words = added.words;
        }
        joined_ = std::make_shared<const std::vector<ColumnMeaning>>(std::move(columns));
    }

private:
    static constexpr const char* remedy = " Open the files as one table, or give each later one the first one's layout "
                                          "as `like`. For images, give each folder the same `classes`.";

    /// A name at another place is certainly a mistake. A name of its own may be another spelling.
    void check_name(std::size_t part, std::size_t column, const std::string& name) {
        const std::string& expected = (*joined_)[column].name;
        if (name.empty() || expected.empty() || lower_case(name) == lower_case(expected)) return;
        const std::string difference = join({"concat: column ", column, " of \"", field_, "\" is \"", name,
                                             "\" in part ", part, ", but \"", expected, "\" before it."});
        for (const ColumnMeaning& other : *joined_)
            if (lower_case(other.name) == lower_case(name)) fail({difference, remedy});
        if (!has_warned_) warn({difference, " They are joined by their place.", remedy});
        has_warned_ = true;
    }

    /// Each code must stand for one word in all parts. A part may lack the last words.
    void check_words(std::size_t part, const ColumnMeaning& known, const std::vector<std::string>& words) const {
        const std::string place = join({"\"", field_, "\"", known.name.empty() ? "" : ", column ", known.name, ","});
        if (known.words.empty() != words.empty())
            fail({"concat: ", place, " holds ", words.empty() ? "numbers" : "the codes of words", " in part ", part,
                  ", and not before it.", remedy});
        for (std::size_t code = 0; code < words.size() && code < known.words.size(); ++code)
            if (words[code] != known.words[code])
                fail({"concat: in ", place, " the code ", code, " stands for \"", words[code], "\" in part ", part,
                      ", but for \"", known.words[code], "\" before it.", remedy});
    }

    std::string field_;
    FieldMeaning joined_;
    bool has_warned_ = false;
};

/// The parts have equal schemas.
inline Origin concatenated_origin(const std::vector<Body>& parts) {
    Origin joined;
    for (const Body& part : parts) {
        joined.files.append(part->origin.files);
        joined.inherit(part->origin);
        joined.stored_row_bytes = std::max(joined.stored_row_bytes, part->stored_row_bytes());
    }
    const Schema& schema = parts[0]->schema;
    for (std::size_t field = 0; field < schema.size(); ++field) {
        MeaningJoiner joiner(schema[field].name);
        for (std::size_t part = 0; part < parts.size(); ++part) joiner.add(part, parts[part]->origin.meaning_of(field));
        joined.meanings.push_back(joiner.joined());
    }
    return joined;
}

} // namespace tensorloader::detail
