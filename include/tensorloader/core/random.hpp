// Keyed random numbers. A draw is a pure function of what it is for, so threads and devices agree on it.
// Users' seeds depend on every constant here: golden values in the tests freeze them.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <string_view>

namespace tensorloader {
namespace detail {

using Key = std::uint64_t;

/// A new key for each `value`: the output at that index of the SplitMix64 generator whose state is `key`.
TENSORLOADER_HOST_DEVICE constexpr Key derive(Key key, std::uint64_t value) {
    Key z = key + (value + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/// Each use of a seed mixes in its own purpose, so that no two uses draw alike. New ones go last.
enum class Purpose : std::uint64_t {
    shuffle,
    block_shuffle,
    weighted,
    split,
    row,
    transform,
    weights,
    dropout,
    shuffle_buffer,
    replacement,
    inner_transform,
    window,
    by_length,
    packing,
    mixture,
    mixing,
    chunk_shuffle
};

TENSORLOADER_HOST_DEVICE constexpr Key epoch_key(Purpose purpose, std::uint64_t seed, Index epoch) {
    return derive(derive(derive(0, seed), static_cast<std::uint64_t>(purpose)), static_cast<std::uint64_t>(epoch));
}

/// Maps 64 random bits to [0, bound).
TENSORLOADER_HOST_DEVICE constexpr Index below(std::uint64_t bits, Index bound) {
    return static_cast<Index>(static_cast<__uint128_t>(bits) * static_cast<std::uint64_t>(bound) >> 64);
}

/// Tells texts apart. It is no defence against forgery.
constexpr Key hash_text(std::string_view text) {
    Key hash = text.size();
    for (const char letter : text) hash = derive(hash, static_cast<unsigned char>(letter));
    return hash;
}

} // namespace detail

/// A standard uniform random bit generator. The standard's distributions differ between standard libraries; `uniform`
/// and `below` give the same values everywhere.
class Rng {
public:
    using result_type = std::uint64_t;

    constexpr explicit Rng(std::uint64_t key) : key_(key) {}

    static constexpr result_type min() { return 0; }
    static constexpr result_type max() { return ~result_type{0}; }
    constexpr result_type operator()() {
        const result_type bits = detail::derive(key_, drawn_);
        ++drawn_;
        return bits;
    }

    /// A number in [0, 1), made of the top 53 bits of a draw.
    constexpr double uniform() { return static_cast<double>((*this)() >> 11) * 0x1p-53; }

    /// A whole number in [0, bound).
    constexpr Index below(Index bound) {
        if (bound < 1) detail::fail({"rng.below(", bound, "): the bound must be at least 1."});
        return detail::below((*this)(), bound);
    }

private:
    detail::Key key_;
    std::uint64_t drawn_ = 0;
};

} // namespace tensorloader
