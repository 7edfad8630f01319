// An argument that names one file or several.
#pragma once

#include <concepts>
#include <filesystem>
#include <initializer_list>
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
    template <detail::PathLike Path> PathList(const Path& path) : paths_(1, path) {}
    template <detail::PathLike Path> PathList(const std::vector<Path>& list) : paths_(list.begin(), list.end()) {}
    PathList(std::initializer_list<std::filesystem::path> list) : paths_(list) {}

    /// Returns the paths in the order in which they were given. There may be none.
    const std::vector<std::filesystem::path>& paths() const { return paths_; }

private:
    std::vector<std::filesystem::path> paths_;
};

} // namespace tensorloader
