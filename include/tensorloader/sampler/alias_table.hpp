// Walker's alias table, which draws a sample in proportion to its weight in constant time.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/random.hpp>

#include <vector>

namespace tensorloader::detail {

/// There is a column for each sample, and all columns are equally likely. A column is shared between its own sample and
/// at most one other, its alias. The table is built in integers, so every platform builds the same one. Weights count
/// to 2^-32 of their mean.
class AliasTable {
public:
    explicit AliasTable(const std::vector<double>& weights) try {
        check_count(weights.size());
        const std::uint32_t heaviest = check_weights(weights);
        for (const double weight : weights) hash_ = derive(hash_, weight == 0 ? 0 : bits_as<std::uint64_t>(weight));
        fill_columns(masses_of(weights, weights[heaviest]), heaviest);
    } catch (...) {
        detail::rethrow_as_error("Weighted");
    }

    static void check_count(std::size_t count) {
        constexpr std::size_t most = std::size_t{1} << 31;
        if (count > most) fail({"Weighted: ", count, " weights are over the limit of 2^31."});
    }

    Index size() const { return std::ssize(columns_); }
    /// Tells one list of weights from another.
    Key hash() const { return hash_; }

    Index draw(Key key) const {
        const Index own = below(derive(key, 0), size());
        const Column column = columns_[own];
        const std::uint64_t height = derive(key, 1) >> 32;
        return height < column.own_mass ? own : column.alias;
    }

private:
    /// The mass that one column holds, which is that of a sample of the mean weight.
    static constexpr std::uint64_t full = std::uint64_t{1} << 32;

    struct Column {
        std::uint32_t own_mass; ///< The rest of the column belongs to the alias.
        std::uint32_t alias;
    };

    /// Returns the index of the first of the largest weights.
    static std::uint32_t check_weights(const std::vector<double>& weights) {
        std::uint32_t heaviest = 0;
        for (std::uint32_t i = 0; i < weights.size(); ++i) {
            if (!is_finite(weights[i]) || weights[i] < 0)
                fail({"Weighted: weight ", i, " is ", weights[i], ". Weights must be finite and not negative."});
            if (weights[i] > weights[heaviest]) heaviest = i;
        }
        if (weights.empty() || weights[heaviest] == 0)
            fail({"Weighted: no weight is above zero, so nothing can be drawn."});
        return heaviest;
    }

    /// The weights as integers whose mean is `full`.
    static std::vector<std::uint64_t> masses_of(const std::vector<double>& weights, double largest) {
        // Ratios to the largest weight cannot overflow when they are summed.
        double total = 0;
        for (const double weight : weights) total += weight / largest;
        const double unit = static_cast<double>(weights.size() * full) / total;
        std::vector<std::uint64_t> masses(weights.size());
        for (std::size_t i = 0; i < weights.size(); ++i)
            masses[i] = static_cast<std::uint64_t>(weights[i] / largest * unit);
        return masses;
    }

    /// A light sample does not fill its column, so a heavy one gives it the rest, and may become light by that.
    void fill_columns(std::vector<std::uint64_t> masses, std::uint32_t heaviest) {
        std::vector<std::uint32_t> light;
        std::vector<std::uint32_t> heavy;
        for (std::uint32_t i = 0; i < masses.size(); ++i) {
            if (masses[i] < full)
                light.push_back(i);
            else
                heavy.push_back(i);
        }
        columns_.resize(masses.size());
        while (!light.empty()) {
            const std::uint32_t own = light.back();
            light.pop_back();
            // What rounding leaves over goes to the heaviest sample, never to one of weight zero.
            const std::uint32_t donor = heavy.empty() ? heaviest : heavy.back();
            columns_[own] = {.own_mass = static_cast<std::uint32_t>(masses[own]), .alias = donor};
            if (heavy.empty()) continue;
            masses[donor] -= full - masses[own];
            if (masses[donor] < full) {
                heavy.pop_back();
                light.push_back(donor);
            }
        }
        // A sample that is still heavy has its whole column, as its own alias.
        for (const std::uint32_t own : heavy) columns_[own] = {.own_mass = 0, .alias = own};
    }

    std::vector<Column> columns_;
    Key hash_ = 0;
};

} // namespace tensorloader::detail
