// Memory for the sequences that datasets make while one batch is read.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>

#include <algorithm>
#include <cstddef>
#include <vector>

namespace tensorloader::detail {

/// What it hands out never moves, so it grows by adding blocks. It is kept between batches, and allocates only for a
/// batch that needs more than any before it.
class SequenceArena {
public:
    /// The memory is aligned for every type of element, and has old contents.
    std::byte* allocate(Index bytes) {
        const Index rounded = round_up(bytes, alignment);
        if (blocks_.empty() || rounded > std::ssize(blocks_.back()) - used_of_last_) add_block(rounded);
        std::byte* memory = blocks_.back().data() + used_of_last_;
        used_of_last_ += rounded;
        used_ += rounded;
        return memory;
    }

    /// How much had been handed out at some time.
    struct Mark {
        std::size_t blocks;
        Index used;
        Index used_of_last;
    };

    Mark mark() const { return {blocks_.size(), used_, used_of_last_}; }

    /// Takes back what has been handed out since the mark.
    void rewind(const Mark& to) {
        most_used_ = std::max(most_used_, used_);
        used_ = to.used;
        used_of_last_ = blocks_.size() == to.blocks ? to.used_of_last : 0;
    }

    /// Takes everything back. Several blocks become one that would have held it all.
    void reset() {
        const Index used = std::max(most_used_, used_);
        most_used_ = 0;
        used_ = 0;
        used_of_last_ = 0;
        if (blocks_.size() < 2) return;
        blocks_.clear();
        add_block(with_room_to_grow(used));
    }

private:
    static constexpr Index alignment = 8;
    static constexpr Index smallest_block = 4096;

    TENSORLOADER_COLD void add_block(Index bytes) {
        if (bytes > max_bytes - used_)
            fail({"the sequences of one batch are over the limit of 64 GiB. Use a smaller batch_size."});
        blocks_.emplace_back(std::max({bytes, used_, smallest_block}));
        used_of_last_ = 0;
    }

    std::vector<std::vector<std::byte>> blocks_;
    Index used_ = 0;
    Index used_of_last_ = 0;
    Index most_used_ = 0; ///< Before any rewind since the last reset.
};

} // namespace tensorloader::detail
