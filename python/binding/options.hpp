// Fills the library's option structs from keyword arguments.
#pragma once

#include "common.hpp"

namespace tensorloader::python {

/// Sets `member` to the argument of that name. With None it keeps its default.
template <std::movable T> void read_option(const nb::kwargs& given, const char* name, T& member) {
    const nb::object value = given[name];
    if (value.is_none() || nb::try_cast(value, member)) return;
    const std::string shown = nb::cast<std::string>(nb::repr(value));
    constexpr std::size_t most_shown = 80;
    const std::string message = detail::join(
        {"the option ", name, " cannot be ", shown.substr(0, most_shown), ". Check its type and its range."});
    throw nb::type_error(message.c_str());
}

} // namespace tensorloader::python
