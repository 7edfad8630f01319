// Defines the entry point of transformed.hpp.
#pragma once

#include <tensorloader/arch/cpu/stage_kernels.hpp>
#include <tensorloader/dataset/tile.hpp>
#include <tensorloader/prepare/transformed.hpp>
#include <tensorloader/prepare/transformed_sequences.hpp>
#include <tensorloader/transform/fold.hpp>

namespace tensorloader::detail {

class TransformedDataset final : public DatasetBody {
public:
    TransformedDataset(Body source, const std::vector<Stages>& fields)
        : DatasetBody(source->size, output_schema(fields), origin_of(*source, fields)), source_(std::move(source)),
          routes_(fields.size()), draws_(any_draws(fields)) {
        for (std::size_t field = 0; field < fields.size(); ++field) {
            if (fields[field].sequence) {
                routes_[field].sequences = std::make_unique<TransformedSequences>(fields[field], field);
                continue;
            }
            routes_[field] = {.kernels = cpu::StageKernels(fields[field], best_isa()),
                              .in_memory = source_->in_memory(field),
                              .is_copy = fields[field].is_copy()};
        }
    }

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        const auto must_be_read = [&](std::size_t field) {
            const Route& route = routes_[field];
            return route.sequences ? route.sequences->is_wanted(rows) : rows.wants(field) && !route.in_memory;
        };
        const Tile tile(rows, source_->schema, must_be_read);
        for (std::size_t first = 0; first < indices.size(); first += tile.capacity()) {
            RowSet stored = tile.rows_from(first);
            if (draws_) ++stored.random_layers;
            if (stored.wanted_count() > 0) source_->read(indices.subspan(first, stored.size), stored);
            std::size_t k = 0;
            while (k < stored.size) {
                const std::size_t count = run_length(rows, first + k, first + stored.size);
                if (count > 0) run_kernels(indices.subspan(first + k, count), stored, k, rows, first + k);
                k += std::max<std::size_t>(count, 1);
            }
        }
    }

    FieldInMemory in_memory(std::size_t field) const override {
        const bool is_mask = field >= routes_.size();
        return !is_mask && routes_[field].is_copy ? routes_[field].in_memory : FieldInMemory();
    }

    void advise(const PagingHint& hint) const override { source_->advise(hint); }

private:
    struct Route {
        cpu::StageKernels kernels{};
        FieldInMemory in_memory{}; ///< The stored field.
        bool is_copy = false;
        std::unique_ptr<TransformedSequences> sequences{}; ///< A variable field has this, and none of the above.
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
        const Key key = derive(epoch_key(Purpose::inner_transform, context.seed, context.epoch), layer(rows));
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
    bool draws_;                ///< Whether any step is random.
};

TENSORLOADER_ENTRY AnyDataset make_transformed(const Body& source, const std::vector<Transform>& transforms) try {
    return make_dataset<TransformedDataset>(source, fold(source->schema, transforms));
} catch (...) {
    rethrow_as_error("transformed");
}

} // namespace tensorloader::detail
