// Decides which chunks a loader's workers decode before any batch needs them.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/dataset/decode_ahead.hpp>
#include <tensorloader/io/chunks/check_order.hpp>
#include <tensorloader/io/chunks/chunk_finder.hpp>

#include <algorithm>
#include <memory>
#include <mutex>
#include <vector>

namespace tensorloader::detail {

/// It knows no sampler. It *scouts* the upcoming batches, a stretch at a time, by asking where a few samples of the
/// stretch lie. A chunk that it misses is decoded by the batch that needs it, so a miss costs only time.
class ChunkPlan final : public DecodeAhead {
public:
    using Lock = std::unique_lock<std::mutex>;

    ChunkPlan(const Paged& data, int threads) : data_(data), threads_(threads) {}

    static std::unique_ptr<DecodeAhead> make(const Paged& data, int threads) {
        return std::make_unique<ChunkPlan>(data, threads);
    }

    void check(const Upcoming& upcoming) const override { check_order_fits_cache(data_, upcoming); }

    void advance() override {
        ++next_batch_;
        // A chunk is left once a stretch without it has begun.
        const auto is_left = [&](const Planned& chunk) { return chunk.end <= next_batch_ && chunk.end < scouted_; };
        if (std::erase_if(planned_, is_left) > 0) has_left_some_ = true;
    }

    void restart() override {
        planned_.clear();
        scouted_ = next_batch_;
        ++restarts_;
        has_left_some_ = true;
    }

    bool try_work(Lock& lock, const Upcoming& upcoming, bool is_idle) override {
        try {
            if (must_scout(upcoming)) return scout(lock, upcoming);
            // While a chunk that the next batch needs is being decoded, making that batch would only be waiting.
            const bool may_work_ahead = is_idle || due_decodes_ > 0;
            Planned* chunk = next_to_decode();
            if (chunk != nullptr && (may_work_ahead || chunk->first <= next_batch_)) return decode(lock, *chunk);
            return may_work_ahead && should_scout_further(upcoming) && scout(lock, upcoming);
        } catch (...) {
            // Memory is short. The batches will decode what they need, or report that they cannot.
            if (!lock.owns_lock()) lock.lock();
            has_given_up_ = true;
            planned_.clear();
            return true;
        }
    }

private:
    /// These count batches since the loader was made, across seeks and epochs.
    struct Planned {
        FoundChunk found;
        Index first; ///< The first batch of the first stretch in which it was seen.
        Index end;   ///< The batch after the last such stretch.
        std::size_t started_parts = 0;
    };

    static constexpr Index samples_in_a_stretch = 128;
    static constexpr Index most_stretches_ahead = 256;
    static constexpr std::size_t most_planned = 1024;

    bool can_scout(const Upcoming& upcoming) const {
        return !is_scouting_ && !has_given_up_ && std::max(scouted_, next_batch_) - next_batch_ < upcoming.batches();
    }

    bool must_scout(const Upcoming& upcoming) const { return scouted_ <= next_batch_ && can_scout(upcoming); }

    /// It plans as many chunks ahead as are in use, which is one window, and at least one for each thread.
    bool should_scout_further(const Upcoming& upcoming) const {
        Index in_use = 0;
        double share = 0;
        for (const Planned& chunk : planned_) {
            if (chunk.first <= next_batch_) ++in_use;
            share += chunk.found.share;
        }
        const bool has_enough = std::ssize(planned_) - in_use >= std::max<Index>(in_use, threads_);
        const bool is_far_ahead = (scouted_ - next_batch_) / most_stretches_ahead >= stretch_;
        return !has_enough && !is_far_ahead && share < 1 - most_working_share && can_scout(upcoming);
    }

    bool scout(Lock& lock, const Upcoming& upcoming) {
        const Index first = std::max(scouted_, next_batch_);
        const Index skipped = first - next_batch_;
        const Index batches = std::min(stretch_, upcoming.batches() - skipped);
        const Index restarts = restarts_;
        is_scouting_ = true;
        lock.unlock();
        const std::vector<FoundChunk> found = find_chunks(upcoming, skipped, batches, derive(0, first));
        lock.lock();
        is_scouting_ = false;
        if (restarts != restarts_) return true;
        scouted_ = first + batches;
        add_to_plan(found, first, upcoming.batch_size());
        return true;
    }

