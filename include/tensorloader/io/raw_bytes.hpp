// Raw records and tokens have no magic string, but files in other formats give themselves away.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/io/other_format.hpp>
#include <tensorloader/io/signatures.hpp>

#include <algorithm>
#include <bit>
#include <bitset>
#include <string_view>
#include <utility>

namespace tensorloader::detail {

/// How much of a file's start is enough for the functions below.
inline constexpr Index raw_probe_bytes = 8192;

/// Ends each message about what raw bytes look like.
inline constexpr const char* raw_advice = " If it is what you meant, give raw = true.";

/// Throws if a file that begins with `start` is in a known format.
inline void require_raw(std::string_view start) {
    // All these starts are too long to be met by chance.
    using namespace std::string_view_literals;
    for (const auto magic : {"\x1f\x8b\x08\x00"sv, "\x1f\x8b\x08\x08"sv, "PK\3\4"sv, "<!DOCTYPE"sv, "<!doctype"sv,
                             "<html"sv, "version https://git-lfs"sv})
        if (start.starts_with(magic)) fail({other_format(magic), raw_advice});
    constexpr std::pair<std::string_view, const char*> formats[] = {
        {npy_magic, "it is a .npy file. Open it with open_npy, or skip its header."},
        {megatron_magic,
         "it is the index of a Megatron dataset. Give the .bin file beside it to open_tokens, or use open_megatron."},
        {"\x88\xd8\x34\1\1\0\0\0"sv, "it is a shard of llm.c. Open it with open_tokens."},
        {"\xa1\xd9\x34\1\7\0\0\0"sv, "it is a shard of llm.c. Open it with open_tokens."},
        {"root\0"sv, "it is a ROOT file. Open it with open_root."},
        {"PAR1", "it is a Parquet file. Open it with open_parquet."},
        {"ARROW1", "it is an Arrow file. Save its numbers as a .npy file."},
        {"\x89HDF\r\n", "it is an HDF5 file. Open it with open_hdf5."},
        {"\x89PNG\r\n", "it is a PNG image. Open it with open_image."},
        {"\x28\xb5\x2f\xfd", "it is compressed with Zstandard. Run unzstd on it."},
        {"\xfd\x37zXZ", "it is compressed with xz. Run unxz on it."},
        {"BZh91AY&SY", "it is compressed with bzip2. Run bunzip2 on it."}};
    for (const auto& [magic, cause] : formats)
        if (start.starts_with(magic)) fail({cause, raw_advice});
}

/// Whether the bytes are UTF-8, apart from a last character that may be cut short.
inline bool is_utf8_start(std::string_view bytes) {
    int continuations_due = 0;
    for (const char letter : bytes) {
        // A first byte has as many leading ones as its character has bytes, and each further byte has one.
        const int ones = std::countl_one(static_cast<unsigned char>(letter));
        if ((ones == 1) != (continuations_due > 0) || ones > 4) return false;
        continuations_due = ones == 1 ? continuations_due - 1 : std::max(ones - 1, 0);
    }
    return true;
}

/// Whether the bytes seem to be text. Numbers of several bytes soon have a control character among them, unless the
/// same few repeat, so this also asks for UTF-8 or for some variety.
inline bool seems_text(std::string_view bytes) {
    constexpr std::size_t least_bytes = 32;
    constexpr std::size_t least_kinds_in_utf8 = 4;
    constexpr std::size_t least_kinds_otherwise = 24;
    std::bitset<256> seen;
    for (const char letter : bytes) {
        const auto byte = static_cast<unsigned char>(letter);
        const bool is_space = byte >= '\t' && byte <= '\r';
        if (byte < ' ' && !is_space) return false;
        seen.set(byte);
    }
    if (bytes.size() < least_bytes) return false;
    if (is_utf8_start(bytes)) return seen.count() >= least_kinds_in_utf8;
    return seen.count() >= least_kinds_otherwise && seen[' '] && seen['\n'];
}

} // namespace tensorloader::detail
