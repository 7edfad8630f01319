// An owned, aligned, uninitialised block of host memory.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/system/huge_pages.hpp>

#include <cstddef>
#include <new>

namespace tensorloader::detail {

enum class Pages { huge, ordinary };

/// With `Pages::huge`, a block of a quarter of a huge page or more takes whole huge pages. Any other block starts on a
/// cache line and is no larger than it must be.
class HostMemory {
public:
    explicit HostMemory(Index bytes, Pages pages = Pages::huge)
        : alignment_(pages == Pages::huge && bytes >= huge_page / 4 ? huge_page : cache_line) {
        const Index rounded = round_up(bytes, alignment_);
        memory_ =
            ::operator new(static_cast<std::size_t>(rounded), static_cast<std::align_val_t>(alignment_), std::nothrow);
        if (memory_ == nullptr) fail({"out of memory: ", bytes, " bytes could not be allocated."});
        if (alignment_ == huge_page) advise_huge_pages(memory_, rounded);
    }
    HostMemory(const HostMemory&) = delete;
    HostMemory& operator=(const HostMemory&) = delete;
    ~HostMemory() { ::operator delete(memory_, static_cast<std::align_val_t>(alignment_)); }

    std::byte* data() const { return static_cast<std::byte*>(memory_); }

private:
    Index alignment_;
    void* memory_;
};

} // namespace tensorloader::detail
