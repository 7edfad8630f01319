// An epoch's order under ByLength, cut into its batches.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/dataset/sequence.hpp>
#include <tensorloader/loader/batch_maker.hpp>
#include <tensorloader/loader/by_length.hpp>
#include <tensorloader/sampler/any_sampler.hpp>
#include <tensorloader/sampler/permutation.hpp>
#include <tensorloader/transform/sequence_steps.hpp>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// All that decides how a sampler's order is cut. Users' seeds depend on how it is used.
struct LengthRules {
    /// `stored` are the lengths of the dataset's samples.
    LengthRules(ByLength given, Index rows, SequenceSteps field_steps, std::vector<Index> stored)
        : options(std::move(given)), batch_size(rows), steps(std::move(field_steps)), lengths(std::move(stored)) {
        Index shortest_good = max_size;
        for (Index& length : lengths) {
            was_rejected.push_back(length < 0);
            length = std::min(length < 0 ? mark_rejected(length) : length, steps.longest);
            if (!was_rejected.back()) shortest_good = std::min(shortest_good, length);
        }
        // A rejected sample may have no length, or one that no good sample could stand in for. It then counts as the
        // last good one before it, which spreads such samples over the batches.
        Index last_good = shortest_good == max_size ? 0 : shortest_good;
        for (std::size_t i = 0; i < lengths.size(); ++i) {
            const bool is_usable = lengths[i] > 0 && lengths[i] >= shortest_good && fits(1, lengths[i]);
            if (was_rejected[i] && !is_usable) lengths[i] = last_good;
            if (!was_rejected[i] && is_usable) last_good = lengths[i];
        }
    }

    /// Whether a batch may have so many rows, if its longest has that length.
    bool fits(Index rows, Index longest) const {
        return rows <= batch_size && (options.budget == 0 || steps.width(longest) <= options.budget / rows);
    }

    ByLength options;
    Index batch_size;
    SequenceSteps steps;
    std::vector<Index> lengths;     ///< After `truncate`.
    std::vector<bool> was_rejected; ///< When the lengths were read.
};

/// It holds the whole epoch, which takes four bytes a position.
class LengthOrder final : public AnyOrder {
public:
    /// `rules` must outlive it.
    LengthOrder(std::shared_ptr<const AnyOrder> sampled, const LengthRules& rules, std::uint64_t seed, Index epoch)
        : AnyOrder(sampled->size()), sampled_(std::move(sampled)), rules_(rules), epoch_(epoch) {
        if (size() > INT32_MAX)
            fail({"ByLength: an epoch of ", size(),
                  " samples is over the limit of 2^31 - 1. Give the sampler shorter epochs."});
        indices_.reserve(size());
        const Key key = epoch_key(Purpose::by_length, seed, epoch);
        const Index window = std::min(rules.options.window, size());
        for (Index first = 0; first < size(); first += window)
            add_window(first, std::min(window, size() - first), derive(key, first));
    }

    void fill(Index first, std::span<Index> indices) const override {
        std::copy_n(indices_.begin() + first, indices.size(), indices.begin());
    }

    std::span<const Index> batch_starts() const override { return starts_; }
    const Permutation* permutation() const override { return nullptr; }

    /// A sample is read at most a window away from where the sampler has it.
    void advise_paging(const Paged& data, const Progress& progress) const override {
        Progress widened = progress;
        widened.lag += std::min(rules_.options.window, size());
        sampled_->advise_paging(data, widened);
    }

    /// Takes the first sample from `drawn` on that is no longer than the rejected one, and was good when the lengths
    /// were read. If there is none, or those tried so far were all rejected too, it takes any that is no longer than
    /// the batch's longest, which still keeps the budget.
    Index replacement(Index rejected, Index drawn, int attempt) const override {
        constexpr int strict_attempts = 48;
        const Index no_longer =
            attempt < strict_attempts ? find_other(rejected, drawn, length_at(rejected), /*only_good=*/true) : -1;
        if (no_longer >= 0) return no_longer;
        const Index batch_end = *std::upper_bound(starts_.begin(), starts_.end(), rejected);
        return find_other(rejected, drawn, length_at(batch_end - 1), /*only_good=*/false);
    }

private:
    /// One of a window's samples. Those of equal length keep the sampler's order.
    struct Sample {
        Index length;
        std::int32_t place;
        std::int32_t index;

