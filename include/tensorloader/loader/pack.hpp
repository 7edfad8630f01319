// A copy of a dataset, laid out for the fastest shuffled reads.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/core/progress.hpp>
#include <tensorloader/dataset/records.hpp>
#include <tensorloader/loader/data_loader.hpp>
#include <tensorloader/loader/pass_options.hpp>

#include <algorithm>
#include <bit>
#include <forward_list>

namespace tensorloader {
namespace detail {

/// Where each field starts in a row, and then the row's length. Each field is aligned for its type, and a row touches
/// no more cache lines than it must.
inline std::vector<Index> packed_offsets(const Schema& schema) {
    std::vector<Index> offsets;
    Index end = 0;
    for (const Field& field : schema) {
        offsets.push_back(round_up(end, field.shape.is_variable() ? Index{alignof(Sequence)} : size_of(field.dtype)));
        end = offsets.back() + column_bytes(field);
    }
    offsets.push_back(end < cache_line ? static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(end)))
                                       : round_up(end, cache_line));
    return offsets;
}

inline constexpr Index most_packed_bytes = Index{1} << 40;

/// The memory of a packed dataset: its rows, and the values that their sequences point to.
class PackedMemory {
public:
    PackedMemory(Index size, const Schema& schema) : offsets(packed_offsets(schema)), rows_(checked_bytes(size)) {}

    std::byte* rows() const { return rows_.data(); }
    /// The bytes of the rows so far, and of their sequences.
    Index bytes() const { return size_ * offsets.back() + sequence_bytes_; }

    /// Copies a batch that has not been padded to the rows after those so far.
    void append(const Batch<>& batch) {
        const Index stride = offsets.back();
        for (std::size_t field = 0; field < batch.schema().size(); ++field) {
            const Field& described = batch.schema()[field];
            const std::byte* from = detail_lease(batch).buffers().outputs[field];
            std::byte* to = rows() + size_ * stride + offsets[field];
            if (described.shape.is_variable()) {
                append_sequences(batch.offsets(described.name), entry_bytes(described), from, to);
                continue;
            }
            const Index row_bytes = bytes_of(described);
            for (Index row = 0; row < batch.size(); ++row)
                std::memcpy(to + row * stride, from + row * row_bytes, row_bytes);
        }
        size_ += batch.size();
    }

    const std::vector<Index> offsets; ///< Where each field starts in a row, and then the row's length.

private:
    /// A new block is as large as all before it, up to this size, so that a small dataset takes little.
    static constexpr Index largest_block = Index{32} << 20;

    Index checked_bytes(Index size) const {
        if (size > most_packed_bytes / offsets.back())
            fail({"pack: ", size, " rows of ", offsets.back(),
                  " bytes are over the limit of 1 TiB. Use the dataset as it is, with BlockShuffle."});
        return size * offsets.back();
    }

    /// `to` is the field's place in the first new row.
    void append_sequences(TensorView<std::int32_t> starts, Index bytes_an_entry, const std::byte* from, std::byte* to) {
        const Index count = starts.size() - 1;
        const Index bytes = starts(count) * bytes_an_entry;
        std::byte* values = room_for(bytes);
        std::memcpy(values, from, bytes);
        for (Index row = 0; row < count; ++row)
            store(to + row * offsets.back(), 0,
                  Sequence{.data = values + starts(row) * bytes_an_entry, .length = starts(row + 1) - starts(row)});
    }

    std::byte* room_for(Index bytes) {
        const Index rounded = round_up(bytes, cache_line);
        if (rounded > most_packed_bytes - sequence_bytes_)
            fail({"pack: the sequences are over the limit of 1 TiB. Use the dataset as it is."});
        if (blocks_.empty() || rounded > free_bytes_) {
            const Index block_bytes = std::max(rounded, std::min(sequence_bytes_, largest_block));
            next_free_ = blocks_.emplace_front(block_bytes).data();
            free_bytes_ = block_bytes;
        }
        std::byte* room = next_free_;
        next_free_ += rounded;
        free_bytes_ -= rounded;
        sequence_bytes_ += rounded;
        return room;
    }

    HostMemory rows_;
    Index size_ = 0;
    std::forward_list<HostMemory> blocks_;
    std::byte* next_free_ = nullptr; ///< In the newest block.
    Index free_bytes_ = 0;
    Index sequence_bytes_ = 0;
};

} // namespace detail

/// Reads every sample once into memory of its own, with a sample's fields side by side in one aligned row, on huge
/// pages where the system has them. A dataset that draws random numbers gives its samples of seed 0 and epoch 0.
template <Dataset Data> AnyDataset pack(Data data) try {
    const AnyDataset whole(std::move(data));
    const Schema schema = whole.schema();
    const auto memory = std::make_shared<detail::PackedMemory>(whole.size(), schema);
    detail::ProgressReport report("pack", "samples", whole.size());
    for (auto& batch : DataLoader(whole, detail::pass_options(*detail_body(whole)))) {
        memory->append(batch);
        report.advance(batch.size());
    }
    report.finish();
    detail::Origin origin = detail_body(whole)->origin;
    origin.decode_ahead = nullptr;
    origin.is_packed = true;
    const bool has_sequences = memory->bytes() > whole.size() * memory->offsets.back();
    origin.stored_row_bytes =
        has_sequences ? static_cast<double>(memory->bytes()) / static_cast<double>(whole.size()) : 0;
    return detail::make_dataset<detail::RecordDataset>(memory->rows(), whole.size(), schema, memory->offsets, memory,
                                                       origin);
} catch (...) {
    detail::rethrow_as_error("pack");
}

} // namespace tensorloader
