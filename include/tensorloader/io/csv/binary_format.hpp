// Binary files that people give in place of a CSV file. Their first bytes tell, so the rest is never read.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/io/other_format.hpp>
#include <tensorloader/io/signatures.hpp>

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace tensorloader::detail::csv {

/// How much of a file's start is enough for `require_text`.
inline constexpr std::size_t text_probe_bytes = 4096;

/// Says what a binary file is, and the way out. Returns null if it is nothing known.
inline const char* binary_format(std::string_view start) {
    struct Format {
        std::string_view signature;
        const char* advice;
        std::size_t offset = 0;
    };
    static constexpr Format formats[] = {
        {"PAR1", "it is a Parquet file. Open it with open_parquet."},
        {"ARROW1", "it is an Arrow or Feather file. Export it as CSV."},
        {"FEA1", "it is a Feather file. Export it as CSV."},
        {"ORC", "it is an ORC file. Export it as CSV."},
        {"Obj\1", "it is an Avro file. Export it as CSV."},
        {"\x89HDF", "it is an HDF5 file. Open it with open_hdf5."},
        {"root", "it is a ROOT file. Open it with open_root."},
        {"MATLAB", "it is a MATLAB file. Export it as CSV or .npy."},
        {"SQLite format", "it is an SQLite database. Export a table as CSV."},
        {"\xd0\xcf\x11\xe0", "it is an Excel spreadsheet or another Office file. Export it as CSV."},
        {npy_magic, "it is a NumPy array. Use open_npy."},
        {"\x80\4", "it is a Python pickle. Export it as CSV."},
        {"\x80\5", "it is a Python pickle. Export it as CSV."},
        {"\x89PNG", "it is a PNG image. Use open_image."},
        {"\xff\xd8\xff", "it is a JPEG image. Use open_image."},
        {"%PDF", "it is a PDF document. Export its table as CSV."},
        {"BZh", "it is packed with bzip2. Unpack it first."},
        {"\3757zXZ", "it is packed with xz. Unpack it first."},
        {"\x28\xb5\x2f\xfd", "it is packed with zstd. Unpack it first."},
        {"7z\xbc\xaf", "it is a 7-Zip archive. Unpack it first."},
        {"ustar", "it is a tar archive. Unpack it first.", 257}};
    for (const Format& format : formats)
        if (start.substr(std::min(format.offset, start.size())).starts_with(format.signature)) return format.advice;
    return nullptr;
}

/// Throws if a file that begins with `start` is not text.
inline void require_text(std::string_view start) {
    start = start.substr(0, text_probe_bytes);
    if (is_zip(start)) fail({"it is a zip archive or a spreadsheet. Unpack it, or export it as CSV."});
    if (const char* cause = other_format(start.substr(0, format_probe_bytes)))
        fail({"this is not a CSV file: ", cause});
    // A column may be named PAR1 too, so a signature counts only beside a byte that text does not have.
    const auto is_binary = [](unsigned char byte) { return byte < '\t' || (byte > '\r' && byte < dos_end_of_file[0]); };
    const char* format = std::any_of(start.begin(), start.end(), is_binary) ? binary_format(start) : nullptr;
    if (format != nullptr) fail({"this is not a CSV file: ", format});
    // UTF-16 text has zero bytes, but never three in a row.
    const std::string_view zeros("\0\0\0", is_utf16(start) ? 3 : 1);
    if (start.find(zeros) != std::string_view::npos)
        fail({"this is not a CSV file: it has zero bytes, as binary files do. If it is text, save it as UTF-8."});
}

} // namespace tensorloader::detail::csv
