// A regular file that is not empty, open for reading.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/machine_error.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string>
#include <utility>

namespace tensorloader::detail {

/// Reading through it, unlike through a mapping, cannot end the program if another one cuts the file short. Its errors
/// leave it to the caller to name the file.
class OpenFile {
public:
    // Without O_NONBLOCK, opening a pipe would wait for a writer.
    explicit OpenFile(const char* path) : OpenFile(::open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
        if (descriptor < 0) fail_to_open(errno);
        const struct stat status = examine();
        if (S_ISDIR(status.st_mode)) fail_to_read("it is a folder, not a file");
        if (!S_ISREG(status.st_mode)) fail_to_read("it is not a regular file");
        if (status.st_size == 0) fail_to_read("it is empty");
        size_ = status.st_size;
        modified_ = status.st_mtim;
    }
    OpenFile(const OpenFile&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;
    ~OpenFile() {
        if (descriptor >= 0) ::close(descriptor);
    }

    Index size() const { return size_; }
    /// When it was last written to, in seconds and nanoseconds.
    std::pair<Index, Index> written_at() const { return {modified_.tv_sec, modified_.tv_nsec}; }

    /// Reads up to `size()` bytes from the start, and returns how many there were.
    Index read(char* to) const { return read_some(to, 0, size_); }

    /// Reads `count` bytes from the byte `first` on. They lie within `size()`.
    void read_exactly(void* to, Index first, Index count) const {
        if (read_some(static_cast<char*>(to), first, count) < count) fail_as_changed();
    }

    /// Returns `most` bytes from the byte `first` on, or those that the file has. `first` is at most `size()`.
    TENSORLOADER_COLD std::string read_part(Index first, Index most) const {
        std::string bytes(static_cast<std::size_t>(most < size_ - first ? most : size_ - first), '\0');
        read_exactly(bytes.data(), first, std::ssize(bytes));
        return bytes;
    }

    std::string read_all() const {
        std::string bytes = read_part(0, size_);
        require_unchanged();
        return bytes;
    }

    /// Throws if the file was written to since it was opened, because what was read may then mix two versions.
    void require_unchanged() const {
        const struct stat now = examine();
        const bool same_time = now.st_mtim.tv_sec == modified_.tv_sec && now.st_mtim.tv_nsec == modified_.tv_nsec;
        if (now.st_size != size_ || !same_time) fail_as_changed();
    }

    [[noreturn]] static void fail_to_read(const char* cause) { fail({"it cannot be read: ", cause, "."}); }

    /// `code` is a value of errno.
    [[noreturn]] TENSORLOADER_COLD static void fail_to_open(int code) {
        if (!is_machine_trouble(code)) fail({"it cannot be opened: ", std::strerror(code), "."});
        fail_in_machine({"it cannot be opened: ", std::strerror(code), code == EMFILE ? ". Raise ulimit -n." : "."});
    }

    const int descriptor;

private:
    /// The public constructor delegates to this one, so that the destructor closes the file if a later check throws.
    explicit OpenFile(int opened) : descriptor(opened) {}

    [[noreturn]] static void fail_as_changed() {
        fail_in_machine({"it changed while it was being read. Open it when it has been written."});
    }

    struct stat examine() const {
        struct stat status {};
        if (::fstat(descriptor, &status) != 0) fail_in_machine({"it cannot be read: ", std::strerror(errno), "."});
        return status;
    }

    Index read_some(char* to, Index first, Index count) const {
        Index done = 0;
        while (done < count) {
            const Index got = ::pread(descriptor, to + done, count - done, first + done);
            if (got == 0) break; // The file shrank.
            if (got < 0 && errno == EINTR) continue;
            if (got < 0) fail_in_machine({"it cannot be read: ", std::strerror(errno), "."});
            done += got;
        }
        return done;
    }

    Index size_ = 0;
    timespec modified_{};
};

} // namespace tensorloader::detail
