// Plain text, whatever the locale.
#pragma once

#include <string>
#include <string_view>

namespace tensorloader::detail {

inline constexpr std::string_view utf8_mark = "\xef\xbb\xbf"; ///< The byte order mark that some editors write.

inline std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& c : lower)
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    return lower;
}

} // namespace tensorloader::detail
