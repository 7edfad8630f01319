// How the library's datasets pass on the values of a variable field.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>

#include <cstddef>
#include <cstdint>

namespace tensorloader::detail {

/// One sample of a variable field. A column of such a field holds these, and not the values. So its rows all have one
/// size, like any other column's, and values that lie in memory are not copied until they go into the batch. All zeros
/// is an empty sequence.
struct Sequence {
    const std::byte* data = nullptr; ///< It is aligned for the field's type, and lasts until the batch is made.
    Index length = 0;                ///< In entries.
    bool is_writable = false;        ///< Whether the values are the batch's own, and not a dataset's.
    std::int32_t room = 0;           ///< If it is writable, `row.resize` can give it this many entries in place.
};

/// The most entries in one sequence, and in one field of a batch, whose offsets have 32 bits.
inline constexpr Index max_entries = INT32_MAX;

/// In a list of lengths, a rejected sample has a negative entry. This turns its length into that, and back.
inline Index mark_rejected(Index length) { return -1 - length; }

/// The size of a row in a column of this field.
inline Index column_bytes(const Field& field) {
    return field.shape.is_variable() ? Index{sizeof(Sequence)} : bytes_of(field);
}

} // namespace tensorloader::detail
