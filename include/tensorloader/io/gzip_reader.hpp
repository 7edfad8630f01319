// Reads a gzipped file through zlib.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <zlib.h>

namespace tensorloader::detail {

inline bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

/// Its errors leave it to the caller to name the file.
class GzipReader {
public:
    explicit GzipReader(const char* path) : file_(gzopen(path, "rbe")) {
        if (file_ == nullptr) fail({"zlib cannot open it."});
        gzbuffer(file_, 1U << 17);
    }
    GzipReader(const GzipReader&) = delete;
    GzipReader& operator=(const GzipReader&) = delete;
    ~GzipReader() { gzclose(file_); }

    /// Returns the bytes read: fewer than `count` only where the data ends, early or not.
    Index read(void* to, Index count) {
        const std::size_t done = gzfread(to, 1, static_cast<std::size_t>(count), file_);
        int code = Z_OK;
        const std::string_view message = gzerror(file_, &code); // "path: cause"
        if (code != Z_OK && code != Z_BUF_ERROR)
            fail({"the gzip data is damaged or fails its checksum (",
                  message.substr(message.rfind(' ', message.rfind(": ") + 1) + 1), "). Download it again."});
        cut_short_ = code == Z_BUF_ERROR;
        return static_cast<Index>(done);
    }

    /// Whether the file ended before its checksum.
    bool cut_short() const { return cut_short_; }

private:
    gzFile file_;
    bool cut_short_ = false;
};

} // namespace tensorloader::detail
