// Compiler attributes that the other headers share.
#pragma once

#ifdef __CUDACC__
#define TENSORLOADER_HOST_DEVICE __host__ __device__
#else
#define TENSORLOADER_HOST_DEVICE
#endif

#ifdef __NVCC__
// nvcc passes "#pragma GCC unroll" on to the host compiler, but first warns that it does not know it.
#pragma nv_diag_suppress 1675
#endif

/// For a loop body that takes on the instruction set of the function that calls it.
#define TENSORLOADER_INLINE inline __attribute__((always_inline))

/// For code that runs once a loader. It is compiled for size, which shortens users' builds.
#define TENSORLOADER_SETUP __attribute__((cold, noinline))
