// Finds a table's columns by their names or their numbers.
#pragma once

#include <tensorloader/core/text.hpp>
#include <tensorloader/io/table/column.hpp>
#include <tensorloader/io/table_field.hpp>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

namespace tensorloader::detail::table {

/// The first few names, for a message.
TENSORLOADER_COLD inline std::string list_columns(const std::vector<Column>& columns) {
    constexpr std::size_t most_listed = 40;
    std::string names;
    for (std::size_t i = 0; i < std::min(columns.size(), most_listed); ++i)
        names += join({i == 0 ? "\"" : ", \"", columns[i].name, "\""});
    if (columns.size() > most_listed) names += join({" and ", columns.size() - most_listed, " more"});
    return names;
}

class ColumnFinder {
public:
    /// `columns` must outlive this.
    explicit ColumnFinder(const std::vector<Column>& columns) : columns_(columns) {
        for (std::size_t i = 0; i < columns.size(); ++i) by_name_[lower_case(columns[i].name)].push_back(i);
    }

    bool has(const std::string& name) const { return by_name_.contains(lower_case(name)); }

    /// Letter case counts only where it tells two columns apart.
    std::size_t find(const ColumnKey& key) const {
        const Index count = std::ssize(columns_);
        if (key.number) {
            if (*key.number < -count || *key.number >= count)
                fail({"there is no column ", *key.number, ". It has ", count, ", numbered from 0."});
            return *key.number < 0 ? *key.number + count : *key.number;
        }
        if (!has(key.name)) fail({"there is no column \"", key.name, "\". It has ", list_columns(columns_), "."});
        std::vector<std::size_t> places = by_name_.at(lower_case(key.name));
        if (places.size() > 1)
            std::erase_if(places, [&](std::size_t place) { return columns_[place].name != key.name; });
        if (places.size() != 1)
            fail({"more than one column is named \"", key.name,
                  "\", in some letter case. Rename one, or leave them out of `fields`."});
        return places[0];
    }

private:
    const std::vector<Column>& columns_;
    std::map<std::string, std::vector<std::size_t>> by_name_; ///< The names are in small letters.
};

} // namespace tensorloader::detail::table
