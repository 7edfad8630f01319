// What the tuned loops share: their attribute, their hash and their memory.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>

/// Compiles a loop for AVX2 whatever the program's flags, and keeps it a function of its own.
#define YARDSTICK_LOOP __attribute__((target("avx2,fma"), noinline))

namespace yardstick {

/// The floats, or the 32-bit integers, in one AVX2 register.
constexpr int lanes = 8;
constexpr int register_bytes = 32;
constexpr int cache_line_bytes = 64;

/// The hash of the SplitMix64 generator.
inline std::uint64_t mix(std::uint64_t z) {
    z += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
}

enum class Pages { small, huge };

/// Returns `count` zeros that last until the program ends. They start on a page boundary, and a page on either side of
/// them can be read, because the tuned loops read past their rows.
template <class T> T* allocate(std::size_t count, Pages pages) {
    constexpr std::size_t huge_page = 2 << 20;
    constexpr std::size_t margin = 4096;
    const std::size_t bytes = (count * sizeof(T) + 2 * margin + huge_page - 1) / huge_page * huge_page;
    void* mapping = mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) throw std::bad_alloc();

    const std::size_t past_boundary = reinterpret_cast<std::uintptr_t>(mapping) % huge_page;
    char* start = static_cast<char*>(mapping) + (huge_page - past_boundary) % huge_page;
    madvise(start, bytes, pages == Pages::huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    std::memset(start, 0, bytes); // This faults every page in before anything is timed.
    return reinterpret_cast<T*>(start + margin);
}

/// Returns `count` whole numbers from 0 to 255, on huge pages.
template <class T> const T* allocate_noise(std::size_t count) {
    T* values = allocate<T>(count, Pages::huge);
    for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<T>(mix(i) & 255);
    return values;
}

} // namespace yardstick
