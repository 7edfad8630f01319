// The header of an IDX file: two zero bytes, a type code, a rank, and a big-endian 32-bit extent for each axis.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/shape.hpp>
#include <tensorloader/io/other_format.hpp>
#include <tensorloader/io/promised_shape.hpp>
#include <tensorloader/io/signatures.hpp>

#include <string>
#include <string_view>

namespace tensorloader::detail {

struct IdxHeader {
    static constexpr Index type_at = 2;
    static constexpr Index rank_at = 3;
    static constexpr Index magic_bytes = 4; ///< The zeros, the type code and the rank take this many.
    static constexpr Index extent_bytes = 4;

    DType dtype;
    Shape shape;
    Index bytes; ///< The length of the data that follows the header.

    static constexpr Index length(int rank) { return magic_bytes + extent_bytes * rank; }
    Field field(const std::string& name) const { return {name, dtype, without_first_axis(shape)}; }

    /// Throws unless `found`, the count of bytes that follow the header, is what it promises.
    void require_length(Index found) const {
        if (found < bytes)
            fail({"the header promises ", shape[0], " samples, but the data ends after ", found / (bytes / shape[0]),
                  ". Download it again."});
        if (found > bytes)
            fail({"the header promises ", shape[0], " samples, but more data follows them. Check how it was written."});
    }
};

inline DType idx_dtype(Index code) {
    switch (code) {
    case 0x08: return DType::u8;
    case 0x09: return DType::i8;
    case 0x0b: return DType::i16;
    case 0x0c: return DType::i32;
    case 0x0d: return DType::f32;
    case 0x0e: return DType::f64;
    default: fail({"this is not an IDX file: its element type is ", code, ", not one of 8, 9, 11, 12, 13 and 14."});
    }
}

/// `start` has the whole header, unless the file is shorter.
TENSORLOADER_COLD inline IdxHeader parse_idx_header(std::string_view start) {
    const auto byte = [&](Index at) -> Index {
        if (at >= std::ssize(start))
            fail({"it ends inside its header, after ", start.size(), " bytes. Download it again."});
        return static_cast<unsigned char>(start[at]);
    };
    if (is_gzip(start)) fail({"this is not an IDX file: it was gzipped twice. Run gunzip on it once."});
    if (byte(0) != 0 || byte(1) != 0)
        fail({"this is not an IDX file: ",
              other_format(start, "it does not start with two zero bytes and an element type.")});
    const DType dtype = idx_dtype(byte(IdxHeader::type_at));
    const int rank = static_cast<int>(byte(IdxHeader::rank_at));
    if (rank == 0) fail({"it holds a scalar, which has no samples."});
    if (rank > Shape::max_rank) fail({"it has ", rank, " axes, and the limit is ", Shape::max_rank, "."});

    Shape shape;
    for (Index at = IdxHeader::magic_bytes; at < IdxHeader::length(rank); at += IdxHeader::extent_bytes)
        shape = with_last_axis(shape, byte(at) << 24 | byte(at + 1) << 16 | byte(at + 2) << 8 | byte(at + 3));
    check_promised_shape(dtype, shape);
    return {.dtype = dtype, .shape = shape, .bytes = shape.elements() * size_of(dtype)};
}

} // namespace tensorloader::detail
