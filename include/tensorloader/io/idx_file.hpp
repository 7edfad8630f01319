// Turns one IDX file into a dataset.
#pragma once

#include <tensorloader/dataset/array.hpp>
#include <tensorloader/io/byte_order.hpp>
#include <tensorloader/io/gzip_reader.hpp>
#include <tensorloader/io/idx_header.hpp>
#include <tensorloader/io/inflated.hpp>
#include <tensorloader/io/mapped_records.hpp>

namespace tensorloader::detail {

inline AnyDataset inflate_idx(const char* path, Index file_bytes, const std::string& name) {
    GzipReader reader(path);
    char start[4 + 4 * Shape::max_rank] = {};
    Index known = reader.read(start, 4);
    const bool plausible = start[0] == 0 && start[3] >= 0 && start[3] <= Shape::max_rank;
    known += reader.read(start + known, (plausible ? IdxHeader::length(start[3]) : Index{sizeof start}) - known);
    const IdxHeader header = parse_idx_header({start, static_cast<std::size_t>(known)});
    // Deflate packs at most 1,032 bytes into one.
    if (header.bytes / 1032 > file_bytes)
        fail({"the header promises ", header.shape[0], " samples in ", header.bytes, " bytes, more than ", file_bytes,
              " gzipped bytes can hold. Download it again."});
    if (header.bytes > max_inflated_bytes)
        fail({"it inflates to ", header.bytes,
              " bytes, over the limit of 16 GiB. Run gunzip on it: plain files are mapped."});

    // One more byte reaches the checksum.
    const std::shared_ptr<const Inflated> data(new Inflated(reader, header.bytes + 1));
    const Index filled = data->size();
    // Damage often lengthens the data. The checksum at the end then tells the true cause.
    for (Index extra = 0;
         filled > header.bytes && extra < 256 && reader.read(data->data(), std::min<Index>(filled, 65536)) > 0;)
        ++extra;
    header.require_length(filled);
    if (reader.cut_short()) fail({"it ends before its gzip checksum. Download it again."});
    if (needs_swap(std::endian::big, header.dtype)) swap_bytes(data->data(), header.bytes, size_of(header.dtype));
    return make_dataset<ArrayDataset>(data->data(), header.shape[0], header.field(name), data);
}

inline AnyDataset read_idx(const char* path, const std::string& name) {
    try {
        const std::shared_ptr<const MappedFile> file(new MappedFile(path));
        const std::string_view bytes = file->bytes();
        if (is_gzip(bytes)) return inflate_idx(path, std::ssize(bytes), name);
        const IdxHeader header = parse_idx_header(bytes.substr(0, 256));
        const Index start = IdxHeader::length(header.shape.rank());
        header.require_length(std::ssize(bytes) - start);
        const Schema schema(1, header.field(name));
        return stored_in(std::endian::big,
                         make_dataset<MappedRecords>(file, start, header.shape[0], schema, record_offsets(schema)));
    } catch (const Error& error) {
        fail({path, ": ", error.what()});
    }
}

} // namespace tensorloader::detail
