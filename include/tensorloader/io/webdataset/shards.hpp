// The indices of several shards, under one schema.
#pragma once

#include <tensorloader/core/schema.hpp>
#include <tensorloader/io/webdataset/shard_index.hpp>

#include <memory>
#include <utility>
#include <vector>

namespace tensorloader::detail::webdataset {

/// Shards that follow each other, none of which is empty.
struct Shards {
    /// The member of one sample of one shard for a field.
    const Member& member(Index shard, std::size_t field, Index sample) const {
        static constexpr Member absent{};
        const Member* members = members_by_field[shard * schema.size() + field];
        return members != nullptr ? members[sample] : absent;
    }

    /// The bytes of all members of a sample, apart from its classes.
    Index bytes_of_sample(Index shard, Index sample) const {
        Index total = 0;
        for (std::size_t field = 0; field < schema.size(); ++field) total += member(shard, field, sample).size;
        return total;
    }

    void add(ShardIndex index) {
        starts.push_back(starts.back() + index.samples());
        indices.push_back(std::make_unique<const ShardIndex>(std::move(index)));
        const ShardIndex& added = *indices.back();
        for (const Field& field : schema) {
            const auto found = added.fields.find(field.name);
            members_by_field.push_back(found != added.fields.end() ? found->second.data() : nullptr);
        }
        bytes.push_back(0);
        for (Index sample = 0; sample < added.samples(); ++sample)
            bytes.back() += bytes_of_sample(std::ssize(indices) - 1, sample);
    }

    Schema schema;
    std::vector<std::unique_ptr<const ShardIndex>> indices{};
    std::vector<Index> starts{0};                  ///< The index at which each shard starts, and then the size.
    std::vector<Index> bytes{};                    ///< Of each shard's samples.
    std::vector<const Member*> members_by_field{}; ///< For each shard, one for each field. It is null if all lack it.
};

} // namespace tensorloader::detail::webdataset
