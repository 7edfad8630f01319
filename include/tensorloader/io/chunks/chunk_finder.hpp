// Finds the chunks behind the samples of any dataset, however it was put together.
#pragma once

#include <tensorloader/io/chunks/chunk_source.hpp>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// One chunk, and those of its parts that are read.
struct FoundChunk {
    const ChunkSource* source = nullptr;
    Index chunk = 0;
    std::vector<Index> parts{};
    double share = 0;         ///< What those parts take of their cache, of which the whole is 1.
    double working_share = 0; ///< The most that decoding one of them takes beside that.

    bool is(const FoundChunk& other) const { return source == other.source && chunk == other.chunk; }
};

class ChunkFinder final : ChunkListener {
public:
    explicit ChunkFinder(const Paged& data) : data_(data) {}

    /// Returns the places in `found()` of the chunks that one sample is read from. The next call changes the list.
    const std::vector<std::size_t>& locate(Index index) {
        latest_.clear();
        data_.advise({.first = index, .count = 1, .advice = Advice::locate, .listener = this});
        return latest_;
    }

    /// Each chunk once, in the order in which they were first met.
    const std::vector<FoundChunk>& found() const { return found_; }

private:
    void add(const Paged& paged, Index chunk, const char* wanted) override {
        const auto& source = static_cast<const ChunkSource&>(paged);
        const PartKey key{reinterpret_cast<std::uintptr_t>(&source), chunk, 0};
        const auto [place, is_new] = places_.try_emplace(key, found_.size());
        latest_.push_back(place->second);
        if (!is_new) return;
        FoundChunk added{.source = &source, .chunk = chunk};
        const auto limit = static_cast<double>(source.cache_limit());
        for (Index part = 0; part < std::ssize(source.parts()); ++part) {
            if (!source.is_read(part, [&](std::size_t field) { return wanted == nullptr || wanted[field] != 0; }))
                continue;
            const PartCost cost = source.cost(chunk, part);
            added.parts.push_back(part);
            added.share += static_cast<double>(cost.kept) / limit;
            added.working_share = std::max(added.working_share, static_cast<double>(cost.working) / limit);
        }
        found_.push_back(std::move(added));
    }

    const Paged& data_;
    std::map<PartKey, std::size_t> places_;
    std::vector<FoundChunk> found_;
    std::vector<std::size_t> latest_;
};

} // namespace tensorloader::detail
