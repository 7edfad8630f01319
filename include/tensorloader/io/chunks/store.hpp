// The inside of a ChunkCache.
#pragma once

#include <tensorloader/core/system/per_process.hpp>
#include <tensorloader/io/chunks/decoded_rows.hpp>

#include <algorithm>
#include <atomic>
#include <concepts>
#include <condition_variable>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

namespace tensorloader::detail {

/// Names what is decoded in one go: one part of the columns of one chunk.
struct PartKey {
    std::uintptr_t source; ///< The address of the dataset.
    Index chunk;
    Index part;

    bool operator<(const PartKey& other) const {
        return std::tie(source, chunk, part) < std::tie(other.source, other.chunk, other.part);
    }
};

/// What decoding one part of one chunk takes, in bytes. It may be a guess.
struct PartCost {
    Index kept;
    Index working; ///< This is needed only while it is decoded.
};

/// Parts are decoded side by side only while their working memory is within this share of a cache. Otherwise many
/// threads could push out the very chunks that are being read.
inline constexpr double most_working_share = 0.25;

/// What a thread will do to get a part.
enum class Effort {
    none,   ///< It takes the part only if it is there.
    decode, ///< It decodes the part too, unless another thread is doing so.
    wait    ///< It also waits for that thread.
};

/// A thread uses one part at a time, and waits for nothing while it decodes or uses one. So whatever a thread waits
/// for, be it a part or room for one, is sure to come.
class ChunkStore {
public:
    struct Counts {
        Index bytes = 0;
        Index most_bytes = 0;
        Index decodes = 0;
        Index decoded_bytes = 0;
    };

    Index limit() const { return limit_; }

    void set_limit(Index bytes) {
        State& held = state_.get();
        const std::lock_guard lock(held.mutex);
        limit_ = bytes;
        drop_until(held, bytes);
        held.changed.notify_all();
    }

    Counts counts() {
        State& held = state_.get();
        const std::lock_guard lock(held.mutex);
        return held.counts;
    }

    /// Calls `use` with a part, or returns false if that takes more than `effort`. `cost()` gives a PartCost,
    /// and `decode(memory)` gives the part. If that throws, the next thread to ask tries again.
    template <std::invocable Cost, std::invocable<DecodingMemory&> Decode, std::invocable<const DecodedRows&> Use>
    bool with_part(const PartKey& key, Effort effort, Cost cost, Decode decode, Use use) {
        State& held = state_.get();
        Lock lock(held.mutex);
        auto found = held.entries.find(key);
        while (found != held.entries.end() && !found->second.rows) {
            if (effort != Effort::wait) return false;
            held.changed.wait(lock);
            found = held.entries.find(key);
        }
        if (found == held.entries.end() && effort == Effort::none) return false;

        const Pin pin(*this, held, lock, found == held.entries.end() ? add(held, key) : found);
        Entry& entry = pin.entry->second;
        if (!entry.rows) {
            DecodingMemory memory = reserve(held, lock, entry, cost());
            lock.unlock();
            DecodedRows rows = decode(memory);
            lock.lock();
            publish(held, entry, std::move(rows));
            keep_idle(held, std::move(memory.for_working));
        }
        lock.unlock();
        use(*entry.rows);
        return true;
    }

    /// Drops all parts of a dataset that is being destroyed.
    void forget(std::uintptr_t source) {
        if (state_.get_if_made() == nullptr) return;
        State& held = state_.get();
        const std::lock_guard lock(held.mutex);
        while (!held.idle.empty()) take_idle(held);
        auto next = held.entries.lower_bound({source, 0, 0});
        while (next != held.entries.end() && next->first.source == source) next = erase(held, next);
        held.changed.notify_all();
    }

private:
    using Lock = std::unique_lock<std::mutex>;

    /// An entry's own nodes count too, or very small parts could take far more than the limit.
    static constexpr Index bookkeeping_bytes = 512;

    struct Entry {
        std::optional<DecodedRows> rows{}; ///< It is empty while some thread decodes it.
        Index bytes = 0;                   ///< What it counts for.
        Index working = 0;                 ///< What of that is working memory.
        int users = 0;
        std::list<PartKey>::iterator age{};
    };
    using Entries = std::map<PartKey, Entry>;

    /// Working memory that waits for the next decoding. It counts towards the limit.
    struct IdleBlock {
        SpareBlock block;
        Index since; ///< The cache's count of decodes when it was last used.
    };

    struct State {
        std::mutex mutex; ///< It guards all of the members below.
        std::condition_variable changed;
        Entries entries;
        std::list<PartKey> by_age;   ///< The part that was used longest ago is first.
        std::vector<IdleBlock> idle; ///< The oldest is first.
        Counts counts;
        Index working = 0; ///< Of all entries.
    };

