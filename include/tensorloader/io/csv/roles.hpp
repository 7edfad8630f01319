// What each column is for, given the options and the header.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/io/csv/outline.hpp>

#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

namespace tensorloader::detail::csv {

enum class Use { none, ignored, feature, field, label, weight };

/// What one column is for.
struct Role {
    Use use = Use::none;
    Index place = 0;          ///< Its index among the features, or else among the other columns that are read.
    DType dtype = DType::f32; ///< A label's own type is chosen later.
    bool text = false;
    bool settled = false;         ///< Whether an option said if it is text.
    bool none_is_missing = false; ///< Whether it is known to have numbers, so that Python's None is no word in it.
    bool placeholder_is_missing = false; ///< The same for marks such as "--". Only the whole column shows it.
    const CsvColumn* model = nullptr;    ///< Its column in `like`.

    bool is_read() const { return use != Use::none && use != Use::ignored; }
};

/// Lists a layout's columns in the table's order: the features, those of each field, the label and the weight.
template <class Layout> auto columns_of(Layout& layout) {
    std::vector<decltype(layout.features.data())> all;
    all.reserve(layout.features.size());
    for (auto& column : layout.features) all.push_back(&column);
    for (auto& field : layout.fields)
        for (auto& column : field.columns) all.push_back(&column);
    if (layout.label) all.push_back(&*layout.label);
    if (layout.weight) all.push_back(&*layout.weight);
    return all;
}

/// Gives every column of a file its role: from the layout in `like`, or else as in the table's first file, or else from
/// the options' lists of columns.
class Roles {
public:
    /// `first` is null for the first file.
    Roles(const Outline& outline, const CsvOptions& options, const Roles* first)
        : columns(outline.width()), outline_(outline) {
        for (Index index = 0; index < outline.width(); ++index) {
            if (!outline.names[index].empty()) by_name_.emplace(lower_case(outline.names[index]), index);
            columns[index].text = outline.kinds[index].words > 0;
            columns[index].none_is_missing = outline.kinds[index].numbers > 0;
        }
        if (options.like)
            follow_like(*options.like);
        else if (first != nullptr)
            follow_first(*first, options);
        else
            choose(options);
        if (first != nullptr && (layout.label.has_value() != first->layout.label.has_value() ||
                                 layout.weight.has_value() != first->layout.weight.has_value()))
            fail({"only some of the files have the label's or the weight's column. Open them apart."});
        if (outline.totals != nullptr && !(columns[0].settled && columns[0].text))
            throw Fault{outline.totals,
                        " is a row of totals. Remove it, or list its first column in categorical if it is data."};
        if (layout.features.empty() && layout.fields.empty() && !layout.label)
            fail({"no column is left to read. Check features and ignore."});
        layout.columns = outline.width();
        for (const CsvColumn* column : columns_of(layout)) {
            columns[column->number].place = std::ssize(order) < features() ? std::ssize(order) : others();
            order.push_back(column->number);
        }
    }

    Index features() const { return std::ssize(layout.features); }
    /// Counts the columns that are read and are no features.
    Index others() const { return std::ssize(order) - features(); }

    std::vector<Role> columns;
    CsvLayout layout;         ///< It has only the names and numbers of the columns, and the fields' types.
    std::vector<Index> order; ///< The file's index of each column that is read, in the table's order.

private:
    void choose(const CsvOptions& options) {
        if (options.label) layout.label = assign(find(*options.label), Use::label);
        if (options.weight) layout.weight = assign(find(*options.weight), Use::weight);
        for (const ColumnKey& key : options.ignore) assign(find(key), Use::ignored);
        for (const ColumnKey& key : options.features) layout.features.push_back(assign(find(key), Use::feature));
        for (const TableField& field : options.fields) {
            layout.fields.push_back({.name = field.name, .dtype = field.dtype});
            for (const ColumnKey& key : field.columns)
                layout.fields.back().columns.push_back(assign(find(key), Use::field, field.dtype));
        }
        // pandas and R write their row labels first, with no name.
        Index first = 0;
        while (outline_.has_header && first < outline_.width() && outline_.names[first].empty()) ++first;
        for (Index index = first; takes_all(options) && index < outline_.width(); ++index)
            if (columns[index].use == Use::none) layout.features.push_back(assign(index, Use::feature));
        for (const ColumnKey& key : options.categorical) {
            Role& role = columns[find(key)];
            if (role.use == Use::weight) continue;
            role.text = true;
            role.settled = true;
        }
    }

    static bool takes_all(const CsvOptions& options) { return options.features.empty() && options.fields.empty(); }

