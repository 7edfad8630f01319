// Where a field lies in host memory, so that a backend can gather from it without a call to the dataset's `read`.
#pragma once

#include <tensorloader/core/index.hpp>

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace tensorloader::detail {

/// The stored rows of one field of one batch. Row k is at `base` + `row_indices[k]` * `stride`. A kernel works each
/// address out as it goes, which costs nothing while it waits for memory.
struct StoredRows {
    const std::byte* operator[](Index row) const {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): rows of several arrays have no pointer in common.
        return reinterpret_cast<const std::byte*>(reinterpret_cast<std::intptr_t>(base) + row_indices[row] * stride);
    }
    /// The row `distance` after this one, or else the last. It is for prefetching.
    const std::byte* ahead(Index row, Index distance) const {
        return (*this)[row + distance < count + following ? row + distance : count + following - 1];
    }
    /// These rows without the first `skipped`.
    StoredRows after(Index skipped) const { return {base, stride, row_indices + skipped, count - skipped, following}; }
    /// Some of these rows. Those after them are still prefetched.
    StoredRows part(Index first, Index rows) const {
        return {base, stride, row_indices + first, rows, count + following - first - rows};
    }

    const std::byte* base;
    Index stride;
    const Index* row_indices;
    Index count;
    Index following = 0; ///< Further rows in the list, which are only for prefetching.
};

/// Finds a sample's row in the way that the dataset was put together, and keeps no table of its own. An index first
/// goes through the list of each subset on the way down. It is then a row of one array, or a sample of a concat, whose
/// part finds it in the same way. The dataset keeps the arrays alive.
class FieldInMemory {
public:
    /// A field that is not in memory.
    FieldInMemory() = default;

    /// `stride` is the bytes from one row to the next.
    FieldInMemory(const std::byte* data, Index stride) : exists_(true), data_(data), stride_(stride) {}

    /// The parts end to end. `starts` has the index at which each starts, and belongs to the dataset.
    FieldInMemory(std::vector<FieldInMemory> parts, const Index* starts)
        : exists_(true), parts_(std::move(parts)), starts_(starts) {}

    explicit operator bool() const { return exists_; }

    /// Makes this the field of a subset, whose sample i is `chosen[i]`. The list belongs to the dataset.
    void choose(const Index* chosen) { subsets_.push_back(chosen); }

    /// Leaves out the first `count` samples.
    void skip(Index count) {
        if (!subsets_.empty())
            subsets_.back() += count;
        else if (!parts_.empty())
            skipped_ += count;
        else
            data_ += count * stride_;
    }

    /// The field whose sample i is a run of these rows from row i * `step` on. It is in memory only if each row follows
    /// the one before it with no gap.
    FieldInMemory runs(Index row_bytes, Index step) const {
        if (!exists_ || !subsets_.empty() || !parts_.empty() || stride_ != row_bytes) return {};
        return {data_, stride_ * step};
    }

    /// Whether it is in memory, and each row starts at a multiple of `bytes`. Rows in a file need not.
    bool is_aligned(Index bytes) const {
        for (const FieldInMemory& part : parts_)
            if (!part.is_aligned(bytes)) return false;
        return exists_ && reinterpret_cast<std::intptr_t>(data_) % bytes == 0 && stride_ % bytes == 0;
    }

    bool is_one_array() const { return exists_ && subsets_.empty() && parts_.empty(); }

    const std::byte* address_of(Index index) const { return is_one_array() ? data_ + index * stride_ : look_up(index); }

    /// The rows of these samples. The result points into `indices`, or into `room`, which must be as long.
    /// `following` further indices come after these, and one array can prefetch their rows.
    StoredRows locate(std::span<const Index> indices, Index* room, Index following = 0) const {
        const Index count = std::ssize(indices);
        if (is_one_array()) return {data_, stride_, indices.data(), count, following};
        if (!parts_.empty()) {
            // Several arrays are seen as one that starts at address 0 and has a stride of one byte.
            for (Index k = 0; k < count; ++k) room[k] = reinterpret_cast<std::intptr_t>(address_of(indices[k]));
            return {nullptr, 1, room, count};
        }
        const Index* rows = indices.data();
        for (std::size_t i = subsets_.size(); i > 0; --i) {
            const Index* chosen = subsets_[i - 1];
            for (Index k = 0; k < count; ++k) room[k] = chosen[rows[k]];
            rows = room;
        }
        return {data_, stride_, rows, count};
    }

private:
    const std::byte* look_up(Index index) const {
        for (std::size_t i = subsets_.size(); i > 0; --i) index = subsets_[i - 1][index];
        if (parts_.empty()) return data_ + index * stride_;
        index += skipped_;
        const Index part = std::upper_bound(starts_, starts_ + parts_.size(), index) - starts_ - 1;
        return parts_[part].look_up(index - starts_[part]);
    }

    bool exists_ = false;
    std::vector<const Index*> subsets_; ///< The outermost is last.
    const std::byte* data_ = nullptr;
    Index stride_ = 0;
    std::vector<FieldInMemory> parts_; ///< Empty if the rows are those of `data_`.
    const Index* starts_ = nullptr;
    Index skipped_ = 0; ///< The samples of the parts that come before sample 0.
};

} // namespace tensorloader::detail
