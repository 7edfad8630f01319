// Makes a batch in host memory: finds each field's stored rows and runs its kernels over them.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/cpu/kernel.hpp>
#include <tensorloader/arch/cpu/prefetch.hpp>
#include <tensorloader/arch/cpu/sequence_writer.hpp>
#include <tensorloader/arch/cpu/stage_kernels.hpp>
#include <tensorloader/arch/early_stages.hpp>
#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/arch/place_sequences.hpp>
#include <tensorloader/arch/read_rows.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/dataset/field_in_memory.hpp>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace tensorloader::detail::cpu {

/// Makes the batches of one pipeline. Each field takes one of four routes, which is chosen once:
///
/// - If the field is variable, the dataset says where each sequence lies, and a SequenceWriter takes it from there.
/// - If the field is in memory, its first kernel gathers the rows from where they lie.
/// - Otherwise, if its steps change nothing, the dataset reads it straight into the output, and no kernel runs.
/// - Otherwise the dataset reads it into the workspace, and its first kernel takes the rows from there.
///
/// A field that is decoded has all its stages moved into the dataset, and so takes the third route.
class Filler {
public:
    TENSORLOADER_COLD Filler(const SharedPipeline& pipeline, Isa isa)
        : pipeline_(with_decoding_done(pipeline, /*moves_all=*/true, isa)), routes_(pipeline_->fields.size()),
          isa_(isa) {
        for (std::size_t field = 0; field < routes_.size(); ++field) {
            const Stages& stages = pipeline_->fields[field];
            Route& route = routes_[field];
            if (stages.sequence) {
                route.stored_bytes = sizeof(Sequence);
                route.sequence_writer = std::make_unique<SequenceWriter>(stages, isa);
                reads_dataset_ = true;
                has_sequences_ = true;
                continue;
            }
            route.in_memory = pipeline_->data->in_memory(field);
            route.stored_bytes = bytes_of(stages.source());
            route.is_one_array = route.in_memory.is_one_array();
            route.prefetched_rows = prefetch_distance(route.stored_bytes);
            route.output_bytes = bytes_of(stages.output());
            route.read_into_output = !route.in_memory && stages.is_copy();
            if (!route.read_into_output) route.kernels = StageKernels(stages, isa);
            if (!route.in_memory) reads_dataset_ = true;
        }
    }

    /// The parts of a slot for batches of up to `rows` rows: the outputs, and the workspace that `fill` needs.
    HostLayout layout(Index rows) const {
        std::vector<Index> workspace_row_bytes(routes_.size(), HostLayout::no_read_buffer);
        for (std::size_t field = 0; field < routes_.size(); ++field) {
            const Route& route = routes_[field];
            if (!route.in_memory && !route.read_into_output) workspace_row_bytes[field] = route.stored_bytes;
        }
        return {pipeline_->fields, workspace_row_bytes, rows};
    }

    /// Writes the job's batch to `batch`. The rows that pad a short batch become zeros, or empty sequences.
    /// Threads may call this at once, each with outputs and a workspace of its own.
    void fill(const BatchJob& job, BatchMemory& batch, Workspace& workspace) const {
        const std::vector<std::byte*>& outputs = batch.outputs;
        const bool mixes = pipeline_->mixer && job.neighbours != nullptr;
        const Index valid = job.valid();
        for (std::size_t field = 0; field < routes_.size(); ++field) {
            const Index row_bytes = routes_[field].output_bytes;
            if (routes_[field].read_into_output) workspace.columns[field] = {outputs[field], row_bytes};
            if (job.size > valid && row_bytes > 0)
                std::memset(outputs[field] + valid * row_bytes, 0, (job.size - valid) * row_bytes);
        }

        if (reads_dataset_) read_rows(*pipeline_->data, job, workspace.columns.data(), workspace.scratch);
        if (has_sequences_) place_variable_fields(job, batch, workspace);
        prefetch_first_rows(job);

        const Key key = job.transform_key();
        for (std::size_t field = 0; field < routes_.size(); ++field) {
            const StageKernels& kernels = routes_[field].kernels;
            if (routes_[field].sequence_writer) write_sequences(field, job, batch, workspace);
            const bool is_mixed_image = mixes && field == pipeline_->mixer->image;
            if (kernels.empty() || valid == 0 || is_mixed_image) continue;
            kernels.run(job, {find_rows(field, job, workspace), outputs[field], key, job.first_position},
                        workspace.scratch);
        }
        if (mixes) make_mixed(job, batch, workspace);
        // If the arena has to grow, it does so as part of the batch that needed it.
        if (reads_dataset_) workspace.scratch.sequences.reset();
    }

private:
    /// How one field gets from the dataset to the output.
    struct Route {
        FieldInMemory in_memory;   ///< It is false if the dataset has to read the field.
        bool is_one_array = false; ///< Whether an index is the row's place in memory, so that a kernel can prefetch
                                   ///< into the next batch.
        bool read_into_output = false;
        Index prefetched_rows = 0; ///< How far its kernel prefetches.
        Index stored_bytes = 0;    ///< The size of a stored row.
        Index output_bytes = 0;    ///< The size of an output row.
        StageKernels kernels;      ///< There are none if the field is read into the output, or has no elements.
        std::unique_ptr<SequenceWriter> sequence_writer; ///< A variable field has this, and no kernels.
    };

