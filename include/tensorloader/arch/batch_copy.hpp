// A copy of a batch in one block of memory, for `clone` and `to_host`.
#pragma once

#include <tensorloader/arch/batch_memory.hpp>
#include <tensorloader/arch/carver.hpp>
#include <tensorloader/core/schema.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace tensorloader::detail {

/// Gives each part of the batch a place in `block`, points `twin` at those, and calls `copy(to, from, bytes)` for each.
/// It returns the size of the block. With a null `block`, that is all that it does.
template <std::invocable<void*, const void*, Index> Copy>
Index copy_batch(const BatchMemory& batch, const Schema& schema, Index rows, std::byte* block, BatchMemory& twin,
                 Copy copy) {
    Carver carver;
    const auto copy_part = [&]<class T>(T*& part, Index bytes) {
        const Index offset = carver.add(1, bytes);
        if (block == nullptr) return;
        copy(block + offset, part, bytes);
        part = reinterpret_cast<T*>(block + offset);
    };
    twin = batch;
    for (std::size_t field = 0; field < schema.size(); ++field) {
        copy_part(twin.outputs[field], batch.shape_of(schema, field, rows).elements() * size_of(schema[field].dtype));
        if (batch.sequences_of(field) == nullptr) continue;
        copy_part(twin.sequences[field].offsets, (rows + 1) * Index{sizeof(std::int32_t)});
        copy_part(twin.sequences[field].lengths, rows * Index{sizeof(std::int32_t)});
    }
    return carver.bytes();
}

/// The size of the block that `copy_batch` needs.
inline Index bytes_of_copy(const BatchMemory& batch, const Schema& schema, Index rows) {
    BatchMemory unused;
    return copy_batch(batch, schema, rows, nullptr, unused, [](void* /*to*/, const void* /*from*/, Index /*bytes*/) {});
}

} // namespace tensorloader::detail
