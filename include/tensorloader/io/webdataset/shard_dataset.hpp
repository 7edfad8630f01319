// The samples of shards that are all plain, or all gzipped.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/io/webdataset/inflated_shards.hpp>

#include <memory>
#include <optional>
#include <utility>

namespace tensorloader::detail::webdataset {

class ShardDataset final : public DatasetBody {
public:
    /// `inflated` is null if the shards are plain.
    ShardDataset(std::shared_ptr<const Shards> shards, Body inflated)
        : DatasetBody(shards->starts.back(), shards->schema, origin_of(*shards, inflated)), shards_(std::move(shards)),
          inflated_(std::move(inflated)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        ScratchStack& scratch = rows.context->scratch;
        const Borrowed<Sequence> joined(scratch, indices.size());
        if (inflated_ && wants_bytes([&](std::size_t field) { return rows.wants(field); }))
            read_inflated(indices, rows, joined.values);
        for (std::size_t k = 0; k < indices.size(); ++k) {
            const Index shard = last_start_up_to(shards_->starts, indices[k]);
            try {
                read_sample(shard, indices[k] - shards_->starts[shard], inflated_ ? &joined.values[k] : nullptr, rows,
                            k);
            } catch (...) {
                fail_at(shard, rows, k, indices[k]);
            }
        }
    }

    void advise(const PagingHint& hint) const override {
        if (inflated_ && wants_bytes([&](std::size_t field) { return hint.wants(field); }))
            inflated_->advise(hint.about_fields(nullptr));
    }

    std::vector<Index> chunk_starts() const override { return inflated_ ? shards_->starts : std::vector<Index>(); }

private:
    static Origin origin_of(const Shards& shards, const Body& inflated) {
        Origin from{.decode_ahead = inflated ? inflated->origin.decode_ahead : nullptr};
        for (const std::unique_ptr<const ShardIndex>& index : shards.indices) from.files.append(index->file.hashes);
        for (const Index bytes : shards.bytes) from.stored_row_bytes += static_cast<double>(bytes);
        from.stored_row_bytes /= static_cast<double>(shards.starts.back());
        return from;
    }

    /// The classes are in the index, so reading only those touches no file.
    template <std::predicate<std::size_t> Wants> bool wants_bytes(Wants wants) const {
        for (std::size_t field = 0; field < schema.size(); ++field)
            if (wants(field) && schema[field].shape.is_variable()) return true;
        return false;
    }

    void read_inflated(std::span<const Index> indices, const RowSet& rows, std::span<Sequence> joined) const {
        const Borrowed<RowTarget> targets(rows.context->scratch, indices.size());
        for (std::size_t k = 0; k < indices.size(); ++k) {
            targets.values[k] = rows.target(k);
            targets.values[k].place = static_cast<Index>(k);
        }
        const detail::Column column{reinterpret_cast<std::byte*>(joined.data()), sizeof(Sequence)};
        inflated_->read(indices, rows.with_columns(inflated_->schema, &column).with_targets(targets.values));
    }

    /// `joined` has the sample's members end to end, or is null if they are to be read from the file.
    void read_sample(Index shard, Index sample, const Sequence* joined, const RowSet& rows, std::size_t k) const {
        const ShardIndex& index = *shards_->indices[shard];
        if (rows.context->files_read != nullptr)
            rows.context->files_read->append(index.file.path)
                .append(", sample ")
                .append(index.key_of(sample))
                .append(": ");
        std::optional<OpenFile> file;
        Index bytes_before = 0;
        for (std::size_t field = 0; field < schema.size(); ++field) {
            const Member& member = shards_->member(shard, field, sample);
            const Index start = bytes_before;
            bytes_before += member.size;
            if (!rows.wants(field)) continue;
            if (member.state != Member::State::present) reject(index, sample, field, member, rows, k);
            if (!schema[field].shape.is_variable()) {
                store(rows.at(field, k), 0, member.value);
            } else if (joined != nullptr) {
                rows.sequence(field, k) = {.data = joined->data + start, .length = member.size, .is_writable = true};
            } else {
                if (!file) index.file.require_same(file.emplace(index.file.path.c_str()));
                std::byte* bytes = rows.context->allocate_sequence(member.size);
                file->read_exactly(bytes, member.value, member.size);
                rows.sequence(field, k) = {.data = bytes, .length = member.size, .is_writable = true};
            }
        }
    }

    TENSORLOADER_COLD void reject(const ShardIndex& index, Index sample, std::size_t field, const Member& member,
                                  const RowSet& rows, std::size_t k) const {
        const char* fault = member.state == Member::State::absent ? " is missing." : " does not hold a whole number.";
        const std::string reason =
            join({index.file.path, ": the member ", index.key_of(sample), ".", schema[field].name, fault});
        rows.context->rejected.add(rows.target(k).batch_row, printable(reason));
    }

    [[noreturn]] TENSORLOADER_COLD void fail_at(Index shard, const RowSet& rows, std::size_t k, Index index) const {
        try {
            fail_in_file(shards_->indices[shard]->file.path);
        } catch (...) {
            rows.note_failure(k, index);
            throw;
        }
    }

    std::shared_ptr<const Shards> shards_;
    Body inflated_;
};

} // namespace tensorloader::detail::webdataset
