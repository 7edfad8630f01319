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

/// For a function that words an error, or a large one that runs once for a loader or a file. It is compiled for size,
/// and is not inlined into the loops that call it.
#if defined(__NVCC__) && __CUDACC_VER_MAJOR__ < 13
// That nvcc marks the declaration of an entry point as inline too, and the host compiler then warns about `noinline`.
#define TENSORLOADER_COLD __attribute__((cold))
#else
#define TENSORLOADER_COLD __attribute__((cold, noinline))
#endif

/// Marks each definition in an .ipp file. Such a file defines the entry points that the header of the same name
/// declares. By default that header includes it. In compiled mode only a unit of src/ does, and programs link to that.
#ifdef TENSORLOADER_COMPILED
#define TENSORLOADER_ENTRY
#else
#define TENSORLOADER_ENTRY inline
#endif
