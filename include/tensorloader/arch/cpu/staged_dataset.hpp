// A dataset whose samples are those of another after some stages. It is behind `transformed`, and runs a loader's own
// stages where those must run while the rows are read.
#pragma once

#include <tensorloader/arch/cpu/stage_kernels.hpp>
#include <tensorloader/arch/cpu/staged_sequences.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/tile.hpp>
#include <tensorloader/transform/stages.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::detail::cpu {

/// Which random numbers the stages of a StagedDataset get.
enum class Draws { of_its_own, of_the_loader };

class StagedDataset final : public DatasetBody {
public:
    StagedDataset(Body source, const std::vector<Stages>& fields, Isa isa, Draws draws)
        : DatasetBody(source->size, output_schema(fields), origin_of(*source, fields)), source_(std::move(source)),
          routes_(fields.size()), draws_(draws), is_random_(any_draws(fields)) {
        for (std::size_t field = 0; field < fields.size(); ++field) {
            const Stages& stages = fields[field];
            if (stages.sequence) {
                routes_[field].sequences = std::make_unique<StagedSequences>(stages, field, isa);
                continue;
            }
            routes_[field] = {.kernels = StageKernels(stages, isa),
                              .in_memory = source_->in_memory(field),
                              .is_copy = stages.is_copy(),
                              .decoder = stages.decodes() ? stages.plans[0].operation : nullptr,
                              .size_check = stages.size_check};
            if (stages.decodes()) decodes_ = true;
        }
    }

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        const auto must_be_read = [&](std::size_t field) {
            const Route& route = routes_[field];
            return route.sequences ? route.sequences->is_wanted(rows) : rows.wants(field) && !route.in_memory;
        };
        // A file is decoded as soon as it has been read, and its memory then serves the next.
        const Tile tile(rows, source_->schema, must_be_read, decodes_ ? 1 : Tile::most_rows);
        SequenceArena& arena = rows.context->scratch.sequences;
        std::string files;
        const bool frees_files = decodes_ && !wants_sequences(rows);
        for (std::size_t first = 0; first < indices.size(); first += tile.capacity()) {
            const SequenceArena::Mark mark = frees_files ? arena.mark() : SequenceArena::Mark{};
            RowSet stored = tile.rows_from(first);
            if (is_random_ && draws_ == Draws::of_its_own) ++stored.random_layers;
            files.clear();
            if (stored.wanted_count() > 0) read_source(indices.subspan(first, stored.size), stored, files);
            try {
                make_rows(indices.subspan(first, stored.size), stored, rows, first);
            } catch (const BadSample& bad) {
                rows.context->rejected.add(rows.target(first).batch_row, files + bad.what());
            }
            if (frees_files) arena.rewind(mark);
        }
    }

    FieldInMemory in_memory(std::size_t field) const override {
        const bool is_mask = field >= routes_.size();
        return !is_mask && routes_[field].is_copy ? routes_[field].in_memory : FieldInMemory();
    }

    void advise(const PagingHint& hint) const override { source_->advise(hint); }
    std::vector<Index> chunk_starts() const override { return source_->chunk_starts(); }

