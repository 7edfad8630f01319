// Defines the entry point of pack_sequences.hpp.
#pragma once

#include <tensorloader/dataset/chunk_starts.hpp>
#include <tensorloader/dataset/sequence.hpp>
#include <tensorloader/loader/length_pass.hpp>
#include <tensorloader/prepare/pack_sequences.hpp>
#include <tensorloader/prepare/packing/best_fit.hpp>
#include <tensorloader/prepare/packing/cut.hpp>

#include <algorithm>
#include <cstring>
#include <memory>

namespace tensorloader::detail {

class PackedSequences final : public DatasetBody {
public:
    PackedSequences(Body source, std::size_t field, Schema fields, const PackOptions& options,
                    std::unique_ptr<const Packing> packing)
        : DatasetBody(packing->rows(), std::move(fields), origin_of(*source, options)), source_(std::move(source)),
          field_(field), length_(schema[0].shape[0]), entry_bytes_(entry_bytes(schema[0])),
          packing_(std::move(packing)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        const Borrowed<SequencePiece> room(rows.context->scratch, packing_->most_pieces());
        for (std::size_t k = 0; k < indices.size(); ++k) {
            const std::span<const SequencePiece> pieces =
                room.values.first(packing_->pieces_of(indices[k], room.values));
            if (rows.wants(values_field)) read_values(pieces, rows, k);
            if (rows.wants(positions_field)) write_positions(pieces, row_of(rows, positions_field, k));
            if (rows.wants(segments_field)) write_segments(pieces, row_of(rows, segments_field, k));
        }
    }

    /// A row's pieces may lie anywhere in the source, so no pages are read ahead.
    void advise(const PagingHint& hint) const override {
        if (hint.advice != Advice::locate || !hint.wants(values_field)) return;
        std::vector<char> wanted(source_->schema.size());
        wanted[field_] = 1;
        std::vector<SequencePiece> pieces(packing_->most_pieces());
        for (Index row = hint.first; row < hint.first + hint.count; ++row)
            for (const SequencePiece& piece : std::span(pieces).first(packing_->pieces_of(row, pieces)))
                source_->advise(hint.about(piece.sample, 1).about_fields(wanted.data()));
    }

    std::vector<Index> chunk_starts() const override {
        std::vector<SequencePiece> pieces(packing_->most_pieces());
        return listed_chunk_starts(*source_, size, [&](Index row) {
            packing_->pieces_of(row, pieces);
            return pieces[0].sample;
        });
    }

private:
    static constexpr std::size_t values_field = 0;
    static constexpr std::size_t positions_field = 1;
    static constexpr std::size_t segments_field = 2;

    /// Other options give the same tokens in another order, which a saved state must notice.
    static Origin origin_of(const DatasetBody& source, const PackOptions& options) {
        const bool keeps_order = options.fit == Fit::cut && !options.seed;
        const Key order = derive(derive(static_cast<Key>(options.fit), keeps_order ? 1 : 0), options.seed.value_or(0));
        Origin from{.files = source.origin.files, .random_layers = source.origin.random_layers};
        from.decode_ahead = source.origin.decode_ahead;
        from.files.rearrange(derive(order, options.length));
        return from;
    }

    std::span<std::int32_t> row_of(const RowSet& rows, std::size_t field, std::size_t k) const {
        return {reinterpret_cast<std::int32_t*>(rows.at(field, k)), static_cast<std::size_t>(length_)};
    }

    static void write_positions(std::span<const SequencePiece> pieces, std::span<std::int32_t> row) {
        for (const SequencePiece& piece : pieces) {
            for (std::int32_t position = 0; position < piece.length; ++position) row[position] = position;
            row = row.subspan(piece.length);
        }
        std::fill(row.begin(), row.end(), 0);
    }

