// Gzipped shards as chunks.
#pragma once

#include <tensorloader/io/chunks/chunked_dataset.hpp>
#include <tensorloader/io/gzip_reader.hpp>
#include <tensorloader/io/webdataset/shards.hpp>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace tensorloader::detail::webdataset {

/// A shard can only be inflated whole, so this has one field, in which a sample's members lie end to end.
class InflatedShards final : public ChunkedDataset {
public:
    InflatedShards(std::shared_ptr<const Shards> shards, const ChunkCache& cache)
        : ChunkedDataset(shards->starts, {{"members", DType::u8, {variable}}}, {{0, 0, sizeof(Sequence)}}, cache, {}),
          shards_(std::move(shards)) {}

    PartCost bytes_to_decode(Index chunk, Index /*part*/) const override {
        constexpr Index zlib_bytes = 512 << 10;
        return {.kept = shards_->bytes[chunk] + rows_in(chunk) * Index{sizeof(Sequence)}, .working = zlib_bytes};
    }

private:
    /// Bytes of the archive, and where they go.
    struct Copy {
        Index offset;
        Index size;
        std::byte* to;
    };

    DecodedRows decode(Index chunk, Index /*part*/, DecodingMemory& memory) const override {
        const KnownFile& file = shards_->indices[chunk]->file;
        try {
            file.require_same(OpenFile(file.path.c_str()));
            DecodedRows rows(file.path, 0, rows_in(chunk), std::move(memory.for_rows));
            inflate(file.path, lay_out(chunk, rows));
            return rows;
        } catch (...) {
            fail_in_file(file.path);
        }
    }

    /// Gives each row its memory, and returns what is to be copied there, in the archive's order.
    std::vector<Copy> lay_out(Index shard, DecodedRows& rows) const {
        auto* sequences = reinterpret_cast<Sequence*>(rows.allocate(rows.count() * Index{sizeof(Sequence)}));
        rows.data = reinterpret_cast<const std::byte*>(sequences);
        std::byte* next = rows.allocate(shards_->bytes[shard]);
        std::vector<Copy> copies;
        for (Index sample = 0; sample < rows.count(); ++sample) {
            sequences[sample] = {.data = next, .length = shards_->bytes_of_sample(shard, sample)};
            for (std::size_t field = 0; field < shards_->schema.size(); ++field) {
                const Member& member = shards_->member(shard, field, sample);
                if (member.size > 0) copies.push_back({member.value, member.size, next});
                next += member.size;
            }
        }
        std::sort(copies.begin(), copies.end(), [](const Copy& a, const Copy& b) { return a.offset < b.offset; });
        return copies;
    }

    static void inflate(const std::string& path, const std::vector<Copy>& copies) {
        constexpr Index skipped_at_once = 64 << 10;
        GzipReader reader(path.c_str());
        std::vector<std::byte> skipped(skipped_at_once);
        Index position = 0;
        const auto read = [&](std::byte* to, Index count) {
            if (reader.read(to, count) < count) fail({"it is cut short. Download it again."});
            position += count;
        };
        for (std::size_t i = 0; i < copies.size(); ++i) {
            const Copy& copy = copies[i];
            // Links to one member have its offset.
            if (i > 0 && copies[i - 1].offset == copy.offset) {
                std::copy_n(copies[i - 1].to, copy.size, copy.to);
                continue;
            }
            while (position < copy.offset) read(skipped.data(), std::min(copy.offset - position, skipped_at_once));
            read(copy.to, copy.size);
        }
        // The checksum comes last.
        while (reader.read(skipped.data(), skipped_at_once) > 0) {
        }
    }

    std::shared_ptr<const Shards> shards_;
};

} // namespace tensorloader::detail::webdataset
