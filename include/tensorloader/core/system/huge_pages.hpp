// Asks for huge pages, on which shuffled reads miss the processor's cache of addresses less often.
#pragma once

#include <tensorloader/core/index.hpp>

#include <sys/mman.h>

#include <cstddef>

namespace tensorloader::detail {

/// In bytes.
inline constexpr Index huge_page = Index{2} << 20;

/// This is only a hint: the memory works the same if it is refused.
inline void advise_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] Index bytes) {
#ifdef MADV_HUGEPAGE
    madvise(memory, static_cast<std::size_t>(bytes), MADV_HUGEPAGE);
#endif
}

} // namespace tensorloader::detail
