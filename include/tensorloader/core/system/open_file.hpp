// A regular file that is not empty, open for reading.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace tensorloader::detail {

/// Its errors leave it to the caller to name the file.
class OpenFile {
public:
    // Without O_NONBLOCK, opening a pipe would wait for a writer.
    explicit OpenFile(const char* path) : OpenFile(::open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
        if (descriptor < 0) fail({"it cannot be opened: ", std::strerror(errno), "."});
        struct stat status {};
        if (::fstat(descriptor, &status) != 0) fail_to_read(std::strerror(errno));
        if (S_ISDIR(status.st_mode)) fail_to_read("it is a folder, not a file");
        if (!S_ISREG(status.st_mode)) fail_to_read("it is not a regular file");
        if (status.st_size == 0) fail_to_read("it is empty");
        size_ = status.st_size;
    }
    OpenFile(const OpenFile&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;
    ~OpenFile() {
        if (descriptor >= 0) ::close(descriptor);
    }

    Index size() const { return size_; }

    /// Reads up to `size()` bytes, and returns how many there were.
    Index read(char* to) const {
        Index done = 0;
        while (done < size_) {
            const Index got = ::read(descriptor, to + done, size_ - done);
            if (got == 0) break; // The file shrank.
            if (got < 0 && errno == EINTR) continue;
            if (got < 0) fail_to_read(std::strerror(errno));
            done += got;
        }
        return done;
    }

    [[noreturn]] static void fail_to_read(const char* cause) { fail({"it cannot be read: ", cause, "."}); }

    const int descriptor;

private:
    /// The public constructor delegates to this one, so that the destructor closes the file if a later check throws.
    explicit OpenFile(int opened) : descriptor(opened) {}

    Index size_ = 0;
};

} // namespace tensorloader::detail
