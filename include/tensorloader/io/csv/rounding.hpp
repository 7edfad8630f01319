// Finds two large numbers of a column that become one f32, as neighbouring ids and timestamps do.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tensorloader::detail::csv {

/// f32 holds every whole number up to this one.
inline constexpr double largest_exact_f32 = 1 << 24;

/// Compares each number with the one before it, which finds timestamps. It also compares the first whole numbers with
/// each other, which finds ids in any order: among so many of a similar size, two are bound to be that close.
class RoundingWatch {
public:
    /// Takes a finite number beyond `largest_exact_f32`.
    void note(double value) {
        has_close_neighbours_ = has_close_neighbours_ || become_one(previous_, value);
        previous_ = value;
        if (whole_numbers_.size() < most_kept) keep(value);
    }

    void append(const RoundingWatch& later) {
        has_close_neighbours_ = has_close_neighbours_ || later.has_close_neighbours_;
        for (const double value : later.whole_numbers_)
            if (whole_numbers_.size() < most_kept) keep(value);
    }

    bool has_merged() {
        if (has_close_neighbours_) return true;
        std::sort(whole_numbers_.begin(), whole_numbers_.end());
        return std::adjacent_find(whole_numbers_.begin(), whole_numbers_.end(), become_one) != whole_numbers_.end();
    }

private:
    static constexpr std::size_t most_kept = 1 << 14;
    /// What is larger is a measurement, which loses nothing that matters.
    static constexpr double largest_id = 0x1p64;

    static std::uint32_t rounded_bits(double value) { return std::bit_cast<std::uint32_t>(static_cast<float>(value)); }

    static bool become_one(double one, double other) {
        return rounded_bits(one) == rounded_bits(other) && one != other && std::fabs(one) <= largest_id;
    }

    __attribute__((noinline)) void keep(double value) {
        if (value == std::trunc(value)) whole_numbers_.push_back(value);
    }

    bool has_close_neighbours_ = false;
    double previous_ = 0;
    std::vector<double> whole_numbers_;
};

} // namespace tensorloader::detail::csv
