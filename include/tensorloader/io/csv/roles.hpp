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

/// What one column is for.
struct Role {
    static constexpr Index unused = -1;
    static constexpr Index label = -2;
    static constexpr Index weight = -3;
    static constexpr Index ignored = -4;

    Index place = unused; ///< Its index among the features, or one of the constants above.
    bool text = false;
    bool settled = false;             ///< Whether an option said if it is text.
    const CsvColumn* model = nullptr; ///< Its column in `like`.

    bool is_read() const { return place != unused && place != ignored; }
};

/// Gives every column its role, from the options' lists of columns or from the layout in `like`.
class Roles {
public:
    Roles(const Outline& outline, const CsvOptions& options) : columns(outline.width()), outline_(outline) {
        for (Index index = 0; index < outline.width(); ++index) {
            if (!outline.names[index].empty()) by_name_.emplace(lower_case(outline.names[index]), index);
            columns[index].text = outline.has_words[index];
        }
        if (options.like)
            follow(*options.like, options);
        else
            choose(options);
        if (outline.totals != nullptr && !(columns[0].settled && columns[0].text))
            throw Fault{outline.totals,
                        " is a row of totals. Remove it, or list its first column in categorical if it is data."};
        if (features == 0 && !has_label) fail({"no column is left to read. Check features and ignore."});
    }

    std::vector<Role> columns;
    Index features = 0;
    bool has_label = false;
    bool has_weight = false;

private:
    void choose(const CsvOptions& options) {
        if (options.label) assign(find(*options.label), Role::label);
        if (options.weight) assign(find(*options.weight), Role::weight);
        for (const ColumnKey& key : options.ignore) assign(find(key), Role::ignored);
        for (const ColumnKey& key : options.features) assign(find(key), new_feature());
        // pandas and R write their row labels first, with no name.
        Index first = 0;
        while (outline_.has_header && first < outline_.width() && outline_.names[first].empty()) ++first;
        for (Index index = first; options.features.empty() && index < outline_.width(); ++index)
            if (columns[index].place == Role::unused) assign(index, new_feature());
        for (const ColumnKey& key : options.categorical) {
            Role& role = columns[find(key)];
            if (role.place == Role::weight) continue;
            role.text = true;
            role.settled = true;
        }
    }

    void follow(const CsvLayout& layout, const CsvOptions& options) {
        if (options.label || options.weight || !options.features.empty() || !options.ignore.empty() ||
            !options.categorical.empty())
            fail({"like already chooses the columns. Leave out label, weight, features, ignore and categorical."});
        const auto copy = [&](const CsvColumn& model, Index place) {
            const bool by_name = outline_.has_header && !model.name.empty();
            if (by_name && place < 0 && !by_name_.contains(lower_case(model.name))) return;
            if (!by_name && layout.columns != 0 && layout.columns != outline_.width())
                fail({"it has ", outline_.width(), " columns, but like's file had ", layout.columns,
                      ", and there are no names to match them by. Give both files the same columns, or a header."});
            // In its old place, a name that two columns have still tells which is meant.
            const bool is_in_place =
                model.number >= 0 && model.number < outline_.width() && outline_.names[model.number] == model.name;
            Role& role = assign(find(by_name && !is_in_place ? ColumnKey(model.name) : ColumnKey(model.number)), place);
            role = {.place = place, .text = !model.categories.empty(), .settled = true, .model = &model};
        };
        for (const CsvColumn& model : layout.features) copy(model, new_feature());
        if (layout.label) copy(*layout.label, Role::label);
        if (layout.weight) copy(*layout.weight, Role::weight);
    }

    /// Counts one more feature, and returns its place.
    Index new_feature() {
        ++features;
        return features - 1;
    }

    Role& assign(Index index, Index place) {
        Role& role = columns[index];
        if (role.place != Role::unused && (role.place != Role::ignored || place != Role::ignored))
            fail({"the column ", outline_.key(index), " is chosen twice. Give it one purpose."});
        role.place = place;
        has_label = has_label || place == Role::label;
        if (place == Role::weight) {
            has_weight = true;
            role.text = false;
            role.settled = true;
        }
        return role;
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
