// Files of token numbers, as windows for next-token prediction. Needs no library.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/io/record_files.hpp>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct TokenOptions {
    Index length = 1024;      ///< Tokens in a window.
    DType dtype = DType::u16; ///< Or u32. Little-endian.
    Index stride = 0;         ///< Tokens from one window's start to the next. 0 means `length`.
    Index skip = 0;           ///< Bytes of a header at the start of each file.
};

namespace detail {

/// Refuses the mistakes that would otherwise give plausible tokens.
inline void check_tokens(std::string_view bytes, const TokenOptions& options) {
    if (std::ssize(bytes) % size_of(options.dtype) != 0)
        fail({"after a header of ", options.skip, " bytes it has ", bytes.size(), ", which is not a whole number of ",
              to_string(options.dtype), " tokens. It is cut short, or dtype or skip is wrong."});
    if (bytes.size() < 1024) return;
    const auto* start = reinterpret_cast<const std::byte*>(bytes.data());
    const auto magic = load<std::uint32_t>(start);
    if (options.skip == 0 && (magic == 20240520 || magic == 20240801))
        fail({"it starts with llm.c's header. Give skip = 1024."});
    // Of the first 256 numbers of 32 bits.
    bool has_high_half = false;
    Index small = 0, wide = 0, huge = 0, zeros[2] = {};
    for (Index i = 0; i < 256; ++i) {
        const auto number = load<std::uint32_t>(start, i);
        small += number<1 << 18, wide += number % 65536> 255, huge += number >= 1 << 24, zeros[i % 2] += number == 0;
        if (number >> 16 != 0) has_high_half = true;
    }
    if (zeros[1] == 128 && zeros[0] < 64)
        fail({"every second u32 at its start is zero, so it holds 64-bit numbers. Save it as u16 or u32, or skip its "
              "header."});
    if (options.dtype == DType::u16 && small == 256 && (wide > 0 || (!has_high_half && zeros[0] < 64)))
        fail({"every second u16 at its start is nearly zero, so it holds 32-bit numbers. Give dtype = DType::u32, or "
              "skip its header."});
    if (options.dtype == DType::u32 && huge > 128)
        fail({"most u32 at its start are over 16 million, so it holds 16-bit numbers. Give dtype = DType::u16, or skip "
              "its header."});
}

} // namespace detail

/// The fields "input" and "target", each of `length` tokens, with the target one token further on. No window spans two
/// files, so each file's last tokens may be left over. `files` is a path, a braced list or a vector. They are mapped,
/// and must not be changed while the dataset lives.
inline AnyDataset open_tokens(const detail::PathList& files, const TokenOptions& options = {}) {
    const Index length = options.length, stride = options.stride == 0 ? length : options.stride, most = Index{1} << 32;
    if (options.dtype != DType::u16 && options.dtype != DType::u32)
        detail::fail({"open_tokens: dtype is ", to_string(options.dtype), ". It must be u16 or u32."});
    if (length < 1 || length > most || stride < 1 || stride > most)
        detail::fail({"open_tokens: length is ", length, " and stride ", stride, ". Each must be from 1 to 2^32."});
    const Index size = size_of(options.dtype);
    const Schema schema{{"input", options.dtype, {length}}, {"target", options.dtype, {length}}};
    const AnyDataset data =
        detail::map_files(files, schema, {0, size, stride * size}, options.skip, [&](std::string_view bytes) {
            detail::check_tokens(bytes, options);
            const Index tokens = std::ssize(bytes) / size;
            return tokens > length ? (tokens - length - 1) / stride + 1 : 0;
        });
    if (data.size() == 0)
        detail::fail({files.paths[0].string(), ": no file has the ", length + 1,
                      " tokens of one window and its target. Give a smaller length."});
    return detail::stored_in(std::endian::little, data);
}

} // namespace tensorloader
