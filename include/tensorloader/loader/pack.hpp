// A copy of a dataset, laid out for the fastest shuffled reads.
#pragma once

#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/dataset/records.hpp>
#include <tensorloader/loader/field_pass.hpp>

#include <bit>

namespace tensorloader {
namespace detail {

/// Where each field starts in a row, and then the row's length. Each field is aligned for its type, and a row touches
/// no more cache lines than it must.
inline std::vector<Index> packed_offsets(const Schema& schema) {
    std::vector<Index> offsets;
    Index end = 0;
    for (const Field& field : schema) {
        offsets.push_back(round_up(end, size_of(field.dtype)));
        end = offsets.back() + bytes_of(field);
    }
    offsets.push_back(end < cache_line ? static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(end)))
                                       : round_up(end, cache_line));
    return offsets;
}

} // namespace detail

/// Reads every sample once into memory of its own, with a sample's fields side by side in one aligned row, on huge
/// pages where the system has them. A dataset that draws random numbers gives its samples of seed 0 and epoch 0.
template <Dataset Data> AnyDataset pack(Data data) try {
    const AnyDataset whole(std::move(data));
    const Schema schema = whole.schema();
    const std::vector<Index> offsets = detail::packed_offsets(schema);
    const Index stride = offsets.back();
    if (whole.size() > (Index{1} << 40) / stride)
        detail::fail({"pack: ", whole.size(), " rows of ", stride,
                      " bytes are over the limit of 1 TiB. Use the dataset as it is, with BlockShuffle."});
    const auto memory = std::make_shared<const detail::HostMemory>(whole.size() * stride);
    std::byte* first_row = memory->data();
    detail::read_through(whole, [&](std::span<std::byte* const> columns, Index count) {
        for (std::size_t field = 0; field < schema.size(); ++field) {
            const Index bytes = detail::bytes_of(schema[field]);
            for (Index row = 0; row < count; ++row)
                std::memcpy(first_row + row * stride + offsets[field], columns[field] + row * bytes, bytes);
        }
        first_row += count * stride;
    });
    detail::Origin origin = detail_body(whole)->origin;
    origin.stored_row_bytes = 0;
    return detail::make_dataset<detail::RecordDataset>(memory->data(), whole.size(), schema, offsets, memory, origin);
} catch (...) {
    detail::rethrow_as_error("pack");
}

} // namespace tensorloader