    void follow_like(const CsvLayout& like) {
        match(like, "like's file", [&](Role& role, const CsvColumn& model) {
            role.text = !model.categories.empty() && role.use != Use::weight;
            role.settled = true;
            role.none_is_missing = true;
            role.placeholder_is_missing = role.use != Use::weight;
            role.model = &model;
        });
    }

    void follow_first(const Roles& first, const CsvOptions& options) {
        if (outline_.has_header != first.outline_.has_header)
            fail({outline_.has_header ? "it has a header, but the first file has none."
                                      : "it has no header with the first file's names.",
                  " Give all files the same header, or none."});
        match(first.layout, "the first file", [&](Role& role, const CsvColumn& model) {
            const Role& original = first.columns[model.number];
            role.settled = original.settled;
            if (role.settled) role.text = original.text;
        });
        for (Index index = 0; takes_all(options) && index < outline_.width(); ++index) {
            const std::string& name = outline_.names[index];
            if (!name.empty() && by_name_.count(lower_case(name)) > first.by_name_.count(lower_case(name)))
                fail({"it has the column ", show(name), ", which the first file lacks. List the features to read."});
        }
    }

    /// Finds the columns of another file's layout in this file, and calls `adopt` with each one's role.
    template <class Adopt> void match(const CsvLayout& other, const char* source, const Adopt& adopt) {
        const auto is_absent = [&](const CsvColumn& model) {
            return outline_.has_header && !model.name.empty() && !by_name_.contains(lower_case(model.name));
        };
        const auto take = [&](const CsvColumn& model, Use use, DType dtype) {
            const bool by_name = outline_.has_header && !model.name.empty();
            if (!by_name && other.columns != 0 && other.columns != outline_.width())
                fail({"it has ", outline_.width(), " columns, but ", source, " had ", other.columns,
                      ", and there are no names to match them by. Give both files the same columns, or a header."});
            // In its old place, a name that two columns have still tells which is meant.
            const bool is_in_place =
                model.number >= 0 && model.number < outline_.width() && outline_.names[model.number] == model.name;
            const Index index = find(by_name && !is_in_place ? ColumnKey(model.name) : ColumnKey(model.number));
            CsvColumn column = assign(index, use, dtype);
            adopt(columns[index], model);
            return column;
        };
        for (const CsvColumn& model : other.features) layout.features.push_back(take(model, Use::feature, DType::f32));
        for (const CsvField& field : other.fields) {
            layout.fields.push_back({.name = field.name, .dtype = field.dtype});
            for (const CsvColumn& model : field.columns)
                layout.fields.back().columns.push_back(take(model, Use::field, field.dtype));
        }
        if (other.label && !is_absent(*other.label)) layout.label = take(*other.label, Use::label, DType::f32);
        if (other.weight && !is_absent(*other.weight)) layout.weight = take(*other.weight, Use::weight, DType::f32);
    }

    CsvColumn assign(Index index, Use use, DType dtype = DType::f32) {
        Role& role = columns[index];
        if (role.use != Use::none && (role.use != Use::ignored || use != Use::ignored))
            fail({"the column ", outline_.key(index), " is chosen twice. Give it one purpose."});
        role.use = use;
        role.dtype = dtype;
        if (use == Use::weight) {
            role.text = false;
            role.settled = true;
            role.none_is_missing = true;
        }
        return {.name = outline_.names[index], .number = index};
    }

    /// Returns the index of the column that `key` names. An exact name wins over one in another letter case.
    Index find(const ColumnKey& key) const {
        const Index width = outline_.width();
        if (key.number) {
            if (*key.number < -width || *key.number >= width)
                fail({"there is no column ", *key.number, ": its ", width,
                      " columns are numbered from 0, or back from -1."});
            return *key.number < 0 ? width + *key.number : *key.number;
        }
        if (!outline_.has_header)
            fail({"it has no header, so no column is named ", show(key.name),
                  ". Choose it by number, or give header = true."});
        std::vector<Index> similar;
        std::vector<Index> exact;
        for (auto [match, end] = by_name_.equal_range(lower_case(key.name)); match != end; ++match) {
            if (outline_.names[match->second] == key.name)
                exact.push_back(match->second);
            else
                similar.push_back(match->second);
        }
        const std::vector<Index>& found = exact.empty() ? similar : exact;
        if (found.size() > 1) fail({found.size(), " columns are named ", show(key.name), ". Choose one by number."});
        if (!found.empty()) return found[0];
        constexpr Index max_listed = 30;
        std::string names;
        for (Index index = 0; index < std::min(width, max_listed); ++index)
            names += (index == 0 ? "" : ", ") + show(outline_.names[index]);
        fail({"there is no column ", show(key.name), ". The header has ", names,
              width > max_listed ? " and more." : "."});
    }

    const Outline& outline_;
    std::unordered_multimap<std::string, Index> by_name_;
};

} // namespace tensorloader::detail::csv
