// Reads a gzipped file through zlib.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/machine_error.hpp>
#include <tensorloader/core/system/open_file.hpp>

#include <zlib.h>

#include <cerrno>
#include <cstddef>
#include <string_view>

namespace tensorloader::detail {

/// Inflates a file from its start to its end. Its errors leave it to the caller to name the file.
class GzipReader {
public:
    explicit GzipReader(const char* path) : file_(gzopen(path, "rbe")) {
        if (file_ == nullptr) OpenFile::fail_to_open(errno);
        gzbuffer(file_, buffer_bytes);
    }
    GzipReader(const GzipReader&) = delete;
    GzipReader& operator=(const GzipReader&) = delete;
    ~GzipReader() { gzclose(file_); }

    /// Returns the bytes read: fewer than `count` only where the data ends, early or not.
    Index read(void* to, Index count) {
        const std::size_t done = gzfread(to, 1, static_cast<std::size_t>(count), file_);
        int code = Z_OK;
        const std::string_view message = gzerror(file_, &code);
        if (code == Z_MEM_ERROR || code == Z_ERRNO) fail_in_machine({"it cannot be read: ", cause_in(message), "."});
        if (code != Z_OK && code != Z_BUF_ERROR)
            fail({"the gzip data is damaged or fails its checksum (", cause_in(message), "). Download it again."});
        cut_short_ = code == Z_BUF_ERROR;
        return static_cast<Index>(done);
    }

    /// Whether the file ended before its checksum.
    bool cut_short() const { return cut_short_; }

private:
    static constexpr unsigned buffer_bytes = 128 << 10;

    /// zlib's messages have the form "path: cause", or are only a cause.
    static std::string_view cause_in(std::string_view message) {
        const std::size_t colon = message.rfind(": ");
        return colon == std::string_view::npos ? message : message.substr(colon + 2);
    }

    gzFile file_;
    bool cut_short_ = false;
};

} // namespace tensorloader::detail
