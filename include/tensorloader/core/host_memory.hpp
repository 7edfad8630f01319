// An owned, aligned, uninitialised block of host memory.
#pragma once

#include <tensorloader/core/system.hpp>

#include <cstddef>
#include <memory>
#include <new>

namespace tensorloader::detail {

inline constexpr Index cache_line = 64;

class HostMemory {
public:
    HostMemory() = default;

    explicit HostMemory(Index bytes) {
        const bool huge = bytes >= huge_page / 4;
        const Index alignment = huge ? huge_page : cache_line, rounded = round_up(bytes, alignment);
        const Free free{static_cast<std::align_val_t>(alignment)};
        void* memory = ::operator new(static_cast<std::size_t>(rounded), free.alignment, std::nothrow);
        if (memory == nullptr) fail({"out of memory: ", bytes, " bytes could not be allocated."});
        memory_ = {static_cast<std::byte*>(memory), free};
        if (huge) advise_huge_pages(memory, rounded);
    }

    std::byte* data() const { return memory_.get(); }

private:
    struct Free {
        std::align_val_t alignment;
        void operator()(std::byte* memory) const { ::operator delete(memory, alignment); }
    };
    std::unique_ptr<std::byte, Free> memory_{nullptr, Free{}};
};

} // namespace tensorloader::detail
