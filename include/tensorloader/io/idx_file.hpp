// Turns one IDX file into a dataset. Nearly every first program compiles this header, so it does without
// std::make_shared, which is slow to instantiate.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/shape.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/dataset/array.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/records.hpp>
#include <tensorloader/io/byte_order.hpp>
#include <tensorloader/io/file_hashes.hpp>
#include <tensorloader/io/gzip_reader.hpp>
#include <tensorloader/io/idx_header.hpp>
#include <tensorloader/io/inflated.hpp>
#include <tensorloader/io/mapped_records.hpp>
#include <tensorloader/io/signatures.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

namespace tensorloader::detail {

/// Leaves `reader` at the first byte of the data.
inline IdxHeader inflate_idx_header(GzipReader& reader) {
    char start[IdxHeader::length(Shape::max_rank)] = {};
    Index known = reader.read(start, IdxHeader::magic_bytes);
    const char rank = start[IdxHeader::rank_at];
    // Of a file in another format, more is read, so that the error can name that format.
    const bool plausible = start[0] == 0 && rank >= 0 && rank <= Shape::max_rank;
    const Index wanted = plausible ? IdxHeader::length(rank) : Index{sizeof start};
    known += reader.read(start + known, wanted - known);
    return parse_idx_header({start, static_cast<std::size_t>(known)});
}

/// Damage often lengthens gzipped data. This reads on for a while, overwriting `scratch`, so that the checksum at the
/// end can report the true cause.
inline void read_toward_checksum(GzipReader& reader, const Inflated& scratch) {
    constexpr int max_reads = 256;
    constexpr Index max_read_bytes = 65536;
    for (int i = 0; i < max_reads; ++i)
        if (reader.read(scratch.data(), std::min(scratch.size(), max_read_bytes)) == 0) return;
}

/// Reads a gzipped file into memory.
TENSORLOADER_COLD inline AnyDataset inflate_idx(const char* path, const OpenFile& file, const std::string& name) {
    const Index file_bytes = file.size();
    GzipReader reader(path);
    const IdxHeader header = inflate_idx_header(reader);
    if (header.bytes / max_deflate_ratio > file_bytes)
        fail({"the header promises ", header.shape[0], " samples in ", header.bytes, " bytes, more than ", file_bytes,
              " gzipped bytes can hold. Download it again."});
    if (header.bytes > max_inflated_bytes)
        fail({"it inflates to ", header.bytes,
              " bytes, over the limit of 16 GiB. Run gunzip on it: plain files are mapped."});

    // Asking for one more byte makes zlib go on to the checksum.
    const std::shared_ptr<const Inflated> data(new Inflated(reader, header.bytes + 1));
    if (data->size() > header.bytes) read_toward_checksum(reader, *data);
    header.require_length(data->size());
    if (reader.cut_short()) fail({"it ends before its gzip checksum. Download it again."});
    if (needs_swap(std::endian::big, header.dtype)) swap_bytes(data->data(), header.bytes, size_of(header.dtype));
    return make_dataset<ArrayDataset>(data->data(), header.shape[0], header.field(name), data,
                                      Origin{.files = hashes_of(file)});
}

/// Inflates a gzipped file, and maps a plain one. Its errors name the file.
TENSORLOADER_COLD inline AnyDataset read_idx(const char* path, const std::string& name) {
    try {
        const OpenFile file(path);
        const std::string probe = file.read_part(0, format_probe_bytes);
        if (is_gzip(probe)) return inflate_idx(path, file, name);
        const IdxHeader header = parse_idx_header(probe);
        const Index start = IdxHeader::length(header.shape.rank());
        header.require_length(file.size() - start);
        const Schema schema(1, header.field(name));
        return stored_in(std::endian::big,
                         make_dataset<MappedRecords>(file, start, header.shape[0], schema, record_offsets(schema)));
    } catch (const Error& error) {
        fail({path, ": ", error.what()});
    } catch (...) {
        rethrow_as_error(path);
    }
}

} // namespace tensorloader::detail
