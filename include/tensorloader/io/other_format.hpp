// Files that people give in place of the one that they meant.
#pragma once

#include <tensorloader/io/signatures.hpp>

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace tensorloader::detail {

/// How much of a file's start is enough for `other_format`.
inline constexpr std::size_t format_probe_bytes = 256;

/// Says what a file that begins with `start` seems to be, and the way out. Returns `otherwise` if it is nothing known.
inline const char* other_format(std::string_view start, const char* otherwise = nullptr) {
    if (start.starts_with(utf8_mark)) start.remove_prefix(utf8_mark.size());
    if (start.starts_with("version https://git-lfs")) return "it is a Git LFS pointer. Run git lfs pull.";
    if (is_zip(start)) return "it is a zip archive. Unpack it first.";
    if (is_gzip(start)) return "it is gzipped. Run gunzip on it.";
    start.remove_prefix(std::min(start.size(), start.find_first_not_of(" \t\r\n")));
    for (const char* tag : {"<!", "<?xml", "<html", "<HTML"})
        if (start.starts_with(tag)) return "it is an HTML page, as a failed download leaves. Download it again.";
    return otherwise;
}

} // namespace tensorloader::detail
