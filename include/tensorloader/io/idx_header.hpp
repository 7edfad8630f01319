// The header of an IDX file: two zero bytes, a type code, a rank, and a big-endian 32-bit extent for each axis.
#pragma once

#include <tensorloader/core/schema.hpp>
#include <tensorloader/io/other_format.hpp>

namespace tensorloader::detail {

struct IdxHeader {
    DType dtype;
    Shape shape;
    Index bytes; ///< Of the data that follows.

    static Index length(int rank) { return 4 + 4 * Index{rank}; }
    Field field(const std::string& name) const { return {name, dtype, without_first_axis(shape)}; }

    /// `found` bytes follow the header.
    void require_length(Index found) const {
        if (found < bytes)
            fail({"the header promises ", shape[0], " samples, but the data ends after ", found / (bytes / shape[0]),
                  ". Download it again."});
        if (found > bytes)
            fail({"the header promises ", shape[0], " samples, but more data follows them. Check how it was written."});
    }
};

/// `start` has the whole header, unless the file is shorter.
inline IdxHeader parse_idx_header(std::string_view start) {
    const auto byte = [&](Index at) -> Index {
        if (at >= std::ssize(start))
            fail({"it ends inside its header, after ", start.size(), " bytes. Download it again."});
        return static_cast<unsigned char>(start[at]);
    };
    if (start.starts_with("\x1f\x8b")) fail({"this is not an IDX file: it was gzipped twice. Run gunzip on it once."});
    if (byte(0) != 0 || byte(1) != 0)
        fail({"this is not an IDX file: ",
              other_format(start, "it does not start with two zero bytes and an element type.")});
    DType dtype = DType::u8;
    switch (byte(2)) {
    case 0x08: break;
    case 0x09: dtype = DType::i8; break;
    case 0x0b: dtype = DType::i16; break;
    case 0x0c: dtype = DType::i32; break;
    case 0x0d: dtype = DType::f32; break;
    case 0x0e: dtype = DType::f64; break;
    default: fail({"this is not an IDX file: its element type is ", byte(2), ", not one of 8, 9, 11, 12, 13 and 14."});
    }
    const Index rank = byte(3);
    if (rank == 0) fail({"it holds a scalar, which has no samples."});
    if (rank > Shape::max_rank) fail({"it has ", rank, " axes, and the limit is ", Shape::max_rank, "."});

    Shape shape;
    for (Index at = 4; at < 4 + 4 * rank; at += 4)
        shape = with_last_axis(shape, byte(at) << 24 | byte(at + 1) << 16 | byte(at + 2) << 8 | byte(at + 3));
    double bytes = static_cast<double>(size_of(dtype));
    for (const Index extent : shape) bytes *= static_cast<double>(extent);
    if (bytes > 0x1p62) fail({"the header promises the shape ", to_string(shape), ", more than any file can hold."});
    if (bytes == 0 && shape[0] != 0)
        fail({"the header promises the shape ", to_string(shape), ", whose samples are empty."});
    return {dtype, shape, shape.elements() * size_of(dtype)};
}

} // namespace tensorloader::detail