private:
    struct Route {
        StageKernels kernels{};
        FieldInMemory in_memory{}; ///< The stored field.
        bool is_copy = false;
        std::shared_ptr<const Operation> decoder{};
        std::optional<SizeCheck> size_check{};
        std::unique_ptr<StagedSequences> sequences{}; ///< A variable field has this, and none of the above.
    };

    static bool any_draws(const std::vector<Stages>& fields) {
        for (const Stages& stages : fields)
            if (stages.draws) return true;
        return false;
    }

    static Origin origin_of(const DatasetBody& source, const std::vector<Stages>& fields) {
        Origin from = source.derived_origin();
        if (any_draws(fields)) ++from.random_layers;
        if (!from.meanings.empty()) from.meanings.resize(output_schema(fields).size()); // Masks have none.
        return from;
    }

    static bool wants_sequences(const RowSet& rows) {
        for (std::size_t field = 0; field < rows.fields.size(); ++field)
            if (rows.wants(field) && rows.fields[field].shape.is_variable()) return true;
        return false;
    }

    /// If a stage decodes, `files` gets the paths of the files that are read.
    void read_source(std::span<const Index> indices, const RowSet& stored, std::string& files) const {
        if (!decodes_) {
            source_->read(indices, stored);
            return;
        }
        std::string* const outer = std::exchange(stored.context->files_read, &files);
        try {
            source_->read(indices, stored);
        } catch (...) {
            stored.context->files_read = outer;
            throw;
        }
        stored.context->files_read = outer;
    }

    /// Makes `rows` from its row `first` on, out of all of `stored`.
    void make_rows(std::span<const Index> indices, const RowSet& stored, const RowSet& rows, std::size_t first) const {
        if (decodes_ && !stored.is_rejected(0)) compare_sizes(stored);
        std::size_t k = 0;
        while (k < stored.size) {
            const std::size_t count = run_length(rows, first + k, first + stored.size);
            if (count > 0) run_kernels(indices.subspan(k, count), stored, k, rows, first + k);
            k += std::max<std::size_t>(count, 1);
        }
    }

    /// Rejects the one sample of `stored` if a mask has another size than the image that it follows. A field that is
    /// not wanted has not been read, and is not compared.
    void compare_sizes(const RowSet& stored) const {
        const auto size_of_field = [&](std::size_t field, const std::optional<ImageSize>& known) {
            if (known || !stored.wants(field)) return known;
            return std::optional(routes_[field].decoder->decoded_size(stored.at(field, 0)));
        };
        for (std::size_t field = 0; field < routes_.size(); ++field) {
            const std::optional<SizeCheck>& check = routes_[field].size_check;
            if (!check) continue;
            const std::optional<ImageSize> wanted = size_of_field(check->leader, check->leader_size);
            const std::optional<ImageSize> own = size_of_field(field, check->own_size);
            if (wanted && own && *wanted != *own)
                reject_sample({"on(\"", schema[field].name,
                               "\", ...): ", describe_other_size(schema[check->leader].name, *wanted, *own)});
        }
    }

    /// Sets this dataset's draws apart from those of the others that a sample goes through. It counts those around it
    /// and those inside it, because `pack` hides the first kind, and a user's dataset the second.
    Index layer(const RowSet& rows) const { return rows.random_layers + (source_->origin.random_layers << 32); }

    /// A kernel writes adjacent rows, with consecutive draws. This counts the rows from `first` on that are like that
    /// and not rejected, which is usually all of them.
    static std::size_t run_length(const RowSet& rows, std::size_t first, std::size_t end) {
        const RowTarget start = rows.target(first);
        for (std::size_t k = first; k < end; ++k) {
            const RowTarget next = rows.target(k);
            const auto distance = static_cast<Index>(k - first);
            const bool follows = next.place == start.place + distance && next.draw == start.draw + distance &&
                                 next.batch_row == start.batch_row + distance;
            if (!follows || rows.is_rejected(k)) return k - first;
        }
        return end - first;
    }

    /// Makes one run of `rows` from its row `to` on, out of `stored` from its row `from` on.
    void run_kernels(std::span<const Index> indices, const RowSet& stored, std::size_t from, const RowSet& rows,
                     std::size_t to) const {
        const ReadContext& context = *rows.context;
        const RowTarget start = rows.target(to);
        const BatchJob job{
            .epoch = context.epoch, .first_position = context.first_position + start.batch_row, .indices = indices};
        const Key key = draws_ == Draws::of_the_loader
                            ? epoch_key(Purpose::transform, context.seed, context.epoch)
                            : derive(epoch_key(Purpose::inner_transform, context.seed, context.epoch), layer(rows));
        const Borrowed<Index> room(context.scratch, indices.size());
        for (std::size_t field = 0; field < routes_.size(); ++field) {
            const Route& route = routes_[field];
            if (route.sequences && route.sequences->is_wanted(rows))
                for (Index row = 0; row < job.valid(); ++row)
                    route.sequences->make(job, row, stored.sequence(field, from + row), rows, to + row);
            if (route.sequences || !rows.wants(field)) continue;
            StoredRows input{};
            if (route.in_memory) {
                input = route.in_memory.locate(indices, room.values.data());
            } else {
                count_from(0, room.values);
                input = {stored.at(field, from), stored.columns[field].row_bytes, room.values.data(), job.valid()};
            }
            route.kernels.run(job, {input, rows.at(field, to), key, start.draw}, context.scratch);
        }
    }

    Body source_;
    std::vector<Route> routes_; ///< There is one a field.
    Draws draws_;
    bool is_random_; ///< Whether any step is.
    bool decodes_ = false;
};

/// It is a MakeStagedDataset.
inline Body make_early_stages(const Body& source, const std::vector<Stages>& fields, Isa isa) {
    return std::make_shared<const StagedDataset>(source, fields, isa, Draws::of_the_loader);
}

} // namespace tensorloader::detail::cpu
