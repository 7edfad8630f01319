// Turns one IDX file into a dataset.
#pragma once

#include <tensorloader/dataset/array.hpp>
#include <tensorloader/io/gzip_reader.hpp>
#include <tensorloader/io/idx_header.hpp>
#include <tensorloader/io/mapped_file.hpp>

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace tensorloader::detail {

inline constexpr Index max_inflated_bytes = Index{16} << 30;

inline void from_big_endian(std::byte* data, Index bytes, Index size) {
    if (std::endian::native == std::endian::big || size == 1) return;
    for (std::byte* element = data; element != data + bytes; element += size) std::reverse(element, element + size);
}

/// Mapped elements of more than one byte, which are swapped as they are read.
class BigEndianDataset final : public DatasetBody {
public:
    explicit BigEndianDataset(Body stored) : DatasetBody(stored->size, stored->schema), stored_(std::move(stored)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        stored_->read(indices, rows);
        for (std::size_t k = 0; k < indices.size(); ++k)
            from_big_endian(rows.at(0, k), rows.columns[0].row_bytes, size_of(schema[0].dtype));
    }

private:
    Body stored_;
};

TENSORLOADER_SETUP inline AnyDataset idx_array(const IdxHeader& header, const std::string& name, const void* data,
                                               std::shared_ptr<const void> owner) {
    return make_dataset<ArrayDataset>(data, header.shape[0],
                                      Field{name, header.dtype, without_first_axis(header.shape)}, std::move(owner));
}

/// From realloc, which grows a large block without copying it.
struct Inflated {
    Inflated() = default;
    Inflated(const Inflated&) = delete;
    Inflated& operator=(const Inflated&) = delete;
    ~Inflated() { std::free(bytes); }

    std::byte* bytes = nullptr;
};

TENSORLOADER_SETUP inline AnyDataset inflate_idx(const char* path, Index file_bytes, const std::string& name) {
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

    // The buffer grows with the data that really comes, so a false promise costs nothing.
    const std::shared_ptr<Inflated> data(new Inflated);
    Index filled = 0;
    for (Index room = 0; filled == room && room <= header.bytes;) {
        room = std::min(header.bytes + 1, std::max(2 * room, Index{1} << 20)); // One more byte reaches the checksum.
        void* grown = std::realloc(data->bytes, static_cast<std::size_t>(room));
        if (grown == nullptr) fail({"out of memory for ", room, " bytes. Run gunzip on it: plain files are mapped."});
        data->bytes = static_cast<std::byte*>(grown);
        filled += reader.read(data->bytes + filled, room - filled);
    }
    // Damage often lengthens the data. The checksum at the end then tells the true cause.
    for (Index extra = 0;
         filled > header.bytes && extra < 256 && reader.read(data->bytes, std::min<Index>(filled, 65536)) > 0;)
        ++extra;
    header.require_length(filled);
    if (reader.cut_short()) fail({"it ends before its gzip checksum. Download it again."});
    from_big_endian(data->bytes, header.bytes, size_of(header.dtype));
    return idx_array(header, name, data->bytes, data);
}

TENSORLOADER_SETUP inline AnyDataset read_idx(const char* path, const std::string& name) {
    try {
        const std::shared_ptr<const MappedFile> file(new MappedFile(path));
        const std::string_view bytes = file->bytes();
        if (is_gzip(bytes)) return inflate_idx(path, std::ssize(bytes), name);
        const IdxHeader header = parse_idx_header(bytes.substr(0, 256));
        const Index start = IdxHeader::length(header.shape.rank());
        header.require_length(std::ssize(bytes) - start);
        const AnyDataset stored = idx_array(header, name, bytes.data() + start, file);
        return size_of(header.dtype) == 1 ? stored : make_dataset<BigEndianDataset>(detail_body(stored));
    } catch (const Error& error) {
        fail({path, ": ", error.what()});
    }
}

} // namespace tensorloader::detail
