// The sequences of one pair of Megatron's files.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/mapped_file.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/dataset/dataset_body.hpp>
#include <tensorloader/io/file_hashes.hpp>
#include <tensorloader/io/mapped_tokens.hpp>
#include <tensorloader/io/megatron_index.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <string>
#include <utility>

namespace tensorloader::detail {

/// An index may have billions of entries, so each is checked when its sample is read.
class MegatronDataset final : public DatasetBody {
public:
    /// `index_name` is for the reasons of rejections.
    MegatronDataset(const OpenFile& data, const OpenFile& index, const MegatronIndex& layout, bool with_modes,
                    std::string index_name)
        : DatasetBody(layout.sequences(), schema_of(layout, with_modes), origin_of(data, index, layout)),
          tokens_(data, 0, layout.dtype(), std::endian::little), index_(index), layout_(layout),
          data_bytes_(data.size()), token_bytes_(size_of(layout.dtype())), index_name_(std::move(index_name)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        if (rows.wants(tokens_at))
            for (std::size_t k = 0; k < indices.size(); ++k) read_tokens(indices[k], rows, k);
        if (schema.size() > mode_at && rows.wants(mode_at))
            for (std::size_t k = 0; k < indices.size(); ++k)
                *rows.at(mode_at, k) = static_cast<std::byte>(index_.bytes()[layout_.mode_at(indices[k])]);
    }

    void advise(const PagingHint& hint) const override {
        if (!hint.wants(tokens_at)) return;
        const MegatronEntry first = entry_of(hint.first);
        const MegatronEntry last = entry_of(hint.first + hint.count - 1);
        if (is_sound(first) && is_sound(last))
            tokens_.advise(first.start / token_bytes_, end_of(last) / token_bytes_, hint.advice);
        index_.advise(layout_.length_at(hint.first), hint.count * MegatronIndex::length_bytes, hint.advice);
        index_.advise(layout_.start_at(hint.first), hint.count * MegatronIndex::start_bytes, hint.advice);
    }

    /// Throws if one of the first entries is unsound, or the last. That finds a file which is cut short or belongs to
    /// another index. Returns the furthest byte of the data at which one of these entries ends.
    Index check_some_entries(const OpenFile& index) const {
        constexpr Index most_checked = 65536;
        if (size == 0) return 0;
        const Index count = std::min(size, most_checked);
        const std::string lengths = index.read_part(layout_.length_at(0), count * MegatronIndex::length_bytes);
        const std::string starts = index.read_part(layout_.start_at(0), count * MegatronIndex::start_bytes);
        Index furthest = 0;
        for (Index sample = 0; sample < count; ++sample) {
            const MegatronEntry entry = MegatronIndex::entry_from(&lengths[sample * MegatronIndex::length_bytes],
                                                                  &starts[sample * MegatronIndex::start_bytes]);
            furthest = std::max(furthest, checked_end(sample, entry));
        }
        return std::max(furthest, checked_end(size - 1, layout_.read_last_entry(index)));
    }

private:
    /// The places of the fields in the schema.
    static constexpr std::size_t tokens_at = 0;
    static constexpr std::size_t mode_at = 1;

    static Schema schema_of(const MegatronIndex& layout, bool with_modes) {
        Schema fields{tokens_field(layout.dtype())};
        if (with_modes) fields.push_back({"mode", DType::i8, {}});
        return fields;
    }

    static Origin origin_of(const OpenFile& data, const OpenFile& index, const MegatronIndex& layout) {
        FileHashes files = hashes_of(data);
        files.add_beside(hashes_of(index));
        const auto bytes = static_cast<double>(data.size() + index.size());
        return {.files = files,
                .stored_row_bytes = bytes / static_cast<double>(std::max<Index>(layout.sequences(), 1))};
    }

    MegatronEntry entry_of(Index sample) const {
        const char* bytes = index_.bytes().data();
        return MegatronIndex::entry_from(bytes + layout_.length_at(sample), bytes + layout_.start_at(sample));
    }

    void read_tokens(Index sample, const RowSet& rows, std::size_t k) const {
        const MegatronEntry entry = entry_of(sample);
        if (is_sound(entry)) {
            rows.sequence(tokens_at, k) = tokens_.sequence(entry.start / token_bytes_, entry.length, *rows.context);
        } else {
            rows.sequence(tokens_at, k) = {};
            rows.context->rejected.add(rows.target(k).batch_row, join({index_name_, ": ", fault_of(sample, entry)}));
        }
    }

    bool lies_within_data(const MegatronEntry& entry) const {
        return entry.start >= 0 && entry.start <= data_bytes_ - entry.length * token_bytes_;
    }

    bool is_sound(const MegatronEntry& entry) const {
        return entry.length >= 0 && lies_within_data(entry) && entry.start % token_bytes_ == 0;
    }

    Index end_of(const MegatronEntry& entry) const { return entry.start + entry.length * token_bytes_; }

    Index checked_end(Index sample, const MegatronEntry& entry) const {
        if (!is_sound(entry)) fail({fault_of(sample, entry)});
        return end_of(entry);
    }

    /// Says what is wrong with an entry that is not sound.
    TENSORLOADER_COLD std::string fault_of(Index sample, const MegatronEntry& entry) const {
        constexpr const char* damaged = ". The index is damaged: copy or build it again.";
        if (entry.length < 0) return join({"sample ", sample, " has the negative length ", entry.length, damaged});
        if (lies_within_data(entry))
            return join({"sample ", sample, " starts at byte ", entry.start, ", in the middle of a token of ",
                         token_bytes_, " bytes", damaged});
        return join({"sample ", sample, " has ", entry.length * token_bytes_, " bytes from byte ", entry.start,
                     " on, which lie outside the ", data_bytes_,
                     " bytes of the .bin file. That file is cut short, or the index is damaged or belongs to another. ",
                     "Copy both again."});
    }

    MappedTokens tokens_;
    MappedFile index_;
    MegatronIndex layout_;
    Index data_bytes_;
    Index token_bytes_;
    std::string index_name_;
};

} // namespace tensorloader::detail