        bool operator<(const Sample& other) const {
            return length != other.length ? length < other.length : place < other.place;
        }
    };

    Index length_at(Index position) const { return rules_.lengths[indices_[position]]; }

    Index find_other(Index rejected, Index drawn, Index longest, bool only_good) const {
        for (Index step = 0; step < size(); ++step) {
            const Index position = (drawn + step) % size();
            if (only_good && rules_.was_rejected[indices_[position]]) continue;
            if (indices_[position] != indices_[rejected] && length_at(position) <= longest) return position;
        }
        return -1;
    }

    void add_window(Index first, Index count, Key key) {
        const std::vector<Sample> sorted = sorted_window(first, count);
        // The samples rise in length, so the one that would join a batch is its longest.
        std::vector<Index> cuts{0};
        for (Index next = 0; next < count; ++next)
            if (!rules_.fits(next - cuts.back() + 1, sorted[next].length)) cuts.push_back(next);
        cuts.push_back(count);

        const Permutation shuffle(std::ssize(cuts) - 1, key);
        for (Index turn = 0; turn < shuffle.size(); ++turn) {
            const Index batch = shuffle(turn);
            for (Index i = cuts[batch]; i < cuts[batch + 1]; ++i) indices_.push_back(sorted[i].index);
            starts_.push_back(std::ssize(indices_));
        }
    }

    std::vector<Sample> sorted_window(Index first, Index count) const {
        std::vector<Index> indices(count);
        try {
            sampled_->fill(first, indices);
        } catch (...) {
            fail_nested({"the sampler failed at position ", first, " of epoch ", epoch_});
        }
        std::vector<Sample> samples(count);
        for (Index place = 0; place < count; ++place) {
            const Index index = indices[place];
            if (index < 0 || index >= std::ssize(rules_.lengths))
                fail({"the sampler asked for sample ", index, " at position ", first + place, " of epoch ", epoch_,
                      ", but the dataset has ", rules_.lengths.size(), " samples."});
            const Index length = rules_.lengths[index];
            if (!rules_.fits(1, length)) fail_over_budget(index, length);
            samples[place] = {length, static_cast<std::int32_t>(place), static_cast<std::int32_t>(index)};
        }
        std::sort(samples.begin(), samples.end());
        return samples;
    }

    [[noreturn]] TENSORLOADER_COLD void fail_over_budget(Index index, Index length) const {
        const Index width = rules_.steps.width(length);
        fail({"ByLength: sample ", index, " has ", length, " entries of \"", rules_.options.field, "\"",
              width != length ? join({", or ", width, " when it is padded"}) : "", ", which is over the budget of ",
              rules_.options.budget,
              ". Raise the budget, add a truncate step, or leave long samples out with filter_rows."});
    }

    std::shared_ptr<const AnyOrder> sampled_;
    const LengthRules& rules_;
    Index epoch_;
    std::vector<std::int32_t> indices_;
    std::vector<Index> starts_{0};
};

class LengthBatching final : public Batching {
public:
    /// How its fingerprint starts.
    static constexpr std::string_view label = "by-length:";

    explicit LengthBatching(LengthRules rules) : rules_(std::move(rules)) {}

    std::string fingerprint() const override {
        const ByLength& options = rules_.options;
        Key hash = derive(derive(derive(0, rules_.batch_size), options.budget), options.window);
        for (const Index length : rules_.lengths)
            hash = derive(derive(hash, length), options.budget > 0 ? rules_.steps.width(length) : 0);
        return join({label, hash >> 32});
    }

    std::shared_ptr<const AnyOrder> cut(std::shared_ptr<const AnyOrder> sampled, const EpochInfo& info) const override {
        return std::make_shared<const LengthOrder>(std::move(sampled), rules_, info.seed, info.epoch);
    }

private:
    LengthRules rules_;
};

} // namespace tensorloader::detail
