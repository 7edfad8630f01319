// A slot in host memory.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/arch/batch_copy.hpp>
#include <tensorloader/arch/carver.hpp>
#include <tensorloader/arch/growing_memory.hpp>
#include <tensorloader/core/host_memory.hpp>

#include <cstring>
#include <functional>

namespace tensorloader::detail {

/// What a host thread needs beside the outputs to fill one batch.
struct Workspace {
    std::vector<Column> columns{}; ///< Where the dataset reads each field to.
    Index* row_indices = nullptr;  ///< Room for those of a StoredRows.
    ScratchStack scratch{0};
    GrowingMemory sequence_memory{}; ///< The outputs of variable fields lie here.
    /// If it is set, it gives the values of each variable field, and each mask, memory of their own instead.
    std::function<std::byte*(std::size_t field, Index bytes)> place_apart{};
};

/// The parts of a host slot, as offsets into one allocation: the outputs, two lists of indices, and the read buffers. A
/// field has a read buffer if the dataset must read its stored rows somewhere before a kernel converts them.
class HostLayout {
public:
    static constexpr Index no_read_buffer = -1;

    /// `read_row_bytes[i]` is the size of a row in field i's read buffer, or `no_read_buffer`. Variable fields and
    /// their masks get no room for outputs here.
    TENSORLOADER_COLD HostLayout(const std::vector<Stages>& fields, const std::vector<Index>& read_row_bytes,
                                 Index rows)
        : rows_(rows), outputs_(output_schema(fields).size()), read_row_bytes_(read_row_bytes),
          read_buffers_(read_row_bytes.size()) {
        for (std::size_t i = 0; i < fields.size(); ++i)
            if (!fields[i].sequence) outputs_[i] = carver_.add(rows, bytes_of(fields[i].output()));
        output_bytes_ = carver_.bytes();
        indices_ = carver_.add(rows, sizeof(Index));
        row_indices_ = carver_.add(rows, sizeof(Index));
        for (std::size_t i = 0; i < read_row_bytes.size(); ++i)
            if (read_row_bytes[i] != no_read_buffer) read_buffers_[i] = carver_.add(rows, read_row_bytes[i]);
    }

    Index bytes() const { return carver_.bytes(); }
    /// The bytes of all the outputs, which come first.
    Index output_bytes() const { return output_bytes_; }
    Index output_offset(std::size_t field) const { return outputs_[field]; }

    /// Points `buffers` and `workspace` at their parts of `memory`, which has `bytes()` bytes.
    void place(std::byte* memory, Buffers& buffers, Workspace& workspace) const {
        buffers.capacity = rows_;
        buffers.indices = reinterpret_cast<Index*>(memory + indices_);
        buffers.outputs = std::vector<std::byte*>(outputs_.size());
        for (std::size_t i = 0; i < outputs_.size(); ++i) buffers.outputs[i] = memory + outputs_[i];
        workspace.row_indices = reinterpret_cast<Index*>(memory + row_indices_);
        workspace.scratch = ScratchStack(rows_);
        workspace.columns = std::vector<Column>(read_buffers_.size());
        for (std::size_t i = 0; i < read_buffers_.size(); ++i)
            if (read_row_bytes_[i] != no_read_buffer)
                workspace.columns[i] = {memory + read_buffers_[i], read_row_bytes_[i]};
    }

private:
    Carver carver_;
    Index rows_;
    Index output_bytes_;
    Index indices_;
    Index row_indices_;
    std::vector<Index> outputs_;
    std::vector<Index> read_row_bytes_;
    std::vector<Index> read_buffers_;
};

/// A batch in memory of its own, which no loader fills.
class HostCopy final : public Buffers {
public:
    /// `copy(to, from, bytes)` fetches a part of `original`, which may be on a device.
    template <std::invocable<void*, const void*, Index> Copy>
    HostCopy(const Buffers& original, const Schema& schema, Index rows, Copy copy)
        : indices_(original.indices, original.indices + rows),
          // A caller may keep any number of these, so none is rounded up to huge pages.
          memory_(bytes_of_copy(original, schema, rows), Pages::ordinary) {
        capacity = rows;
        indices = indices_.data();
        copy_batch(original, schema, rows, memory_.data(), *this, copy);
    }

    static std::unique_ptr<Buffers> of(const Buffers& original, const Schema& schema, Index rows) {
        const auto copy = [](void* to, const void* from, Index bytes) { std::memcpy(to, from, bytes); };
        return std::make_unique<HostCopy>(original, schema, rows, copy);
    }

    std::unique_ptr<Buffers> clone(const Schema& schema, Index rows) const override { return of(*this, schema, rows); }

private:
    std::vector<Index> indices_;
    HostMemory memory_;
};

class HostBuffers final : public Buffers {
public:
    explicit HostBuffers(const HostLayout& layout) : memory_(layout.bytes()) {
        layout.place(memory_.data(), *this, workspace);
    }

    std::unique_ptr<Buffers> clone(const Schema& schema, Index rows) const override {
        return HostCopy::of(*this, schema, rows);
    }

    Workspace workspace;

private:
    HostMemory memory_;
};

} // namespace tensorloader::detail