    static void write_segments(std::span<const SequencePiece> pieces, std::span<std::int32_t> row) {
        std::int32_t segment = 0;
        for (const SequencePiece& piece : pieces) {
            ++segment;
            std::fill_n(row.begin(), piece.length, segment);
            row = row.subspan(piece.length);
        }
        std::fill(row.begin(), row.end(), 0);
    }

    /// Asks the source where the pieces' samples lie, and copies the pieces to row `k`.
    void read_values(std::span<const SequencePiece> pieces, const RowSet& rows, std::size_t k) const {
        ScratchStack& scratch = rows.context->scratch;
        const Borrowed<Index> samples(scratch, packing_->most_pieces());
        const Borrowed<RowTarget> targets(scratch, packing_->most_pieces());
        const Borrowed<Sequence> sequences(scratch, packing_->most_pieces());
        const Borrowed<Column> columns(scratch, source_->schema.size());
        std::fill(columns.values.begin(), columns.values.end(), Column{});
        columns.values[field_] = {reinterpret_cast<std::byte*>(sequences.values.data()), sizeof(Sequence)};
        const RowTarget row = rows.target(k);
        for (Index i = 0; i < std::ssize(pieces); ++i) {
            samples.values[i] = pieces[i].sample;
            targets.values[i] = {.place = i, .batch_row = row.batch_row, .draw = inner_draw(row, i)};
        }
        const RowSet inner = rows.with_columns(source_->schema, columns.values.data());
        source_->read(samples.values.first(pieces.size()), inner.with_targets(targets.values.first(pieces.size())));
        if (rows.is_rejected(k)) return;

        std::byte* to = rows.at(values_field, k);
        Index written = 0;
        for (std::size_t i = 0; i < pieces.size(); ++i) {
            const SequencePiece& piece = pieces[i];
            check_length(piece, sequences.values[i].length);
            std::memcpy(to + written, sequences.values[i].data + piece.first * entry_bytes_,
                        piece.length * entry_bytes_);
            written += piece.length * entry_bytes_;
        }
        std::memset(to + written, 0, length_ * entry_bytes_ - written);
    }

    void check_length(const SequencePiece& piece, Index length) const {
        const Index end = piece.first + piece.length;
        if (piece.ends_sample ? length == end : length >= end) return;
        fail({"pack_sequences: sample ", piece.sample, " has ", length, " entries of \"", schema[0].name,
              "\" now, which is not what it had when it was packed. A sample's length must not depend on the epoch or ",
              "on random numbers."});
    }

    Body source_;
    std::size_t field_; ///< Of the source.
    Index length_;
    Index entry_bytes_;
    std::unique_ptr<const Packing> packing_;
};

TENSORLOADER_ENTRY AnyDataset make_packed_sequences(const Body& source, const std::string& name,
                                                    const PackOptions& options) try {
    const std::size_t field = variable_field_named(*source, name, "pack_sequences");
    if (options.length < 1 || options.length > max_entries)
        fail({"pack_sequences: the length is ", options.length, ". Give the entries of a row, from 1 to 2^31 - 1."});
    Field values = source->schema[field];
    values.shape = with_first_axis(options.length, without_first_axis(values.shape));
    const Schema schema{
        values, {"positions", DType::i32, {options.length}}, {"segments", DType::i32, {options.length}}};
    check_schema(schema);

    std::vector<Index> lengths = read_lengths(source, field, BadSamples::fail, {});
    const Key key = epoch_key(Purpose::packing, options.seed.value_or(0), 0);
    std::unique_ptr<const Packing> packing;
    if (options.fit == Fit::cut)
        packing =
            std::make_unique<CutPacking>(lengths, options.length, options.seed ? std::optional(key) : std::nullopt);
    else
        packing = std::make_unique<BestFitPacking>(std::move(lengths), options.length, key);
    return make_dataset<PackedSequences>(source, field, schema, options, std::move(packing));
} catch (...) {
    rethrow_as_error("pack_sequences");
}

} // namespace tensorloader::detail
