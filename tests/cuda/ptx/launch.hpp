// The kernels of the program, and how a launch of one reaches the stand-in's queues.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <string>
#include <string_view>

namespace ptx {

struct KernelSource {
    std::string mangled_name;
    /// Returns the PTX of the kernel's object file, which must last to the end of the program. It is called at the
    /// first launch.
    std::function<std::string_view()> text;
};

/// `handle` is the address by which host code names the kernel. Each object file that holds an inline kernel registers
/// it under the same handle, and the first is kept.
void register_kernel(const void* handle, KernelSource source);

KernelSource source_of(const void* handle);

/// Copies the arguments and queues the kernel.
cudaError_t launch_kernel(const void* handle, const cudaLaunchConfig_t& config, void** arguments);

} // namespace ptx
