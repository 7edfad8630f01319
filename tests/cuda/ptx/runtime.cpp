// The functions of the CUDA runtime that only nvcc's objects and Thrust call. The stand-in has the rest. Those whose
// names begin with two underscores are declared in the toolkit's crt/host_runtime.h and crt/device_functions.h.
#include "fatbinary.hpp"
#include "launch.hpp"

#include <vector>

namespace {

/// A launch with <<< >>> pushes its configuration, evaluates the arguments, which may launch too, and pops it.
thread_local std::vector<cudaLaunchConfig_t> pushed_configurations;

cudaLaunchConfig_t configuration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
    cudaLaunchConfig_t config{};
    config.gridDim = grid;
    config.blockDim = block;
    config.dynamicSmemBytes = shared_bytes;
    config.stream = stream;
    return config;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
extern "C" {

// Before main, each object file registers its fatbinary and then its kernels. The fatbinary is its own handle here.
void** __cudaRegisterFatBinary(void* fatbinary) { return static_cast<void**>(fatbinary); }
void __cudaRegisterFatBinaryEnd(void** /*fatbinary*/) {}
void __cudaUnregisterFatBinary(void** /*fatbinary*/) {}
char __cudaInitModule(void** /*fatbinary*/) { return 1; }

void __cudaRegisterFunction(void** fatbinary, const char* host_function, char* /*device_function*/, const char* name,
                            int /*thread_limit*/, uint3* /*thread*/, uint3* /*block*/, dim3* /*block_size*/,
                            dim3* /*grid_size*/, int* /*warp_size*/) {
    ptx::register_kernel(host_function, {name, [fatbinary] { return ptx::find_ptx(fatbinary); }});
}

// A variable's initial value is in the PTX, and there is no cudaMemcpyToSymbol to change it.
void __cudaRegisterVar(void** /*fatbinary*/, char* /*host_variable*/, char* /*device_address*/, const char* /*name*/,
                       int /*is_extern*/, size_t /*bytes*/, int /*is_constant*/, int /*is_global*/) {}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
    pushed_configurations.push_back(configuration(grid, block, shared_bytes, stream));
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* stream) {
    const cudaLaunchConfig_t config = pushed_configurations.back();
    pushed_configurations.pop_back();
    *grid = config.gridDim;
    *block = config.blockDim;
    *shared_bytes = config.dynamicSmemBytes;
    *static_cast<cudaStream_t*>(stream) = config.stream;
    return cudaSuccess;
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* host_function) {
    *kernel = static_cast<cudaKernel_t>(const_cast<void*>(host_function));
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                               cudaStream_t stream) {
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
    return ptx::launch_kernel(kernel, configuration(grid, block, shared_bytes, stream), arguments);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void** arguments) {
    return ptx::launch_kernel(kernel, *config, arguments);
}

// Thrust asks which architecture its kernels were compiled for, and chooses its block size by the answer.
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
    constexpr std::string_view directive = ".target sm_";
    constexpr std::size_t max_digits = 3;
    const std::string_view text = ptx::source_of(kernel).text();
    *attributes = {};
    attributes->ptxVersion = std::stoi(std::string(text.substr(text.find(directive) + directive.size(), max_digits)));
    attributes->binaryVersion = attributes->ptxVersion;
    return cudaSuccess;
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
