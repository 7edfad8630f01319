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

/// Tells the processor that this thread is spinning.
inline void relax() {
#if defined(__x86_64__)
    asm volatile("pause");
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
}

} // namespace tensorloader::detail
