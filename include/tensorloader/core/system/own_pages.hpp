// Memory that goes back to the operating system when it is freed.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/huge_pages.hpp>
#include <tensorloader/core/system/machine_error.hpp>

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <new>

namespace tensorloader::detail {

/// An uninitialised block, aligned for every type of element. The allocator would keep large blocks that were freed, in
/// a heap for each thread, and a process could then hold far more than a cache's bound. So those are mapped.
class OwnPages {
public:
    /// What a block for `bytes` takes. Shuffled reads are much faster on huge pages, so it takes whole ones if that
    /// adds no more than a quarter.
    static Index size_for(Index bytes) {
        const Index rounded = round_up(bytes, huge_page);
        return rounded - bytes <= bytes / 4 ? rounded : bytes;
    }

    explicit OwnPages(Index bytes) : size_(size_for(bytes)) {
        if (size_ < fewest_mapped) {
            data_ = static_cast<std::byte*>(::operator new(static_cast<std::size_t>(size_)));
            return;
        }
        mapping_ = ::mmap(nullptr, mapped_bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapping_ == MAP_FAILED) fail_in_machine({"out of memory: ", bytes, " bytes could not be allocated."});
        data_ = static_cast<std::byte*>(mapping_);
        if (size_ < huge_page) return;
        const auto address = reinterpret_cast<std::intptr_t>(mapping_);
        data_ += round_up(address, huge_page) - address;
        advise_huge_pages(data_, size_ / huge_page * huge_page);
    }
    OwnPages(const OwnPages&) = delete;
    OwnPages& operator=(const OwnPages&) = delete;
    ~OwnPages() {
        if (mapping_ == nullptr)
            ::operator delete(data_);
        else
            ::munmap(mapping_, mapped_bytes());
    }

    std::byte* data() const { return data_; }
    Index size() const { return size_; }

private:
    static constexpr Index fewest_mapped = 256 << 10;

    /// A large block is mapped with room to start at a huge page. What is never touched takes no memory.
    std::size_t mapped_bytes() const { return static_cast<std::size_t>(size_ < huge_page ? size_ : size_ + huge_page); }

    Index size_;
    void* mapping_ = nullptr;
    std::byte* data_;
};

} // namespace tensorloader::detail
