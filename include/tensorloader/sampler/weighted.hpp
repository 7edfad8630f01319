// Draws with replacement, each sample in proportion to its weight.
#pragma once

#include <tensorloader/core/half.hpp>
#include <tensorloader/core/number_list.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/sampler/sampler.hpp>

#include <limits>
#include <optional>

namespace tensorloader {
namespace detail {

/// Walker's alias table: a draw picks a column, then the column's own sample or its alias. It is built in integers, so
/// every platform builds the same one. Weights count to 2^-32 of their mean.
class AliasTable {
public:
    AliasTable(std::initializer_list<double> weights) { build(std::vector<double>(weights)); }
    template <NumberRange R> AliasTable(const R& weights) {
        if constexpr (std::ranges::sized_range<const R>) check_count(std::ranges::size(weights));
        build(to_vector<double>(weights));
    }

    Index size() const { return std::ssize(*columns_); }
    Key hash() const { return hash_; }

    Index draw(Key key) const {
        const Index own = below(derive(key, 0), size());
        const Column column = (*columns_)[own];
        return derive(key, 1) >> 32 < column.threshold ? own : column.alias;
    }

private:
    struct Column {
        std::uint32_t threshold, alias;
    };

    static void check_count(std::size_t count) {
        if (count > std::size_t{1} << 31) fail({"Weighted: ", count, " weights are over the limit of 2^31."});
    }

    void build(const std::vector<double>& weights) {
        check_count(weights.size());
        std::uint32_t heaviest = 0;
        for (std::uint32_t i = 0; i < weights.size(); ++i) {
            if (!(weights[i] >= 0 && weights[i] <= std::numeric_limits<double>::max()))
                fail({"Weighted: weight ", i, " is ", weights[i], ". Weights must be finite and not negative."});
            if (weights[i] > weights[heaviest]) heaviest = i;
            hash_ = derive(hash_, weights[i] == 0 ? 0 : bits_as<std::uint64_t>(weights[i]));
        }
        if (weights.empty() || weights[heaviest] == 0)
            fail({"Weighted: no weight is above zero, so nothing can be drawn."});

        constexpr std::uint64_t full = std::uint64_t{1} << 32;
        double total = 0; // Of ratios to the largest weight, which cannot overflow.
        for (const double weight : weights) total += weight / weights[heaviest];
        const double unit = static_cast<double>(weights.size() * full) / total;
        std::vector<std::uint64_t> mass(weights.size());
        std::vector<std::uint32_t> light, heavy;
        for (std::uint32_t i = 0; i < weights.size(); ++i) {
            mass[i] = static_cast<std::uint64_t>(weights[i] / weights[heaviest] * unit);
            (mass[i] < full ? light : heavy).push_back(i);
        }

        std::vector<Column> columns(weights.size());
        while (!light.empty()) {
            // What rounding leaves over goes to the heaviest sample, never to one of weight zero.
            const std::uint32_t own = light.back(), donor = heavy.empty() ? heaviest : heavy.back();
            light.pop_back();
            columns[own] = {static_cast<std::uint32_t>(mass[own]), donor};
            if (!heavy.empty() && (mass[donor] -= full - mass[own]) < full) {
                heavy.pop_back();
                light.push_back(donor);
            }
        }
        for (const std::uint32_t own : heavy) columns[own] = {0, own};
        columns_.reset(new std::vector<Column>(std::move(columns)));
    }

    std::shared_ptr<const std::vector<Column>> columns_;
    Key hash_ = 0;
};

struct WeightedOrder {
    AliasTable table;
    Index count;
    Key key;

    Index size() const { return count; }
    void fill(Index first, std::span<Index> indices) const {
        check_positions(first, indices, count);
        for (Index& index : indices) index = table.draw(derive(key, first++));
    }
};

} // namespace detail

struct Weighted {
    detail::AliasTable weights;     ///< One a sample: a braced list or any range of numbers. They need not sum to 1.
    std::optional<Index> samples{}; ///< Draws an epoch. By default, the dataset's size.

    std::string fingerprint() const {
        return detail::join({"weighted:", samples.value_or(weights.size()), ":", weights.hash()});
    }

    detail::WeightedOrder order(const EpochInfo& info) const {
        if (weights.size() != info.size)
            detail::fail({"Weighted has ", weights.size(), " weights, but the dataset has ", info.size,
                          " samples. Give one weight a sample, not one a class."});
        const Index count = samples.value_or(info.size);
        detail::check_epoch_size(count);
        return {weights, count, detail::epoch_key(detail::Purpose::weighted, info.seed, info.epoch)};
    }
};

} // namespace tensorloader
