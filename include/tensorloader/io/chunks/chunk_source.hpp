// The base of every compressed source: a list of chunks that decode whole, behind a cache.
#pragma once

#include <tensorloader/core/sorted_search.hpp>
#include <tensorloader/dataset/dataset_body.hpp>
#include <tensorloader/io/chunk_cache.hpp>
#include <tensorloader/io/chunks/store.hpp>

#include <concepts>
#include <cstdint>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// Some columns that are decoded together. A field has one part, or several that lie side by side in its rows. Narrow
/// fields that follow each other may also be in a *bundle*, which is one part for all of them. It takes the place of
/// their own parts when all of them are wanted, because reading a row then misses the processor's cache only once.
struct ChunkPart {
    std::size_t field;
    Index offset; ///< The bytes that come before it in a row of the field.
    Index row_bytes;
    std::size_t fields = 1; ///< A bundle has this many whole fields, from `field` on.
    Index bundle = -1;      ///< The part that this one is also in, if any.
};

/// It knows the chunks and has them decoded. ChunkedDataset adds the reading of rows, and each format derives from
/// that.
class ChunkSource : public DatasetBody {
public:
    ~ChunkSource() override { detail_store(cache_).forget(reinterpret_cast<std::uintptr_t>(this)); }

    std::vector<Index> chunk_starts() const final { return starts_; }

    void advise(const PagingHint& hint) const final {
        if (hint.advice != Advice::locate) return;
        for (Index chunk = chunk_of(hint.first); starts_[chunk] < hint.first + hint.count; ++chunk)
            hint.listener->add(*this, chunk, hint.wanted);
    }

    const std::vector<ChunkPart>& parts() const { return parts_; }
    Index chunk_of(Index index) const { return last_start_up_to(starts_, index); }
    Index start_of(Index chunk) const { return starts_[chunk]; }
    Index rows_in(Index chunk) const { return starts_[chunk + 1] - starts_[chunk]; }
    Index cache_limit() const { return detail_store(cache_).limit(); }

    /// Whether a part is read for the fields that `wants` chooses.
    template <std::predicate<std::size_t> Wants> bool is_read(Index part, Wants wants) const {
        const auto is_wanted = [&](const ChunkPart& whole) {
            for (std::size_t field = whole.field; field < whole.field + whole.fields; ++field)
                if (!wants(field)) return false;
            return true;
        };
        const Index bundle = parts_[part].bundle;
        return is_wanted(parts_[part]) && (bundle < 0 || !is_wanted(parts_[bundle]));
    }

    PartCost cost(Index chunk, Index part) const {
        const PartCost exact = bytes_to_decode(chunk, part);
        return {.kept = OwnPages::size_for(exact.kept), .working = OwnPages::size_for(exact.working)};
    }

    /// Calls `use` with a decoded part, or returns false if that takes more than `effort`.
    template <std::invocable<const DecodedRows&> Use>
    bool with_part(Index chunk, Index part, Effort effort, Use use) const {
        const PartKey key{reinterpret_cast<std::uintptr_t>(this), chunk, part};
        const auto find_cost = [&] { return cost(chunk, part); };
        const auto decode_part = [&](DecodingMemory& memory) { return decode(chunk, part, memory); };
        return detail_store(cache_).with_part(key, effort, find_cost, decode_part, use);
    }

protected:
    /// `starts` has the index at which each chunk starts, and then the size. No chunk is empty.
    ChunkSource(std::vector<Index> starts, Schema fields, std::vector<ChunkPart> parts, const ChunkCache& cache,
                Origin from)
        : DatasetBody(starts.back(), std::move(fields), std::move(from)), starts_(std::move(starts)),
          parts_(std::move(parts)), cache_(cache) {}

private:
    /// It runs under the cache's lock, so it must be quick.
    virtual PartCost bytes_to_decode(Index chunk, Index part) const = 0;
    /// Many threads call it at once. Its errors name the file.
    virtual DecodedRows decode(Index chunk, Index part, DecodingMemory& memory) const = 0;

    std::vector<Index> starts_;
    std::vector<ChunkPart> parts_;
    ChunkCache cache_;
};

} // namespace tensorloader::detail
