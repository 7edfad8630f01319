// A step's parameter, which may be drawn anew for each sample.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/fixed.hpp>
#include <tensorloader/core/number_list.hpp>

#include <type_traits>

namespace tensorloader {

/// A number, or `{low, high}` to draw from uniformly.
struct Range {
    template <class T>
    requires std::is_arithmetic_v<T> Range(T value) : Range(value, value) { detail_is_number = true; }

    Range(detail::Number least, detail::Number most) : low(least), high(most) {}

    double low;
    double high;
    bool detail_is_number = false; ///< For the library's own code: whether it was given as one number.
};

namespace detail {

/// Throws unless the range lies from `least` to `most`. The error names the step and `what`, its parameter.
inline fixed::Interval checked_interval(const char* step, const char* what, const Range& range, double least,
                                        double most) {
    for (const double end : {range.low, range.high})
        if (!is_finite(end) || end < least || end > most)
            fail({step, ": ", what, range.detail_is_number ? " is " : " reaches ", end, ". It must be from ", least,
                  " to ", most, "."});
    if (range.low > range.high)
        fail({step, ": ", what, " is {", range.low, ", ", range.high, "}. Give the lower end first."});
    return {fixed::from_double(range.low), fixed::from_double(range.high)};
}

/// The same for a parameter that is one number.
inline fixed::Fixed checked_number(const char* step, const char* what, double value, double least, double most) {
    return checked_interval(step, what, value, least, most).low;
}

/// The same for the ratio of two sides. It returns the logarithms.
inline fixed::Interval checked_log_ratios(const char* step, const Range& range) {
    constexpr double least_ratio = 1e-6;
    constexpr double greatest_ratio = 1e6;
    const fixed::Interval ratios = checked_interval(step, "the ratio", range, least_ratio, greatest_ratio);
    return {fixed::log2(ratios.low), fixed::log2(ratios.high)};
}

} // namespace detail
} // namespace tensorloader
