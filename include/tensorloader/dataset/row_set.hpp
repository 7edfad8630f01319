// The memory that a dataset reads into, as the library's own datasets see it.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/dataset/rejections.hpp>
#include <tensorloader/dataset/scratch_stack.hpp>
#include <tensorloader/dataset/sequence.hpp>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <span>
#include <string>

namespace tensorloader::detail {

/// One field of some stored rows, packed one after another. A variable field has a Sequence for each.
struct Column {
    std::byte* data = nullptr; ///< Null if the field is not wanted, or if the caller gathers it from memory itself.
    Index row_bytes = 0;
};

/// What the rows of one batch share.
struct ReadContext {
    std::uint64_t seed;
    Index epoch;
    Index first_position;
    ScratchStack& scratch;
    BadSamples bad_samples;
    RejectedRows rejected{};

    /// A dataset that knows which row an exception is about sets these three, so that the error can name the sample.
    std::exception_ptr failure{};
    Index failed_row = -1;   ///< In the batch.
    Index failed_index = -1; ///< The index that this dataset was asked for, which a wrapper may have changed.

    /// While it is set, a dataset that reads whole files adds their paths, for the reason of a rejection.
    std::string* files_read = nullptr;

    std::mutex arena_mutex{};

    /// Room for a sequence, until the batch is made. It locks, as a user's `read` may share its rows among threads.
    std::byte* allocate_sequence(Index bytes) {
        const std::lock_guard lock(arena_mutex);
        return scratch.sequences.allocate(bytes);
    }
};

/// What one sample is read for.
struct RowTarget {
    Index place;     ///< The row of the columns that it goes to.
    Index batch_row; ///< The row of the batch that it becomes, or becomes a part of.
    Index draw;      ///< Keys its random draws. It is that row's position, unless the sample is one of several in it.
};

/// Gives each of the samples that one row is made of draws of its own. Like a position, the result is below 2^62.
inline Index inner_draw(const RowTarget& outer, Index sample) {
    constexpr Key start = epoch_key(Purpose::window, 0, 0);
    return static_cast<Index>(derive(derive(start, outer.draw), sample) >> 2);
}

/// Some fields of some rows. A dataset that wraps others hands each a part of its own set, or a set in scratch memory.
struct RowSet {
    ReadContext* context;
    std::span<const Field> fields;
    const Column* columns; ///< One for each of `fields`.
    std::size_t size;
    const RowTarget* targets = nullptr; ///< One for each row. Null means the rows of the batch, in order.
    Index random_layers = 0;            ///< How many `transformed` datasets with random steps have passed this set on.

    RowTarget target(std::size_t k) const {
        if (targets != nullptr) return targets[k];
        const auto row = static_cast<Index>(k);
        return {.place = row, .batch_row = row, .draw = context->first_position + row};
    }

    /// The memory for one field of row `k` of this set.
    std::byte* at(std::size_t field, std::size_t k) const {
        return columns[field].data + target(k).place * columns[field].row_bytes;
    }

    /// The same, for a variable field.
    Sequence& sequence(std::size_t field, std::size_t k) const { return *reinterpret_cast<Sequence*>(at(field, k)); }

    bool wants(std::size_t field) const { return columns[field].data != nullptr; }

    std::size_t wanted_count() const {
        std::size_t count = 0;
        for (std::size_t field = 0; field < fields.size(); ++field) count += wants(field) ? 1 : 0;
        return count;
    }

    bool is_rejected(std::size_t k) const { return context->rejected.has(target(k).batch_row); }

    /// The same columns, for other rows.
    RowSet with_targets(std::span<const RowTarget> others) const {
        return {context, fields, columns, others.size(), others.data(), random_layers};
    }

    /// The same rows, of other fields.
    RowSet with_columns(std::span<const Field> other_fields, const Column* other_columns) const {
        return {context, other_fields, other_columns, size, targets, random_layers};
    }

    /// Notes that the exception being handled is about row `k`, for which the dataset was asked for `index`.
    TENSORLOADER_COLD void note_failure(std::size_t k, Index index) const {
        context->failure = std::current_exception();
        context->failed_row = target(k).batch_row;
        context->failed_index = index;
    }
};

} // namespace tensorloader::detail