    /// Keeps an entry from being dropped. At its end it removes one that failed to decode.
    struct Pin {
        Pin(ChunkStore& owner, State& state, Lock& state_lock, Entries::iterator pinned)
            : store(owner), held(state), lock(state_lock), entry(pinned) {
            ++entry->second.users;
            held.by_age.splice(held.by_age.end(), held.by_age, entry->second.age);
        }
        Pin(const Pin&) = delete;
        Pin& operator=(const Pin&) = delete;
        ~Pin() {
            if (!lock.owns_lock()) lock.lock();
            --entry->second.users;
            if (!entry->second.rows) erase(held, entry);
            // A part that is larger than the whole cache stays, because the next batch probably needs it too.
            if (held.entries.size() > 1) drop_until(held, store.limit_);
            held.changed.notify_all();
        }

        ChunkStore& store;
        State& held;
        Lock& lock;
        Entries::iterator entry;
    };

    static Entries::iterator add(State& held, const PartKey& key) {
        std::list<PartKey> age{key}; // Nothing is changed until both allocations have succeeded.
        const auto added = held.entries.emplace(key, Entry{.age = age.begin()}).first;
        held.by_age.splice(held.by_age.end(), age);
        return added;
    }

    static Entries::iterator erase(State& held, Entries::iterator entry) {
        count_as(held, entry->second, 0, 0);
        held.by_age.erase(entry->second.age);
        return held.entries.erase(entry);
    }

    static void keep_idle(State& held, SpareBlock block) {
        if (!block) return;
        held.idle.push_back({std::move(block), held.counts.decodes});
        held.counts.bytes += held.idle.back().block->size();
        // A block that many decodings have done without is left from a time when more threads were at work.
        constexpr Index longest_idle = 32;
        if (held.counts.decodes - held.idle.front().since < longest_idle) return;
        held.counts.bytes -= held.idle.front().block->size();
        held.idle.erase(held.idle.begin());
    }

    static SpareBlock take_idle(State& held) {
        if (held.idle.empty()) return nullptr;
        SpareBlock block = std::move(held.idle.back().block);
        held.idle.pop_back();
        held.counts.bytes -= block->size();
        return block;
    }

    /// Drops the oldest parts that are not in use, until at most `bytes` are held. It returns one of their blocks, if
    /// any has `spare_size`.
    static SpareBlock drop_until(State& held, Index bytes, Index spare_size = -1) {
        SpareBlock spare;
        auto next = held.by_age.begin();
        while (held.counts.bytes > bytes && next != held.by_age.end()) {
            const auto entry = held.entries.find(*next);
            ++next;
            if (entry->second.users > 0) continue;
            if (!spare) spare = entry->second.rows->give_up_block(spare_size);
            erase(held, entry);
        }
        while (held.counts.bytes > bytes && !held.idle.empty()) take_idle(held);
        return spare;
    }

    static void count_as(State& held, Entry& entry, Index bytes, Index working) {
        held.counts.bytes += bytes - entry.bytes;
        held.counts.most_bytes = std::max(held.counts.most_bytes, held.counts.bytes);
        held.working += working - entry.working;
        entry.bytes = bytes;
        entry.working = working;
    }

    /// Waits until there is room to decode a part, or the cache is empty.
    DecodingMemory reserve(State& held, Lock& lock, Entry& entry, PartCost cost) const {
        while (true) {
            const auto most_working = static_cast<Index>(most_working_share * static_cast<double>(limit_));
            if (held.working == 0 || held.working + cost.working <= most_working) {
                DecodingMemory memory{.working_bytes = cost.working, .for_working = take_idle(held)};
                const Index idle_bytes = memory.for_working ? memory.for_working->size() : 0;
                if (idle_bytes < cost.working || idle_bytes > 2 * cost.working) memory.for_working = nullptr;
                const Index working_bytes = memory.for_working ? idle_bytes : cost.working;
                const Index bytes = cost.kept + working_bytes + bookkeeping_bytes;
                const Index most_for_others = std::max<Index>(limit_ - bytes, 0);
                memory.for_rows = drop_until(held, most_for_others, cost.kept);
                if (held.counts.bytes <= most_for_others) {
                    count_as(held, entry, bytes, cost.working);
                    return memory;
                }
            }
            held.changed.wait(lock);
        }
    }

    static void publish(State& held, Entry& entry, DecodedRows rows) {
        ++held.counts.decodes;
        held.counts.decoded_bytes += rows.bytes();
        count_as(held, entry, rows.bytes() + bookkeeping_bytes, 0);
        entry.rows.emplace(std::move(rows));
        held.changed.notify_all();
    }

    std::atomic<Index> limit_ = 0;
    PerProcess<State> state_;
};

} // namespace tensorloader::detail
