// Reads a gzipped file through zlib.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <zlib.h>

#include <cstddef>
#include <string_view>

namespace tensorloader::detail {

/// Inflates a file from its start to its end. Its errors leave it to the caller to name the file.
class GzipReader {
public:
    explicit GzipReader(const char* path) : file_(gzopen(path, "rbe")) {
        if (file_ == nullptr) fail({"zlib cannot open it."});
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
        if (code != Z_OK && code != Z_BUF_ERROR)
            fail({"the gzip data is damaged or fails its checksum (", cause_in(message), "). Download it again."});
        cut_short_ = code == Z_BUF_ERROR;
        return static_cast<Index>(done);
    }

    /// Whether the file ended before its checksum.
    bool cut_short() const { return cut_short_; }

private:
    static constexpr unsigned buffer_bytes = 128 << 10;

    /// zlib's messages have the form "path: cause".
    static std::string_view cause_in(std::string_view message) {
        const std::size_t space = message.rfind(' ', message.rfind(": ") + 1);
        return message.substr(space + 1);
    }

    gzFile file_;
    bool cut_short_ = false;
};

} // namespace tensorloader::detail
