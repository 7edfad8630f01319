// What inspect says about a table, shards or a folder of images, beyond the schema.
#pragma once

#include <tensorloader/io/csv.hpp>
#include <tensorloader/io/images.hpp>
#include <tensorloader/io/table_options.hpp>
#include <tensorloader/tensorloader.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

namespace tl = tensorloader;

/// Joins the first few names with commas, and counts the rest.
inline std::string list_some(const std::vector<std::string>& names) {
    constexpr std::size_t most_listed = 10;
    const std::size_t listed = std::min(names.size(), most_listed);
    std::string text;
    for (std::size_t i = 0; i < listed; ++i) {
        if (i > 0) text += ", ";
        text += names[i];
    }
    if (names.size() > listed) text += " and " + std::to_string(names.size() - listed) + " more";
    return text;
}

/// Returns a line such as `the label is "Species": codes for Adelie, Gentoo; 2 missing`.
inline std::string describe_column(const std::string& role, const tl::CsvColumn& column) {
    const std::string name = column.name.empty() ? "column " + std::to_string(column.number) : '"' + column.name + '"';
    const std::string content = column.categories.empty() ? "numbers" : "codes for " + list_some(column.categories);
    std::string text = role + " is " + name + ": " + content;
    if (column.missing > 0) text += "; " + std::to_string(column.missing) + " missing";
    return text;
}

/// Of a wide table's features, only those with categories or missing cells get a note.
inline std::vector<std::string> notes_on(const tl::CsvTable& table) {
    constexpr std::size_t most_features_in_full = 50;
    const tl::CsvLayout& layout = table.layout();
    const bool is_wide = layout.features.size() > most_features_in_full;

    std::vector<std::string> notes;
    for (std::size_t i = 0; i < layout.features.size(); ++i) {
        const tl::CsvColumn& column = layout.features[i];
        if (is_wide && column.categories.empty() && column.missing == 0) continue;
        notes.push_back(describe_column("feature " + std::to_string(i), column));
    }
    if (layout.label) notes.push_back(describe_column("the label", *layout.label));
    if (layout.weight) notes.push_back(describe_column("the weight", *layout.weight));
    notes.push_back(std::to_string(table.missing_cells()) + " missing cells, " + std::to_string(table.dropped_rows()) +
                    " rows dropped");
    return notes;
}

inline std::vector<std::string> notes_on_shards(const tl::AnyDataset& data) {
    std::vector<std::string> notes;
    for (const auto& [column, words] : tl::categories(data))
        notes.push_back('"' + column + "\" has codes for " + list_some(words));
    const std::vector<tl::Index> chunks = tl::chunks(data);
    if (chunks.empty()) return notes;
    const tl::Index largest = *std::max_element(chunks.begin(), chunks.end());
    notes.push_back(std::to_string(chunks.size()) + " chunks of up to " + std::to_string(largest) + " samples");
    return notes;
}

inline std::vector<std::string> notes_on(const tl::ImageFolder& folder) {
    std::vector<std::string> notes;
    if (!folder.classes().empty())
        notes.push_back(std::to_string(folder.classes().size()) + " classes: " + list_some(folder.classes()));
    const std::vector<std::string> passed_over(folder.passed_over().begin(), folder.passed_over().end());
    if (!passed_over.empty()) notes.push_back("passed over: " + list_some(passed_over));
    for (const tl::DamagedImage& image : folder.damaged())
        notes.push_back("left out " + image.path.string() + ": " + image.cause);
    return notes;
}
