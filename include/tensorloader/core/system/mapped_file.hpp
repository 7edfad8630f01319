// A file's bytes, mapped read-only.
#pragma once

#include <tensorloader/core/paged.hpp>
#include <tensorloader/core/system/open_file.hpp>

#include <sys/mman.h>

#include <algorithm>

namespace tensorloader::detail {

/// Holds no file descriptor. If another program cuts the file short, reading its bytes raises SIGBUS, so what is read
/// only once goes through OpenFile. Its errors leave it to the caller to name the file.
class MappedFile {
public:
    explicit MappedFile(const char* path) : MappedFile(OpenFile(path)) {}
    explicit MappedFile(const OpenFile& file)
        : data_(::mmap(nullptr, static_cast<std::size_t>(file.size()), PROT_READ, MAP_PRIVATE, file.descriptor, 0)),
          size_(static_cast<std::size_t>(file.size())) {
        if (data_ != MAP_FAILED) return;
        const char* no_room = "this process may map no more. Merge files, or raise vm.max_map_count or ulimit -v";
        fail_in_machine({"it cannot be read: ", errno == ENOMEM ? no_room : std::strerror(errno), "."});
    }
    MappedFile(const MappedFile&) = delete;
    MappedFile& operator=(const MappedFile&) = delete;
    ~MappedFile() { ::munmap(data_, size_); }

    std::string_view bytes() const { return {static_cast<const char*>(data_), size_}; }

    /// Starts reading these bytes from the disk, or takes their pages out of this process's memory.
    void advise(Index first, Index count, Advice advice) const {
        if (advice == Advice::locate) return;
        // A page fault maps the aligned 64 KiB around it, so no less may be released. No page is larger.
        constexpr std::uintptr_t unit = 65536;
        // Linux cuts a request to read ahead down to the disk's own limit, which can be as low as this.
        constexpr std::uintptr_t longest_read_ahead = 2 * unit;

        // The range is widened to whole units of the address space, and kept inside the file.
        const auto base = reinterpret_cast<std::uintptr_t>(data_);
        const std::uintptr_t begin = std::max(base, (base + first) / unit * unit) - base;
        const std::uintptr_t end = std::min(base + size_, (base + first + count + unit - 1) / unit * unit) - base;
        const std::uintptr_t longest = advice == Advice::soon ? longest_read_ahead : size_;
        const int request = advice == Advice::soon ? MADV_WILLNEED : MADV_DONTNEED;
        for (std::uintptr_t at = begin; at < end; at += longest)
            ::madvise(static_cast<char*>(data_) + at, std::min(longest, end - at), request);
    }

private:
    void* data_;
    std::size_t size_;
};

} // namespace tensorloader::detail
