// An HDF5 array that cannot be mapped, as a dataset.
#pragma once

#include <tensorloader/io/byte_order.hpp>
#include <tensorloader/io/chunks/chunked_dataset.hpp>
#include <tensorloader/io/hdf5/band_reader.hpp>
#include <tensorloader/io/known_file.hpp>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace tensorloader::detail::hdf5 {

class ChunkedArray final : public ChunkedDataset {
public:
    ChunkedArray(const KnownFile& file, const Array& array, const ChunkCache& cache)
        : ChunkedDataset(starts_of(array), {array.field}, {{0, 0, bytes_of(array.field)}}, cache,
                         {.files = file.hashes}),
          file_(file), array_(array) {}

    PartCost bytes_to_decode(Index chunk, Index /*part*/) const override {
        return {.kept = rows_in(chunk) * bytes_of(array_.field),
                .working = 2 * static_cast<Index>(BandReader::chunk_bytes(array_))};
    }

private:
    /// An array that is neither chunked nor in one piece is cut into bands of a few megabytes.
    static std::vector<Index> starts_of(const Array& array) {
        constexpr Index band_bytes = 4 << 20;
        constexpr Index most_bands = Index{1} << 27;
        const Index row_bytes = bytes_of(array.field);
        const Index band = array.chunk_extents.empty() ? divide_up(band_bytes, std::max<Index>(row_bytes, 1))
                                                       : static_cast<Index>(array.chunk_extents[0]);
        check_chunk_bytes(static_cast<double>(std::min(band, array.samples())) * static_cast<double>(row_bytes));
        check_chunk_bytes(BandReader::chunk_bytes(array));
        if (array.samples() / band > most_bands)
            fail({"the array \"", array.path,
                  "\" has over 2^27 chunks along its first axis. Write it with larger ones."});
        std::vector<Index> starts;
        for (Index start = 0; start < array.samples(); start += band) starts.push_back(start);
        starts.push_back(array.samples());
        return starts;
    }

    DecodedRows decode(Index chunk, Index /*part*/, DecodingMemory& memory) const override {
        try {
            file_.require_same(OpenFile(file_.path.c_str()));
            DecodedRows rows(file_.path, start_of(chunk), rows_in(chunk), std::move(memory.for_rows));
            const Index bytes = rows.count() * bytes_of(array_.field);
            std::byte* values = rows.allocate(bytes);
            rows.data = values;
            const auto open = [&] {
                const Calls calls;
                return std::make_unique<BandReader>(file_.path, array_);
            };
            idle_.with_file<BandReader>(
                0, open, [&](BandReader& reader) { reader.read(start_of(chunk), rows.count(), values); });
            const DType type = array_.field.dtype;
            if (needs_swap(array_.byte_order, type)) swap_bytes(values, bytes, size_of(type));
            return rows;
        } catch (...) {
            fail_in_file(file_.path);
        }
    }

    KnownFile file_;
    Array array_;
    IdleFiles idle_;
};

} // namespace tensorloader::detail::hdf5