    /// At most this many bytes of each of a batch's first rows are prefetched.
    static constexpr Index most_prefetched_bytes = 1024;

    /// A kernel prefetches only some rows ahead, so it has to wait for its first ones. In a small batch that is much of
    /// the time, so this makes the waits of all fields overlap.
    void prefetch_first_rows(const BatchJob& job) const {
        for (const Route& route : routes_) {
            if (!route.in_memory || route.kernels.empty()) continue;
            if (route.is_one_array && job.follows_another) continue;
            const Index known = job.valid() + (route.is_one_array ? job.following : 0);
            const Index count = std::min(known, route.prefetched_rows);
            const Index bytes = std::min(route.stored_bytes, most_prefetched_bytes);
            const Index* indices = job.indices.data();
            for (Index row = 0; row < count; ++row) prefetch(route.in_memory.address_of(indices[row]), bytes);
        }
    }

    /// Makes the images a few pairs at a time, and mixes each pair while it is in the cache. The labels have been made.
    void make_mixed(const BatchJob& job, const BatchMemory& batch, Workspace& workspace) const {
        constexpr Index started_bytes = 512;
        const Mixer& mixer = *pipeline_->mixer;
        const Route& route = routes_[mixer.image];
        FieldJob images{{}, batch.outputs[mixer.image], job.transform_key(), job.first_position};
        if (!route.kernels.empty()) images.rows = find_rows(mixer.image, job, workspace);
        const Index rows_at_once =
            2 * divide_up(nearest_cache_bytes, 2 * bytes_of(pipeline_->fields[mixer.image].output()));
        Index first = 0;
        while (first < job.valid()) {
            // Each part but the last ends at an even position.
            const Index count = std::min(rows_at_once - (job.first_position + first) % 2, job.valid() - first);
            if (!route.kernels.empty())
                route.kernels.run(job.part(first, count), images.part(first, count, route.output_bytes),
                                  workspace.scratch);
            // Memory would be idle during the mixing, so it starts on the pair that the kernel will prefetch next.
            if (route.in_memory)
                for (const Index distance : {fewest_rows_ahead, fewest_rows_ahead + 1})
                    prefetch(images.rows.ahead(first + count, distance), std::min(route.stored_bytes, started_bytes));
            mixer.mix(job, batch, first, count, isa_, workspace.scratch);
            first += count;
        }
    }

    void place_variable_fields(const BatchJob& job, BatchMemory& batch, Workspace& workspace) const {
        place_sequences(pipeline_->fields, job, workspace.columns.data(), workspace.sequence_memory, batch);
        if (!workspace.place_apart) return;
        for (std::size_t field = 0; field < routes_.size(); ++field) {
            const Stages& stages = pipeline_->fields[field];
            if (!stages.sequence) continue;
            const Index entries = batch.sequences[field].entries(job.size);
            batch.outputs[field] = workspace.place_apart(field, entries * bytes_of(stages.output()));
            if (stages.sequence->has_mask())
                batch.outputs[stages.mask_field] = workspace.place_apart(stages.mask_field, entries);
        }
    }

    void write_sequences(std::size_t field, const BatchJob& job, const BatchMemory& batch, Workspace& workspace) const {
        const Stages& stages = pipeline_->fields[field];
        std::byte* mask = stages.sequence->has_mask() ? batch.outputs[stages.mask_field] : nullptr;
        routes_[field].sequence_writer->write(job, sequences_in(workspace.columns[field], job),
                                              batch.sequences[field].width, batch.outputs[field], mask,
                                              workspace.scratch);
    }

    /// Says where a field's stored rows are. The next call may overwrite the list that the result points to.
    StoredRows find_rows(std::size_t field, const BatchJob& job, Workspace& workspace) const {
        const Route& route = routes_[field];
        if (route.in_memory) return route.in_memory.locate(job.indices, workspace.row_indices, job.following);

        // The dataset has read the rows into the workspace, in the batch's order.
        const Index count = job.valid();
        for (Index row = 0; row < count; ++row) workspace.row_indices[row] = row;
        return {.base = workspace.columns[field].data,
                .stride = route.stored_bytes,
                .row_indices = workspace.row_indices,
                .count = count};
    }

    SharedPipeline pipeline_;
    std::vector<Route> routes_; ///< There is one a field.
    Isa isa_;
    bool reads_dataset_ = false; ///< Whether any field is not in memory.
    bool has_sequences_ = false;
};

} // namespace tensorloader::detail::cpu
