// Some columns of some rows, after they are decoded.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/io/chunks/decoding_memory.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace tensorloader::detail {

/// The most bytes that one chunk may decode to.
inline constexpr Index max_chunk_bytes = Index{16} << 30;

/// The error leaves it to the caller to name the file.
inline void check_chunk_bytes(double bytes) {
    if (bytes > static_cast<double>(max_chunk_bytes))
        fail({"one of its chunks decodes to ", bytes,
              " bytes or more, over the limit of 16 GiB. Write it with smaller ", "chunks, or read fewer columns."});
}

class DecodedRows {
public:
    /// These are `count` rows of `source`, such as a file, from its row `first_row` on.
    DecodedRows(std::string source, Index first_row, Index count, SpareBlock spare = nullptr)
        : source_(std::move(source)), first_row_(first_row), count_(count), spare_(std::move(spare)) {}

    Index count() const { return count_; }
    /// The memory that it owns.
    Index bytes() const { return bytes_; }

    /// The memory lasts as long as this object.
    std::byte* allocate(Index bytes) {
        check_chunk_bytes(static_cast<double>(bytes_) + static_cast<double>(bytes));
        if (spare_ && spare_->size() != OwnPages::size_for(bytes)) spare_ = nullptr;
        blocks_.push_back(spare_ ? std::move(spare_) : std::make_unique<OwnPages>(bytes));
        bytes_ += blocks_.back()->size();
        return blocks_.back()->data();
    }

    /// For rows that are about to be destroyed. It gives their first block away, if that has this size.
    SpareBlock give_up_block(Index size) {
        return !blocks_.empty() && blocks_[0]->size() == size ? std::move(blocks_[0]) : nullptr;
    }

    /// Returns a number for `reject`. There are at most a few causes for each column.
    std::uint32_t add_cause(const std::string& cause) {
        auto found = std::find(causes_.begin(), causes_.end(), cause);
        if (found == causes_.end()) found = causes_.insert(found, cause);
        return static_cast<std::uint32_t>(found - causes_.begin()) + 1;
    }

    void reject(Index row, std::uint32_t cause) {
        if (row_causes_.empty()) {
            row_causes_.resize(count_);
            bytes_ += count_ * Index{sizeof(std::uint32_t)};
        }
        if (row_causes_[row] == 0) row_causes_[row] = cause;
    }

    bool rejects_any() const { return !row_causes_.empty(); }
    bool rejects(Index row) const { return rejects_any() && row_causes_[row] != 0; }

    /// The number that a row has in its source.
    Index number_of(Index row) const { return first_row_ + row; }
    std::string reason(Index row) const {
        return printable(join({source_, ": in row ", number_of(row), ", ", causes_[row_causes_[row] - 1]}));
    }

    /// The rows, one after another. For a variable field, each is a Sequence that is not writable.
    const std::byte* data = nullptr;

private:
    std::string source_;
    Index first_row_;
    Index count_;
    SpareBlock spare_; ///< It is for the first block.
    Index bytes_ = 0;
    std::vector<std::unique_ptr<OwnPages>> blocks_;
    std::vector<std::string> causes_;
    std::vector<std::uint32_t> row_causes_; ///< For each row, 0 or the number of its cause. It is empty until needed.
};

} // namespace tensorloader::detail
