// doctest, with vectors printed and errors matched by their words.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <ostream>
#include <vector>

namespace tl = tensorloader;
using tl::Index;
using List = std::vector<Index>;

template <class T> struct doctest::StringMaker<std::vector<T>> {
    static String convert(const std::vector<T>& values) {
        String text = "{";
        for (std::size_t i = 0; i < values.size() && i < 40; ++i) text += toString(values[i]) + " ";
        return text + "} of " + toString(values.size());
    }
};

/// The message of the tl::Error that `function` throws. It is empty if none is thrown, so it mentions no words.
template <class Function> std::string error_of(Function function) {
    try {
        function();
    } catch (const tl::Error& error) {
        return error.what();
    }
    return "";
}

inline void check_mentions(const std::string& message, const std::string& words, int line) {
    INFO("line " << line << ": " << (message.empty() ? std::string("no tl::Error was thrown") : message));
    INFO("should mention: " << words);
    CHECK(!message.empty());
    CHECK(message.find(words) != std::string::npos);
}

/// The expression throws a tl::Error whose message has `words` in it.
#define CHECK_ERROR(words, ...) check_mentions(error_of([&] { static_cast<void>(__VA_ARGS__); }), words, __LINE__)

inline List iota(Index count, Index first = 0) {
    List values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

inline List sorted(List values) {
    std::sort(values.begin(), values.end());
    return values;
}

inline List operator+(List first, const List& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}
