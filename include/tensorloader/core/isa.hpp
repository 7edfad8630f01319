// The instruction sets that have kernels of their own, and which of them this processor runs.
#pragma once

#if defined(__x86_64__)
#define TENSORLOADER_AVX2 __attribute__((target("avx2,fma,f16c")))
#include <cpuid.h>
#endif

namespace tensorloader::detail {

enum class Isa { portable, avx2 };

inline Isa best_isa() {
#ifdef TENSORLOADER_AVX2
    // CPUID traps in a virtual machine, so it is asked once.
    static const bool avx2 = [] {
        __builtin_cpu_init(); // A loader may be made before main.
        if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return false;
        // Clang 14 has no name for F16C in __builtin_cpu_supports.
        unsigned eax = 0;
        unsigned ebx = 0;
        unsigned ecx = 0;
        unsigned edx = 0;
        return __get_cpuid(1, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_F16C) != 0;
    }();
    if (avx2) return Isa::avx2;
#endif
    return Isa::portable;
}

/// Whether the processor fetches the lines of a stream of stores early enough by itself. AMD's do from Zen 5 on, and
/// prefetching those lines there costs a tenth of the speed.
inline bool streams_stores() {
#ifdef TENSORLOADER_AVX2
    constexpr unsigned zen_5 = 26;
    unsigned eax = 0;
    unsigned unused = 0;
    __builtin_cpu_init();
    if (!__builtin_cpu_is("amd") || __get_cpuid(1, &eax, &unused, &unused, &unused) == 0) return false;
    const unsigned family = (eax >> 8 & 0xf) + (eax >> 20 & 0xff);
    return family >= zen_5;
#else
    return false;
#endif
}

/// Fetches a cache line, and takes it away from the other cores, so that a later store need not wait for them.
inline void prefetch_to_write(const void* address) {
#if defined(__x86_64__)
    // Unless they are told the processor, compilers turn the builtin into a prefetch for reading.
    asm volatile("prefetchw %0" : : "m"(*static_cast<const char*>(address)));
#else
    __builtin_prefetch(address, 1);
#endif
}

/// Tells the processor that this thread is spinning.
inline void relax() {
#if defined(__x86_64__)
    asm volatile("pause");
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

} // namespace tensorloader::detail
