// An argument that names one file or several.
#pragma once

#include <tensorloader/core/error.hpp>

#include <concepts>
#include <filesystem>
#include <initializer_list>
#include <ranges>
#include <span>
#include <vector>

namespace tensorloader {
namespace detail {

template <class T>
concept PathLike = std::convertible_to<const T&, std::filesystem::path>;

} // namespace detail

/// Converts from one path, a braced list of paths, or a vector of paths or of strings. It owns copies of them, and does
/// not look at the files. A function that takes a `const PathList&` accepts all of these forms.
class PathList {
public:
    template <detail::PathLike Path> PathList(const Path& path) { copy(std::span(&path, 1)); }
    template <detail::PathLike Path> PathList(const std::vector<Path>& list) { copy(list); }
    PathList(std::initializer_list<std::filesystem::path> list) { copy(list); }

    /// Returns the paths in the order in which they were given. There may be none.
    const std::vector<std::filesystem::path>& paths() const { return paths_; }

private:
    template <std::ranges::range List> void copy(const List& list) try {
        paths_ = std::vector<std::filesystem::path>(list.begin(), list.end());
    } catch (...) {
        detail::rethrow_as_error("the list of files");
    }

    std::vector<std::filesystem::path> paths_;
};

} // namespace tensorloader
