// Defines the entry point of concat.hpp.
#pragma once

#include <tensorloader/dataset/chunk_starts.hpp>
#include <tensorloader/dataset/concat.hpp>
#include <tensorloader/dataset/concatenated_origin.hpp>

#include <algorithm>
#include <atomic>
#include <mutex>

namespace tensorloader::detail {

/// A concat that is grown in a loop, as in `all = concat(all, part)`, is a chain as deep as it has parts. So making one
/// looks only at its own parts, and the first use lists the leaves, which are the parts at any depth that are no
/// concats.
class ConcatDataset final : public DatasetBody {
public:
    ConcatDataset(std::vector<Body> parts, Index samples, Origin from)
        : DatasetBody(samples, parts[0]->schema, std::move(from)), parts_(std::move(parts)) {}

    /// It takes a chain apart link by link, because destructors that call one another would overflow the stack.
    ~ConcatDataset() override {
        while (!parts_.empty()) {
            const Body last = std::move(parts_.back());
            parts_.pop_back();
            const std::vector<Body>* inner = last->concatenated_parts();
            if (inner == nullptr || last.use_count() > 1) continue;
            // With these copies held here, the destructor of `last` finds its parts shared, and goes no deeper.
            parts_.insert(parts_.end(), inner->begin(), inner->end());
        }
    }

    /// Each leaf gets one call, with its own rows in the batch's order.
    void read(std::span<const Index> indices, const RowSet& rows) const override {
        list_leaves();
        ScratchStack& scratch = rows.context->scratch;
        const Index count = std::ssize(indices);
        const Borrowed<Index> keys(scratch, count);
        const Borrowed<Index> part_indices(scratch, count);
        const Borrowed<RowTarget> targets(scratch, count);
        // A key holds a row's part and its k, so sorting the keys groups the rows by part and keeps their order.
        for (Index k = 0; k < count; ++k) keys.values[k] = part_of(indices[k]) * count + k;
        std::sort(keys.values.begin(), keys.values.end());
        Index next = 0;
        while (next < count) {
            const Index part = keys.values[next] / count;
            std::size_t taken = 0;
            while (next < count && keys.values[next] < (part + 1) * count) {
                const Index k = keys.values[next] - part * count;
                part_indices.values[taken] = indices[k] - starts_[part];
                targets.values[taken] = rows.target(k);
                ++taken;
                ++next;
            }
            leaves_[part]->read(part_indices.values.first(taken), rows.with_targets(targets.values.first(taken)));
        }
    }

    /// The field is in memory if it is so in every leaf.
    FieldInMemory in_memory(std::size_t field) const override {
        list_leaves();
        std::vector<FieldInMemory> pieces;
        for (const Body& leaf : leaves_) {
            pieces.push_back(leaf->in_memory(field));
            if (!pieces.back()) return {};
        }
        return {std::move(pieces), starts_.data()};
    }

    const std::vector<Body>* concatenated_parts() const override { return &parts_; }

    void advise(const PagingHint& hint) const override {
        list_leaves();
        const Index end = hint.first + hint.count;
        for (Index part = part_of(hint.first); starts_[part] < end; ++part) {
            const Index from = std::max(hint.first, starts_[part]);
            const Index to = std::min(end, starts_[part + 1]);
            if (to > from) leaves_[part]->advise(hint.about(from - starts_[part], to - from));
        }
    }

    std::vector<Index> chunk_starts() const override {
        if (origin.decode_ahead == nullptr) return {};
        list_leaves();
        std::vector<Index> joined{0};
        for (std::size_t leaf = 0; leaf < leaves_.size(); ++leaf)
            for (const Index start : chunk_or_block_starts(*leaves_[leaf]))
                if (start > 0) joined.push_back(starts_[leaf] + start);
        return joined;
    }

private:
    void list_leaves() const {
        if (is_listed_.load(std::memory_order_acquire)) return;
        const std::lock_guard lock(listing_);
        if (is_listed_.load(std::memory_order_relaxed)) return;
        std::vector<Body> leaves;
        std::vector<Index> starts{0};
        std::vector<Body> pending(parts_.rbegin(), parts_.rend()); // The next part is at the back.
        while (!pending.empty()) {
            const Body part = std::move(pending.back());
            pending.pop_back();
            const std::vector<Body>* inner = part->concatenated_parts();
            // A concat that was doubled again and again has few parts and very many leaves, so it stays one leaf.
            if (inner != nullptr && leaves.size() + pending.size() < most_leaves) {
                pending.insert(pending.end(), inner->rbegin(), inner->rend());
            } else {
                leaves.push_back(part);
                starts.push_back(starts.back() + part->size);
            }
        }
        leaves_ = std::move(leaves);
        starts_ = std::move(starts);
        is_listed_.store(true, std::memory_order_release);
    }

    Index part_of(Index index) const {
        return std::upper_bound(starts_.begin(), starts_.end(), index) - starts_.begin() - 1;
    }

    static constexpr std::size_t most_leaves = 1 << 20;

    std::vector<Body> parts_;
    mutable std::mutex listing_;
    mutable std::atomic<bool> is_listed_ = false;
    mutable std::vector<Body> leaves_;
    mutable std::vector<Index> starts_; ///< The index at which each leaf starts, and then the size of the whole.
};

/// Checks that the parts have equal schemas, and returns their samples in all.
inline Index checked_total_size(const std::vector<Body>& parts) {
    if (parts.empty()) fail({"concat: the list of datasets is empty. Give at least one."});
    const Schema& wanted = parts[0]->schema;
    Index total = 0;
    for (std::size_t place = 0; place < parts.size(); ++place) {
        const Schema& found = parts[place]->schema;
        if (found.size() != wanted.size())
            fail({"concat: part 0 has the fields ", list_names(wanted), ", but part ", place, " has ",
                  list_names(found), ". The schemas must be equal."});
        for (std::size_t i = 0; i < wanted.size(); ++i)
            if (found[i] != wanted[i])
                fail({"concat: field ", i, " is ", describe(wanted[i]), " in part 0, but ", describe(found[i]),
                      " in part ", place, ". The schemas must be equal."});
        if (parts[place]->size > max_size - total) fail({"concat: the parts have more than 2^62 samples in all."});
        total += parts[place]->size;
    }
    return total;
}

TENSORLOADER_ENTRY AnyDataset make_concat(const std::vector<Body>& parts) try {
    const Index size = checked_total_size(parts);
    return make_dataset<ConcatDataset>(parts, size, concatenated_origin(parts));
} catch (...) {
    rethrow_as_error("concat");
}

} // namespace tensorloader::detail
