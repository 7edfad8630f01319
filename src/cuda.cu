// The component cuda_compiled: the loader's kernel, so that the host compiler can build all the rest.
#ifndef TENSORLOADER_CUDA_COMPILED
#define TENSORLOADER_CUDA_COMPILED
#endif

#include <tensorloader/arch/cuda/kernel.cuh>