    std::vector<FoundChunk> find_chunks(const Upcoming& upcoming, Index first, Index batches, Key key) const {
        ChunkFinder finder(data_);
        Rng rng(key);
        const Index batch_size = upcoming.batch_size();
        const Index samples = std::min(samples_in_a_stretch, 2 * std::min(batches, samples_in_a_stretch) * batch_size);
        for (Index i = 0; i < samples; ++i) {
            const Index batch = first + rng.below(batches);
            // Under ByLength a batch may have far fewer rows than it could.
            for (Index rows = batch_size; rows > 0; rows /= 2) {
                const Index index = upcoming.sample(batch, rng.below(rows));
                if (index < 0) continue;
                finder.locate(index);
                break;
            }
        }
        return finder.found();
    }

    /// The next stretch is half as long as a chunk, so that none fits between two samples. A chunk that has no more
    /// rows than a batch is left to the batches, which the workers make side by side anyway.
    void add_to_plan(const std::vector<FoundChunk>& found, Index first, Index batch_size) {
        constexpr Index longest_blind_stretch = 1024;
        Index rows = 0;
        Index chunks = 0;
        for (const FoundChunk& chunk : found) {
            if (chunk.source->rows_in(chunk.chunk) <= batch_size) continue;
            rows += chunk.source->rows_in(chunk.chunk);
            ++chunks;
            const auto is_same = [&](const Planned& other) { return other.found.is(chunk); };
            const auto known = std::find_if(planned_.begin(), planned_.end(), is_same);
            if (known != planned_.end())
                known->end = scouted_;
            else if (planned_.size() < most_planned)
                planned_.push_back({.found = chunk, .first = first, .end = scouted_});
        }
        stretch_ =
            chunks > 0 ? divide_up(rows / chunks, 2 * batch_size) : std::min(2 * stretch_, longest_blind_stretch);
    }

    /// The chunks that start in one stretch are decoded ahead only if they all fit beside the earlier ones. Half a
    /// window would be of no use, because it might be dropped for the other half.
    Planned* next_to_decode() {
        Planned* next = nullptr;
        double share = 0;
        double working_share = most_working_share;
        for (Planned& chunk : planned_) {
            if (next != nullptr && chunk.first > next->first) break;
            if (next == nullptr && chunk.started_parts < chunk.found.parts.size()) next = &chunk;
            share += chunk.found.share;
            working_share = std::max(working_share, chunk.found.working_share);
        }
        return share + working_share <= 1 ? next : nullptr;
    }

    bool decode(Lock& lock, Planned& planned) {
        const auto ignore = [](const DecodedRows& /*rows*/) {};
        const ChunkSource& source = *planned.found.source;
        const Index chunk = planned.found.chunk;
        const Index part = planned.found.parts[planned.started_parts];
        ++planned.started_parts;
        // A chunk that was decoded ahead has been unused for longer than those that were just left. Using the planned
        // ones now makes the cache drop the others first.
        const std::vector<Planned> to_keep = has_left_some_ ? planned_ : std::vector<Planned>();
        has_left_some_ = false;
        const int due = planned.first <= next_batch_ ? 1 : 0;
        due_decodes_ += due;
        lock.unlock();
        try {
            for (const Planned& kept : to_keep)
                for (const Index kept_part : kept.found.parts)
                    kept.found.source->with_part(kept.found.chunk, kept_part, Effort::none, ignore);
            source.with_part(chunk, part, Effort::decode, ignore);
        } catch (...) {
            // The batch that needs the chunk will meet the same failure, and report it at its turn.
        }
        lock.lock();
        due_decodes_ -= due;
        return true;
    }

    const Paged& data_;
    const int threads_;
    std::vector<Planned> planned_; ///< In the order of `first`.
    Index next_batch_ = 0;
    Index scouted_ = 0; ///< The batch at which the next stretch starts.
    Index stretch_ = 1; ///< Its length, in batches.
    Index restarts_ = 0;
    int due_decodes_ = 0; ///< The parts that are being decoded, and that the next batch may need.
    bool is_scouting_ = false;
    bool has_left_some_ = false; ///< Whether chunks have left the plan since the planned ones were last used.
    bool has_given_up_ = false;
};

} // namespace tensorloader::detail
