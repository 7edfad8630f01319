// Arguments that may be given as a braced list or as any range of numbers.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <memory>
#include <ranges>
#include <vector>

namespace tensorloader {
namespace detail {

template <class R>
concept NumberRange = std::ranges::input_range<const R> && std::is_arithmetic_v<std::ranges::range_value_t<const R>>;

/// A range of bool is left out, because a mask would be read as the indices 0 and 1.
template <class R>
concept IntegerRange = NumberRange<R> && std::integral<std::ranges::range_value_t<const R>> &&
    !std::same_as<std::ranges::range_value_t<const R>, bool>;

template <class T, NumberRange R> std::vector<T> to_vector(const R& range) try {
    std::vector<T> values;
    if constexpr (std::ranges::sized_range<const R>) values.reserve(std::ranges::size(range));
    for (const auto value : range) values.push_back(static_cast<T>(value));
    return values;
} catch (...) {
    detail::rethrow_as_error("copying a list of numbers");
}

/// A double that a number of any type initialises, also in braces, where a double itself would refuse an int variable.
class Number {
public:
    template <class T>
    requires std::is_arithmetic_v<T> Number(T value) : value_(static_cast<double>(value)) {}

    operator double() const { return value_; }

private:
    double value_;
};

} // namespace detail

/// One number, a braced list or any range of numbers, copied.
struct NumberList {
    NumberList(double value) : values{value} {}
    NumberList(std::initializer_list<double> list) : values(list) {}
    template <detail::NumberRange R> NumberList(const R& range) : values(detail::to_vector<double>(range)) {}

    std::vector<double> values;
};

/// A braced list or any range of integers, copied once. It never changes, so its own copies share it.
class IndexList {
public:
    IndexList() : IndexList(std::vector<Index>()) {}
    IndexList(std::vector<Index>&& values) : values_(new std::vector<Index>(std::move(values))) {}
    IndexList(std::initializer_list<Index> values) : IndexList(std::vector<Index>(values)) {}
    template <detail::IntegerRange R> IndexList(const R& values) : IndexList(detail::to_vector<Index>(values)) {}

    Index size() const { return std::ssize(*values_); }
    const Index* data() const { return values_->data(); }
    const std::vector<Index>& values() const { return *values_; }

private:
    std::shared_ptr<const std::vector<Index>> values_;
};

namespace detail {

/// Throws unless each index is that of one of `samples`. The error names `caller`, the function that was given the
/// list.
inline void check_index_list(const IndexList& list, Index samples, const char* caller) {
    for (Index entry = 0; entry < list.size(); ++entry) {
        const Index index = list.data()[entry];
        if (index < 0 || index >= samples)
            fail({caller, ": entry ", entry, " is the index ", index, ", but the dataset has ", samples,
                  " samples. Indices count from 0."});
    }
}

} // namespace detail
} // namespace tensorloader
