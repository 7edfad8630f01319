// An RNTuple in one file.
#pragma once

#include <tensorloader/ext/root/ntuple_fields.hpp>

#include <ROOT/RNTuple.hxx>

#include <algorithm>
#include <memory>
#include <vector>

namespace tensorloader::detail::table {

class NtupleFile final : public TableFile {
public:
    explicit NtupleFile(const ROOT::RNTuple& anchor) : ntuple_(ROOT::RNTupleReader::Open(anchor, without_threads())) {
        const ROOT::RNTupleDescriptor& descriptor = ntuple_->GetDescriptor();
        for (const ROOT::RFieldDescriptor& field : descriptor.GetTopLevelFields())
            add_leaves(descriptor, field, {}, leaves_);
        for (const NtupleLeaf& leaf : leaves_) columns_.push_back(leaf.column);
    }

    const std::vector<Column>& columns() const override { return columns_; }

    std::vector<Chunk> chunks(std::span<const std::size_t> places) override {
        const ROOT::RNTupleDescriptor& descriptor = ntuple_->GetDescriptor();
        std::vector<Chunk> found;
        for (const ROOT::RClusterDescriptor& cluster : descriptor.GetClusterIterable()) {
            if (cluster.GetNEntries() == 0) continue;
            Chunk& chunk = found.emplace_back();
            chunk.first_row = static_cast<Index>(cluster.GetFirstEntryIndex());
            chunk.rows = static_cast<Index>(cluster.GetNEntries());
            for (const std::size_t place : places) chunk.facts.push_back(facts_of(descriptor, cluster, leaves_[place]));
        }
        std::sort(found.begin(), found.end(), [](const Chunk& a, const Chunk& b) { return a.first_row < b.first_row; });
        return found;
    }

    void read(const Chunk& chunk, std::span<const std::size_t> places, DecodingMemory& /*memory*/,
              const Consumer& consume) override {
        std::vector<std::unique_ptr<BranchReader>> readers;
        for (const std::size_t place : places) readers.push_back(make_reader(*ntuple_, leaves_[place]));
        read_branches(
            chunk, readers, [](Index /*entry*/) {}, consume);
    }

private:
    /// ROOT would otherwise read the next cluster ahead, which a shuffle seldom wants.
    static ROOT::RNTupleReadOptions without_threads() {
        ROOT::RNTupleReadOptions options;
        options.SetClusterCache(ROOT::RNTupleReadOptions::EClusterCache::kOff);
        options.SetUseImplicitMT(ROOT::RNTupleReadOptions::EImplicitMT::kOff);
        return options;
    }

    /// Of the stored columns of a field, the one with the most elements has its values.
    static ColumnFacts facts_of(const ROOT::RNTupleDescriptor& ntuple, const ROOT::RClusterDescriptor& cluster,
                                const NtupleLeaf& leaf) {
        constexpr Index usual_page_bytes = 1 << 20;
        constexpr std::uint64_t most_values = std::uint64_t{1} << 48;
        ColumnFacts found;
        for (const ROOT::RColumnDescriptor& stored : ntuple.GetColumnIterable(leaf.id)) {
            if (!cluster.ContainsColumn(stored.GetPhysicalId())) continue;
            const std::uint64_t values = cluster.GetColumnRange(stored.GetPhysicalId()).GetNElements();
            found.values = std::max(found.values, static_cast<Index>(std::min(values, most_values)));
        }
        found.working_bytes = 2 * std::min(found.values * size_of(leaf.column.dtype), usual_page_bytes);
        return found;
    }

    std::unique_ptr<ROOT::RNTupleReader> ntuple_;
    std::vector<NtupleLeaf> leaves_;
    std::vector<Column> columns_;
};

} // namespace tensorloader::detail::table
