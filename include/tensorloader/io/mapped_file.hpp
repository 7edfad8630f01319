// A file's bytes, mapped read-only.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace tensorloader::detail {

/// Holds no file descriptor. Its errors leave it to the caller to name the file.
class MappedFile {
public:
    TENSORLOADER_SETUP explicit MappedFile(const char* path) {
        // Without O_NONBLOCK, opening a pipe would wait for a writer.
        const int file = ::open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (file < 0) fail({"it cannot be opened: ", std::strerror(errno), "."});
        const char* problem = map(file);
        ::close(file);
        if (problem != nullptr) fail({"it cannot be read: ", problem, "."});
    }
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile() { ::munmap(data_, size_); }

    std::string_view bytes() const { return {static_cast<const char*>(data_), size_}; }

private:
    const char* map(int file) {
        struct stat status {};
        if (::fstat(file, &status) != 0) return std::strerror(errno);
        if (S_ISDIR(status.st_mode)) return "it is a folder, not a file";
        if (!S_ISREG(status.st_mode)) return "it is not a regular file";
        if (status.st_size == 0) return "it is empty";
        size_ = static_cast<std::size_t>(status.st_size);
        data_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file, 0);
        return data_ == MAP_FAILED ? std::strerror(errno) : nullptr;
    }

    void* data_ = nullptr;
    std::size_t size_ = 0;
};

} // namespace tensorloader::detail
