// Turns the names that a program gives into the files of a sharded dataset.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/open_folder.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/io/path_list.hpp>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::detail {

inline constexpr Index most_shards = Index{1} << 20;

[[noreturn]] TENSORLOADER_COLD inline void fail_too_many_shards(std::string_view name) {
    fail({name, ": it stands for more than the limit of 2^20 files."});
}

/// Returns nothing unless the text is only digits.
inline std::optional<Index> shard_number(std::string_view text) {
    Index number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size() || text.starts_with('-')) return std::nullopt;
    return number;
}

/// What the inside of one pair of braces stands for, as in a shell: "08..10" or "a,b". Other text stands for nothing.
inline std::vector<std::string> brace_choices(std::string_view inside, std::string_view name) {
    std::vector<std::string> choices;
    if (inside.find(',') != std::string_view::npos) {
        choices.emplace_back();
        for (const char letter : inside) {
            if (letter == ',')
                choices.emplace_back();
            else
                choices.back() += letter;
        }
        return choices;
    }
    const std::size_t dots = inside.find("..");
    if (dots == std::string_view::npos) return {};
    const std::string_view from = inside.substr(0, dots);
    const std::string_view to = inside.substr(dots + 2);
    const std::optional<Index> first = shard_number(from);
    const std::optional<Index> last = shard_number(to);
    if (!first || !last) return {};
    const Index distance = std::max(*first, *last) - std::min(*first, *last);
    if (distance >= most_shards) fail_too_many_shards(name);
    const bool is_padded = (from.size() > 1 && from[0] == '0') || (to.size() > 1 && to[0] == '0');
    const std::size_t width = is_padded ? std::max(from.size(), to.size()) : 0;
    for (Index i = 0; i <= distance; ++i) {
        const std::string digits = std::to_string(*first < *last ? *first + i : *first - i);
        choices.push_back(std::string(width - std::min(width, digits.size()), '0') + digits);
    }
    return choices;
}

inline std::vector<std::string> expand_braces(std::string_view name) {
    std::vector<std::string> names(1);
    std::string_view rest = name;
    while (true) {
        const std::size_t open = rest.find('{');
        const std::size_t close = rest.find('}', open);
        if (close == std::string_view::npos) break;
        std::vector<std::string> choices = brace_choices(rest.substr(open + 1, close - open - 1), name);
        if (choices.empty()) choices.emplace_back(rest.substr(open, close + 1 - open));
        if (std::ssize(names) * std::ssize(choices) > most_shards) fail_too_many_shards(name);
        std::vector<std::string> longer;
        for (const std::string& start : names)
            for (const std::string& choice : choices) longer.push_back(join({start, rest.substr(0, open), choice}));
        names = std::move(longer);
        rest.remove_prefix(close + 1);
    }
    for (std::string& start : names) start += rest;
    return names;
}

/// Adds the files at any depth whose names end in one of `endings`. Spark and its like keep their own notes under names
/// that start with an underscore.
inline void add_shards_below(const std::string& folder, const std::vector<std::string>& endings, int depth,
                             std::vector<std::string>& files) {
    constexpr int deepest = 32;
    if (depth > deepest) fail({folder, ": it is over 32 folders deep. Does a link lead back to a folder above it?"});
    std::vector<FolderEntry> entries = OpenFolder(folder.c_str()).visible_entries();
    std::sort(entries.begin(), entries.end(),
              [](const FolderEntry& a, const FolderEntry& b) { return a.name < b.name; });
    for (const FolderEntry& entry : entries) {
        if (entry.name.starts_with('_')) continue;
        const std::string path = std::filesystem::path(folder) / entry.name;
        const auto ends_with = [&](const std::string& ending) { return lower_case(entry.name).ends_with(ending); };
        if (entry.is_folder)
            add_shards_below(path, endings, depth + 1, files);
        else if (std::any_of(endings.begin(), endings.end(), ends_with))
            files.push_back(path);
        if (std::ssize(files) > most_shards) fail_too_many_shards(folder);
    }
}

/// Public datasets often keep all their splits in one folder, and to train on the test set is a mistake that nothing
/// else would show.
inline void warn_of_mixed_splits(const std::string& folder, const std::vector<std::string>& files) {
    const auto find = [&](std::initializer_list<std::string_view> words) -> const std::string* {
        for (const std::string& file : files) {
            std::string below = " " + lower_case(std::string_view(file).substr(folder.size()));
            std::replace_if(
                below.begin(), below.end(), [](char letter) { return letter < 'a' || letter > 'z'; }, ' ');
            for (const std::string_view word : words)
                if (below.find(join({" ", word, " "})) != std::string::npos) return &file;
        }
        return nullptr;
    };
    const std::string* training = find({"train"});
    const std::string* other = find({"test", "val", "valid", "validation"});
    if (training == nullptr || other == nullptr || training == other) return;
    warn({folder, " holds both ", *training, " and ", *other, ", and they are read as one dataset. ",
          "Give a list of the files that you mean."});
}

/// Each name is a file, a folder, or a pattern with braces such as "train-{000..146}.tar". The error names `caller`.
inline std::vector<std::string> list_shards(const PathList& names, const std::vector<std::string>& endings,
                                            const char* caller) {
    if (names.paths().empty()) fail({caller, ": the list of files is empty. Give at least one."});
    std::vector<std::string> files;
    std::error_code ignored; // Opening the file will give the cause.
    for (const std::filesystem::path& name : names.paths()) {
        const bool is_literal = std::filesystem::exists(name, ignored);
        if (!is_literal && name.string().find('*') != std::string::npos)
            fail({name.string(), ": there is no such file, and a * is not expanded. Give the folder, a list, or a "
                                 "range such as {000..127}."});
        for (const std::string& path : is_literal ? std::vector{name.string()} : expand_braces(name.string())) {
            if (!std::filesystem::is_directory(path, ignored)) {
                files.push_back(path);
                continue;
            }
            std::vector<std::string> below;
            add_shards_below(path, endings, 0, below);
            if (below.empty()) fail({path, ": the folder has no file whose name ends in ", endings[0], "."});
            warn_of_mixed_splits(path, below);
            files.insert(files.end(), below.begin(), below.end());
        }
        if (std::ssize(files) > most_shards) fail_too_many_shards(name.string());
    }
    return files;
}

} // namespace tensorloader::detail
