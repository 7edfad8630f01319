// Files that people give in place of the one that they meant.
#pragma once

#include <tensorloader/core/attributes.hpp>

#include <algorithm>
#include <string_view>

namespace tensorloader::detail {

/// What a file that begins with `start` seems to be, and the way out, or else `otherwise`.
inline const char* other_format(std::string_view start, const char* otherwise = nullptr) {
    if (start.starts_with("\xef\xbb\xbf")) start.remove_prefix(3);
    if (start.starts_with("version https://git-lfs")) return "it is a Git LFS pointer. Run git lfs pull.";
    if (start.starts_with("PK\3\4")) return "it is a zip archive. Unpack it first.";
    if (start.starts_with("\x1f\x8b")) return "it is gzipped. Run gunzip on it.";
    start.remove_prefix(std::min(start.size(), start.find_first_not_of(" \t\r\n")));
    for (const char* tag : {"<!", "<?xml", "<html", "<HTML"})
        if (start.starts_with(tag)) return "it is an HTML page, as a failed download leaves. Download it again.";
    return otherwise;
}

} // namespace tensorloader::detail
