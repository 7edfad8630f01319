// What each column is for, given the options and the header.
#pragma once

#include <tensorloader/io/csv/outline.hpp>

#include <unordered_map>

namespace tensorloader::detail::csv {

struct Role {
    static constexpr Index unused = -1, label = -2, weight = -3, ignored = -4;

    Index place = unused; ///< Among the features, or one of the above.
    bool text = false;
    bool settled = false;             ///< Whether an option said if it is text.
    const CsvColumn* model = nullptr; ///< Its column in `like`.

    bool is_read() const { return place != unused && place != ignored; }
};

class Roles {
public:
    Roles(const Outline& outline, const CsvOptions& options) : columns(outline.width()), outline_(outline) {
        for (Index number = 0; number < outline.width(); ++number) {
            if (!outline.names[number].empty()) by_name_.emplace(lower_case(outline.names[number]), number);
            columns[number].text = outline.has_words[number];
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
    bool has_label = false, has_weight = false;

private:
    void choose(const CsvOptions& options) {
        if (options.label) assign(find(*options.label), Role::label);
        if (options.weight) assign(find(*options.weight), Role::weight);
        for (const ColumnKey& key : options.ignore) assign(find(key), Role::ignored);
        for (const ColumnKey& key : options.features) assign(find(key), features++);
        // pandas and R write their row labels first, with no name.
        Index first = 0;
        while (outline_.has_header && first < outline_.width() && outline_.names[first].empty()) ++first;
        for (Index number = first; options.features.empty() && number < outline_.width(); ++number)
            if (columns[number].place == Role::unused) assign(number, features++);
        for (const ColumnKey& key : options.categorical)
            if (Role& role = columns[find(key)]; role.place != Role::weight) role.text = role.settled = true;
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
            role = {place, !model.categories.empty(), true, &model};
        };
        for (const CsvColumn& model : layout.features) copy(model, features++);
        if (layout.label) copy(*layout.label, Role::label);
        if (layout.weight) copy(*layout.weight, Role::weight);
    }

    Role& assign(Index number, Index place) {
        Role& role = columns[number];
        if (role.place != Role::unused && (role.place != Role::ignored || place != Role::ignored))
            fail({"the column ", outline_.key(number), " is chosen twice. Give it one purpose."});
        role.place = place;
        has_label = has_label || place == Role::label;
        if (place == Role::weight) has_weight = role.settled = true, role.text = false;
        return role;
    }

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
        std::vector<Index> similar, exact;
        for (auto [match, end] = by_name_.equal_range(lower_case(key.name)); match != end; ++match)
            (outline_.names[match->second] == key.name ? exact : similar).push_back(match->second);
        const std::vector<Index>& found = exact.empty() ? similar : exact;
        if (found.size() > 1) fail({found.size(), " columns are named ", show(key.name), ". Choose one by number."});
        if (!found.empty()) return found[0];
        std::string names;
        for (Index number = 0; number < std::min<Index>(width, 30); ++number)
            names += (number == 0 ? "" : ", ") + show(outline_.names[number]);
        fail({"there is no column ", show(key.name), ". The header has ", names, width > 30 ? " and more." : "."});
    }

    const Outline& outline_;
    std::unordered_multimap<std::string, Index> by_name_;
};

} // namespace tensorloader::detail::csv
