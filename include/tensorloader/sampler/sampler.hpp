// What a sampler is: a maker of immutable orders, one an epoch, that map positions to indices.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <concepts>
#include <span>
#include <string>

namespace tensorloader {

/// What the order of one epoch is made from.
struct EpochInfo {
    Index size = 0; ///< The samples in the dataset.
    std::uint64_t seed = 0;
    Index epoch = 0;
};

/// `fill(first, indices)` writes the indices of the positions from `first` on. Many threads call it at once.
template <class T>
concept Order = std::move_constructible<T> && requires(const T& order, Index first, std::span<Index> indices) {
    { order.size() } -> std::convertible_to<Index>;
    order.fill(first, indices);
};

/// `fingerprint()` identifies the sampler and its settings in saved state. `order` is a pure function of its argument.
template <class T>
concept Sampler = requires(const T& sampler, EpochInfo info) {
    { sampler.fingerprint() } -> std::convertible_to<std::string>;
    { sampler.order(info) } -> Order;
};

namespace detail {

/// Guards the library's own orders, which users may call directly.
inline void check_positions(Index first, std::span<const Index> indices, Index size) {
    if (first < 0 || first > size - std::ssize(indices))
        fail({"order.fill: ", indices.size(), " positions from ", first, " do not fit an order of size ", size, "."});
}

inline void check_epoch_size(Index size) {
    if (size < 0 || size > max_size) fail({"an epoch has from 0 to 2^62 samples, not ", size, "."});
}

/// Writes `first`, `first` + 1 and so on.
inline void count_from(Index first, std::span<Index> values) {
    // Compilers vectorise a loop of a fixed length even at -O2.
    constexpr Index group = 8;
    const Index size = std::ssize(values);
    Index* const out = values.data();
    Index done = 0;
    for (; done + group <= size; done += group) {
#pragma GCC unroll 4
        for (Index i = 0; i < group; ++i) out[done + i] = first + done + i;
    }
    for (; done < size; ++done) out[done] = first + done;
}

} // namespace detail
} // namespace tensorloader
