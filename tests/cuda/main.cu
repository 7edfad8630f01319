// Exits with 77, which CTest reports as skipped, where there is no GPU. On the stand-in, STAND_IN_SEED chooses the
// order.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

int main(int argc, char** argv) {
#ifdef STAND_IN
    if (const char* seed = std::getenv("STAND_IN_SEED")) stand_in::reset({.seed = std::strtoull(seed, nullptr, 10)});
#endif
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
        std::printf("skipped: there is no GPU (%s)\n", cudaGetErrorName(status));
        return 77;
    }
    return doctest::Context(argc, argv).run();
}
