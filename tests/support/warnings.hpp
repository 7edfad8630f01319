// Catches the library's warnings.
#pragma once

#include "support/check.hpp"

#include <tensorloader/core/warning.hpp>

/// Drops all warnings while it lives, for tests that draw doubtful inputs by the thousand.
struct NoWarnings {
    NoWarnings() {
        tl::set_warning_handler([](std::string_view /*warning*/) {});
    }
    ~NoWarnings() { tl::set_warning_handler({}); }
};

/// The warnings that `function` gives, in order.
template <class Function> std::vector<std::string> warnings_of(Function function) {
    struct Listener {
        std::vector<std::string> heard;
        Listener() {
            tl::set_warning_handler([this](std::string_view warning) { heard.emplace_back(warning); });
        }
        ~Listener() { tl::set_warning_handler({}); }
    } listener;
    function();
    return listener.heard;
}

inline void check_one_warning(const std::vector<std::string>& warnings, const std::string& words, int line) {
    INFO("line " << line << ": the warnings are " << doctest::toString(warnings));
    INFO("one should mention: " << words);
    REQUIRE(warnings.size() == 1);
    CHECK(warnings[0].find(words) != std::string::npos);
}

/// The expression gives exactly one warning, which has `words` in it.
#define CHECK_WARNING(words, ...)                                                                                      \
    check_one_warning(warnings_of([&] { static_cast<void>(__VA_ARGS__); }), words, __LINE__)

#define CHECK_NO_WARNING(...) CHECK(warnings_of([&] { static_cast<void>(__VA_ARGS__); }) == std::vector<std::string>{})
