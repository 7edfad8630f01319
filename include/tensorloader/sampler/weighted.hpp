// Draws with replacement, each sample in proportion to its weight.
#pragma once

#include <tensorloader/core/number_list.hpp>
#include <tensorloader/sampler/alias_table.hpp>
#include <tensorloader/sampler/sampler.hpp>

#include <memory>
#include <optional>

namespace tensorloader {

/// One weight a sample, from a braced list or any range of numbers. They are checked and made into a table once, which
/// copies share.
class SampleWeights {
public:
    SampleWeights(std::initializer_list<double> weights) : table_(new detail::AliasTable(weights)) {}

    template <detail::NumberRange R> SampleWeights(const R& weights) {
        // Too many weights are refused before they are copied.
        if constexpr (std::ranges::sized_range<const R>) detail::AliasTable::check_count(std::ranges::size(weights));
        table_.reset(new detail::AliasTable(detail::to_vector<double>(weights)));
    }

    Index size() const { return table_->size(); }

    /// For the library's own code.
    friend const detail::AliasTable& detail_table(const SampleWeights& weights) { return *weights.table_; }

private:
    std::shared_ptr<const detail::AliasTable> table_;
};

namespace detail {

struct WeightedOrder {
    SampleWeights weights;
    Index count;
    Key key;

    Index size() const { return count; }
    void fill(Index first, std::span<Index> indices) const {
        check_positions(first, indices, count);
        const AliasTable& table = detail_table(weights);
        for (Index k = 0; k < std::ssize(indices); ++k) indices[k] = table.draw(derive(key, first + k));
    }
};

} // namespace detail

struct Weighted {
    SampleWeights weights;          ///< They need not sum to 1.
    std::optional<Index> samples{}; ///< The draws in an epoch. By default, the dataset's size.

    std::string fingerprint() const {
        return detail::join({"weighted:", samples.value_or(weights.size()), ":", detail_table(weights).hash()});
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
