// A TTree in one file.
#pragma once

#include <tensorloader/ext/root/tree_branches.hpp>

#include <TFile.h>
#include <TTree.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace tensorloader::detail::table {

class TreeFile final : public TableFile {
public:
    /// The file owns the tree.
    TreeFile(std::unique_ptr<TFile> file, TTree& tree) : file_(std::move(file)), tree_(tree) {
        // A chunk's baskets are each read once, so ROOT's own cache and threads would add nothing.
        tree_.SetCacheSize(0);
        tree_.SetImplicitMT(false);
        for (TObject* object : *tree_.GetListOfLeaves()) {
            auto& leaf = static_cast<TLeaf&>(*object);
            // An object that is split is there as its members.
            if (leaf.GetBranch()->GetListOfBranches()->GetEntriesFast() > 0) continue;
            columns_.push_back(leaves_.emplace_back(leaf).column);
        }
    }

    const std::vector<Column>& columns() const override { return columns_; }

    /// A chunk ends where each of the branches starts a new basket, which is at the end of a cluster. An old file may
    /// have no such places, so a long stretch without one is cut evenly.
    std::vector<Chunk> chunks(std::span<const std::size_t> places) override {
        constexpr double most_bytes = 128 << 20;
        const Index entries = tree_.GetEntries();
        if (entries <= 0) return {};
        std::vector<Index> ends = basket_ends(places[0]);
        double entry_bytes = 0;
        for (const std::size_t place : places) {
            const std::vector<Index> own = basket_ends(place);
            std::erase_if(ends, [&](Index end) { return !std::binary_search(own.begin(), own.end(), end); });
            entry_bytes += bytes_of_entry(place);
        }
        std::vector<Chunk> found;
        Index start = 0;
        for (const Index end : ends) {
            const double bytes = entry_bytes * static_cast<double>(end - start);
            const Index rows = divide_up(end - start, 1 + static_cast<Index>(bytes / most_bytes));
            for (; start < end; start += found.back().rows)
                found.push_back(chunk_of(start, std::min(rows, end - start), places));
        }
        return found;
    }

    void read(const Chunk& chunk, std::span<const std::size_t> places, DecodingMemory& /*memory*/,
              const Consumer& consume) override {
        TTreeReader objects(&tree_);
        std::vector<std::unique_ptr<BranchReader>> readers;
        bool has_objects = false;
        for (const std::size_t place : places) {
            readers.push_back(leaves_[place].make_reader(objects));
            if (!leaves_[place].is_plain) has_objects = true;
        }
        const auto go_to = [&](Index entry) {
            if (has_objects && objects.SetEntry(entry) != TTreeReader::kEntryValid)
                fail({"ROOT cannot read entry ", entry, " of the branch \"", columns_[places[0]].name, "\"."});
        };
        read_branches(chunk, readers, go_to, consume);
        for (const std::size_t place : places) leaves_[place].leaf->GetBranch()->DropBaskets("all");
    }

private:
    /// They rise, and the last is the number of entries.
    std::vector<Index> basket_ends(std::size_t place) const {
        const TBranch& branch = *leaves_[place].leaf->GetBranch();
        const Index entries = tree_.GetEntries();
        if (branch.GetEntries() != entries)
            fail({"the branch \"", columns_[place].name, "\" has ", branch.GetEntries(), " entries, but its tree has ",
                  entries, "."});
        std::vector<Index> ends;
        for (int basket = 1; basket <= std::min(branch.GetWriteBasket(), branch.GetMaxBaskets() - 1); ++basket) {
            const Index start = branch.GetBasketEntry()[basket];
            if (start > (ends.empty() ? 0 : ends.back()) && start < entries) ends.push_back(start);
        }
        ends.push_back(entries);
        return ends;
    }

    double bytes_of_entry(std::size_t place) const {
        const Index bytes = std::max<Index>(leaves_[place].leaf->GetBranch()->GetTotBytes(), 0);
        return static_cast<double>(bytes) / static_cast<double>(tree_.GetEntries());
    }

    Chunk chunk_of(Index first, Index rows, std::span<const std::size_t> places) const {
        Chunk chunk{.first_row = first, .rows = rows};
        for (const std::size_t place : places) {
            const auto bytes = static_cast<Index>(bytes_of_entry(place) * static_cast<double>(rows));
            chunk.facts.push_back({.values = bytes / size_of(columns_[place].dtype), .working_bytes = bytes});
        }
        return chunk;
    }

    std::unique_ptr<TFile> file_;
    TTree& tree_;
    std::vector<TreeLeaf> leaves_;
    std::vector<Column> columns_;
};

} // namespace tensorloader::detail::table
