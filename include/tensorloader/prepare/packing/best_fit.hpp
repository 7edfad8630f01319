// Packs sequences by best fit, from the longest to the shortest.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/prepare/packing/packing.hpp>
#include <tensorloader/sampler/permutation.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// A sequence first fills as many whole rows as it can. What is then left of it is its rest, and the rests share the
/// other rows. It keeps 12 bytes for each rest, and 12 more for each sequence that has whole rows.
class BestFitPacking final : public Packing {
public:
    BestFitPacking(std::vector<Index> lengths, Index row_length, Key key)
        : row_length_(row_length), samples_(std::ssize(lengths), derive(key, 0)) {
        list_pieces(lengths);
        lengths = std::vector<Index>(); // Its memory is not needed beside that of the next step.
        fit_rests();
        // The rows were opened from the longest rest to the shortest, which must not be the order of an epoch.
        rows_ = Permutation(whole_rows_before_.back() + shared_rows_, derive(key, 1));
    }

    Index rows() const override { return rows_.size(); }
    Index most_pieces() const override { return most_pieces_; }

    std::size_t pieces_of(Index row, std::span<SequencePiece> pieces) const override {
        const Index unshuffled = rows_(row);
        if (unshuffled >= shared_rows_) {
            pieces[0] = whole_row(unshuffled - shared_rows_);
            return 1;
        }
        const auto is_before = [](const Rest& rest, Index wanted) { return rest.row < wanted; };
        std::size_t count = 0;
        auto rest = std::lower_bound(rests_.begin(), rests_.end(), unshuffled, is_before);
        for (; rest != rests_.end() && rest->row == unshuffled; ++rest) {
            const Index first = whole_rows_of(rest->place) * row_length_;
            pieces[count] = {
                .sample = samples_(rest->place), .first = first, .length = rest->length, .ends_sample = true};
            ++count;
        }
        return count;
    }

private:
    /// A sequence is known here by its place in a shuffled order, which settles ties at random.
    struct Rest {
        std::int32_t row;
        std::int32_t place;
        std::int32_t length;
    };

    void list_pieces(const std::vector<Index>& lengths) {
        const auto has_whole_rows = [&](Index length) { return length >= row_length_; };
        const Index long_count = std::count_if(lengths.begin(), lengths.end(), has_whole_rows);
        long_places_.reserve(long_count);
        whole_rows_before_.reserve(long_count + 1);
        rests_.reserve(lengths.size());
        for (std::int32_t place = 0; place < std::ssize(lengths); ++place) {
            const Index length = lengths[samples_(place)];
            const auto rest = static_cast<std::int32_t>(length % row_length_);
            if (rest > 0) rests_.push_back({.row = 0, .place = place, .length = rest});
            if (!has_whole_rows(length)) continue;
            if (length / row_length_ > max_size / 2 - whole_rows_before_.back())
                fail({"the sequences fill over 2^61 rows."});
            long_places_.push_back(place);
            whole_rows_before_.push_back(whole_rows_before_.back() + length / row_length_);
        }
    }

    /// Gives each rest the row that has the least room that is enough for it, or else a new one.
    void fit_rests() {
        std::sort(rests_.begin(), rests_.end(), [](const Rest& a, const Rest& b) {
            return std::tie(b.length, a.place) < std::tie(a.length, b.place);
        });
        std::map<Index, std::vector<std::int32_t>> rows_by_room;
        for (Rest& rest : rests_) {
            Index room = row_length_;
            const auto best = rows_by_room.lower_bound(rest.length);
            if (best == rows_by_room.end()) {
                rest.row = shared_rows_;
                ++shared_rows_;
            } else {
                room = best->first;
                rest.row = best->second.back();
                best->second.pop_back();
                if (best->second.empty()) rows_by_room.erase(best);
            }
            const bool can_take_more = room - rest.length >= rests_.back().length;
            if (can_take_more) rows_by_room[room - rest.length].push_back(rest.row);
        }

        std::sort(rests_.begin(), rests_.end(),
                  [](const Rest& a, const Rest& b) { return std::tie(a.row, a.place) < std::tie(b.row, b.place); });
        Index in_row = 0;
        for (std::size_t i = 0; i < rests_.size(); ++i) {
            in_row = i > 0 && rests_[i].row == rests_[i - 1].row ? in_row + 1 : 1;
            most_pieces_ = std::max(most_pieces_, in_row);
        }
    }

    Index whole_rows_of(std::int32_t place) const {
        const Index found = std::lower_bound(long_places_.begin(), long_places_.end(), place) - long_places_.begin();
        if (found == std::ssize(long_places_) || long_places_[found] != place) return 0;
        return whole_rows_before_[found + 1] - whole_rows_before_[found];
    }

    SequencePiece whole_row(Index number) const {
        const auto after = std::upper_bound(whole_rows_before_.begin(), whole_rows_before_.end(), number);
        const Index found = after - whole_rows_before_.begin() - 1;
        return {.sample = samples_(long_places_[found]),
                .first = (number - whole_rows_before_[found]) * row_length_,
                .length = row_length_,
                .ends_sample = false};
    }

    Index row_length_;
    Permutation samples_; ///< From a place to its sample.
    Permutation rows_{0, 0};
    std::vector<Rest> rests_; ///< In the end they are sorted by row.
    std::int32_t shared_rows_ = 0;
    Index most_pieces_ = 1;
    std::vector<std::int32_t> long_places_;   ///< Of the sequences that have whole rows.
    std::vector<Index> whole_rows_before_{0}; ///< For each of those, and then their total.
};

} // namespace tensorloader::detail
