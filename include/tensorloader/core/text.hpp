// ASCII text, whatever the locale.
#pragma once

#include <tensorloader/core/attributes.hpp>

#include <string>
#include <string_view>

namespace tensorloader::detail {

inline std::string lower_case(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    return lower;
}

} // namespace tensorloader::detail
