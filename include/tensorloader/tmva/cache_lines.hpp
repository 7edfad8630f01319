// What the readers of TMVA's data need to work a cache line at a time.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/tmva/common.hpp>

#include <cstddef>
#include <cstdint>

namespace tensorloader::tmva::detail {

template <Scalar T> inline constexpr std::size_t elements_per_line = std::size_t{cache_line} / sizeof(T);

/// Prefetches every cache line of an object. It is always inlined, because g++ may drop a call to a function that only
/// prefetches, as one with no effect.
TENSORLOADER_INLINE void prefetch_bytes(const void* object, std::size_t bytes) {
    constexpr std::uintptr_t line_bytes = cache_line;
    const auto first = reinterpret_cast<std::uintptr_t>(object);
    for (std::uintptr_t line = first & ~(line_bytes - 1); line < first + bytes; line += line_bytes)
        __builtin_prefetch(reinterpret_cast<const void*>(line)); // NOLINT(performance-no-int-to-ptr)
}

} // namespace tensorloader::tmva::detail
