// Arguments that may be given as a braced list or as any range of numbers.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <memory>
#include <ranges>
#include <vector>

namespace tensorloader::detail {

template <class R>
concept NumberRange = std::ranges::input_range<const R> && std::is_arithmetic_v<std::ranges::range_value_t<const R>>;

/// Not of bool: a mask would be read as the indices 0 and 1.
template <class R>
concept IntegerRange = NumberRange<R> && std::integral<std::ranges::range_value_t<const R>> &&
    !std::same_as<std::ranges::range_value_t<const R>, bool>;

template <class T, NumberRange R> std::vector<T> to_vector(const R& range) {
    std::vector<T> values;
    if constexpr (std::ranges::sized_range<const R>) values.reserve(std::ranges::size(range));
    for (const auto value : range) values.push_back(static_cast<T>(value));
    return values;
}

/// An immutable list of indices that is cheap to copy.
class IndexList {
public:
    IndexList() : IndexList(std::vector<Index>()) {}
    IndexList(std::vector<Index>&& values) : values_(new std::vector<Index>(std::move(values))) {}
    IndexList(std::initializer_list<Index> values) : IndexList(std::vector<Index>(values)) {}
    template <IntegerRange R> IndexList(const R& values) : IndexList(to_vector<Index>(values)) {}

    Index size() const { return std::ssize(*values_); }
    const Index* data() const { return values_->data(); }
    const std::vector<Index>& values() const { return *values_; }

    /// `owner` names the function that was given the list.
    void check_below(Index limit, const char* owner) const {
        for (const Index& index : *values_)
            if (index < 0 || index >= limit)
                fail({owner, ": entry ", &index - data(), " is the index ", index, ", but the dataset has ", limit,
                      " samples. Indices count from 0."});
    }

private:
    std::shared_ptr<const std::vector<Index>> values_;
};

} // namespace tensorloader::detail
