// A slot in host memory.
#pragma once

#include <tensorloader/arch/backend.hpp>

#include <cstring>

namespace tensorloader::detail {

/// What a host thread needs beside the outputs to fill one batch.
struct Workspace {
    std::vector<Column> columns{}; ///< Where the dataset reads each field to.
    Index* numbers = nullptr;      ///< Room for one a row.
    IndexScratch scratch{0};
};

/// The parts of a host slot, as offsets into one allocation.
class HostLayout {
public:
    /// `staged[i]` is the bytes of a row of field i's staging area, or `unstaged`.
    HostLayout(const Schema& schema, const std::vector<Index>& staged, Index rows)
        : rows_(rows), outputs_(schema.size()), staged_(staged), staging_(staged.size()) {
        for (std::size_t i = 0; i < schema.size(); ++i) outputs_[i] = carver_.add(rows, bytes_of(schema[i]));
        output_bytes_ = carver_.bytes();
        indices_ = carver_.add(rows, sizeof(Index));
        numbers_ = carver_.add(rows, sizeof(Index));
        for (std::size_t i = 0; i < staged.size(); ++i)
            if (staged[i] != unstaged) staging_[i] = carver_.add(rows, staged[i]);
    }

    static constexpr Index unstaged = -1;

    Index bytes() const { return carver_.bytes(); }
    /// The outputs come first.
    Index output_bytes() const { return output_bytes_; }
    Index output_offset(std::size_t field) const { return outputs_[field]; }

    void place(std::byte* memory, Buffers& buffers, Workspace& workspace) const {
        buffers.capacity = rows_;
        buffers.indices = reinterpret_cast<Index*>(memory + indices_);
        buffers.outputs = std::vector<std::byte*>(outputs_.size());
        for (std::size_t i = 0; i < outputs_.size(); ++i) buffers.outputs[i] = memory + outputs_[i];
        workspace.numbers = reinterpret_cast<Index*>(memory + numbers_);
        workspace.scratch = IndexScratch(rows_);
        workspace.columns = std::vector<Column>(staging_.size());
        for (std::size_t i = 0; i < staging_.size(); ++i)
            if (staged_[i] != unstaged) workspace.columns[i] = {memory + staging_[i], staged_[i]};
    }

private:
    Carver carver_;
    Index rows_, output_bytes_, indices_, numbers_;
    std::vector<Index> outputs_, staged_, staging_;
};

class HostBuffers final : public Buffers {
public:
    explicit HostBuffers(const HostLayout& layout) : memory_(layout.bytes()) {
        layout.place(memory_.data(), *this, workspace);
    }

    std::unique_ptr<Buffers> clone(const Schema& schema, Index rows) const override {
        auto copy = std::make_unique<HostBuffers>(HostLayout(schema, {}, rows));
        std::memcpy(copy->indices, indices, rows * sizeof(Index));
        for (std::size_t i = 0; i < schema.size(); ++i)
            std::memcpy(copy->outputs[i], outputs[i], rows * bytes_of(schema[i]));
        return copy;
    }

    Workspace workspace;

private:
    HostMemory memory_;
};

inline Schema output_schema(const std::vector<Plan>& plans) {
    Schema schema(plans.size());
    for (std::size_t i = 0; i < plans.size(); ++i) schema[i] = plans[i].output;
    return schema;
}

} // namespace tensorloader::detail
