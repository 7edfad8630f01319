// The Cpu backend, with each field of each batch in memory of its own.
//
// Python takes those blocks out of a slot and ends its lease at once. So batches can be kept without limit and without
// a copy, and a field that is kept holds no other.
#pragma once

#include "block_pool.hpp"

#include <tensorloader/arch/cpu/cpu.hpp>
#include <tensorloader/arch/host_buffers.hpp>

#include <memory>
#include <utility>
#include <vector>

namespace tensorloader::python {

/// The Cpu backend's slot supplies the workspace. Its own room for outputs and indices is never touched.
class SeparateBuffers final : public detail::Buffers {
public:
    SeparateBuffers(std::unique_ptr<Buffers> slot, std::size_t fields, std::shared_ptr<BlockPool> index_pool)
        : inner(std::move(slot)), blocks(fields), index_pool_(std::move(index_pool)) {
        capacity = inner->capacity;
        take_indices();
    }

    /// Gives the indices away and takes new room for them, because copying them out of another core's cache would take
    /// a tenth of the time of a batch of short rows.
    std::unique_ptr<FieldBlock> take_indices() {
        auto room = std::make_unique<FieldBlock>(index_pool_, capacity * Index{sizeof(Index)});
        indices = reinterpret_cast<Index*>(room->data());
        return std::exchange(index_block_, std::move(room));
    }

    std::unique_ptr<Buffers> clone(const Schema& schema, Index rows) const override {
        return detail::HostCopy::of(*this, schema, rows);
    }

    std::unique_ptr<Buffers> inner;
    std::vector<std::unique_ptr<FieldBlock>> blocks; ///< One for each field, until Python takes it.

private:
    std::shared_ptr<BlockPool> index_pool_;
    std::unique_ptr<FieldBlock> index_block_;
};

class SeparateFields final : public detail::Backend {
public:
    explicit SeparateFields(const detail::SharedPipeline& pipeline)
        : inner_(detail::ArchTraits<Cpu>::make_backend({}, pipeline)), schema_(detail::output_schema(pipeline->fields)),
          is_sequence_(schema_.size(), true) {
        // The masks come after the dataset's own fields, and are placed with their sequences.
        for (std::size_t field = 0; field < pipeline->fields.size(); ++field)
            is_sequence_[field] = pipeline->fields[field].sequence && !pipeline->fields[field].decodes();
        for (const Field& field : schema_) pools_.push_back(std::make_shared<BlockPool>(field.shape.is_variable()));
        takes_spare_slots = inner_->takes_spare_slots;
    }

    std::unique_ptr<detail::Buffers> allocate(Index rows) const override {
        for (const std::shared_ptr<BlockPool>& pool : pools_) pool->add_slot();
        index_pool_->add_slot();
        auto slot = std::make_unique<SeparateBuffers>(inner_->allocate(rows), schema_.size(), index_pool_);
        static_cast<detail::HostBuffers&>(*slot->inner).workspace.place_apart =
            [this, own = slot.get()](std::size_t field, Index bytes) { return place(*own, field, bytes); };
        return slot;
    }

    void fill(detail::Buffers& buffers, const detail::BatchJob& job) const override {
        auto& slot = static_cast<SeparateBuffers&>(buffers);
        for (std::size_t field = 0; field < schema_.size(); ++field)
            if (!is_sequence_[field])
                slot.inner->outputs[field] = place(slot, field, slot.capacity * detail::bytes_of(schema_[field]));
        inner_->fill(*slot.inner, job);
        slot.outputs = slot.inner->outputs;
        slot.sequences = slot.inner->sequences;
    }

private:
    std::byte* place(SeparateBuffers& slot, std::size_t field, Index bytes) const {
        slot.blocks[field] = nullptr; // A batch that was discarded has left its block here.
        slot.blocks[field] = std::make_unique<FieldBlock>(pools_[field], bytes);
        return slot.blocks[field]->data();
    }

    std::unique_ptr<detail::Backend> inner_;
    Schema schema_;
    std::vector<bool> is_sequence_; ///< For each field, whether its size is known only once the batch has been read.
    std::vector<std::shared_ptr<BlockPool>> pools_;
    std::shared_ptr<BlockPool> index_pool_ = std::make_shared<BlockPool>(/*sizes_vary=*/false);
};

} // namespace tensorloader::python
