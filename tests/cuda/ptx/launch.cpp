#include "launch.hpp"

#include "../stand_in.hpp"
#include "decoder.hpp"
#include "fault.hpp"
#include "grid.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>

namespace ptx {
namespace {

struct Registered {
    KernelSource source;
    std::optional<Kernel> kernel{}; ///< It is decoded at the first launch.
    std::vector<Thread> threads{};  ///< The stand-in runs one launch at a time, so all can use these.
};

struct Registry {
    std::mutex mutex;
    std::map<const void*, Registered> kernels;
    std::map<const char*, Module> modules; ///< The key is the start of the text.
};

Registry& registry() {
    static Registry& instance = *new Registry; // It is used before main begins and after it ends.
    return instance;
}

std::string demangled(const std::string& name) {
    const std::unique_ptr<char, void (*)(void*)> result(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                        std::free);
    return result && name.starts_with("_Z") ? result.get() : name;
}

Registered& find_registered(const void* handle) {
    const std::lock_guard lock(registry().mutex);
    const auto found = registry().kernels.find(handle);
    if (found == registry().kernels.end()) throw Fault("the function is not a kernel that nvcc compiled");
    return found->second;
}

const Kernel& decoded(Registered& registered) {
    const std::lock_guard lock(registry().mutex);
    if (!registered.kernel) {
        const std::string_view text = registered.source.text();
        const Module& module = registry().modules.try_emplace(text.data(), text).first->second;
        registered.kernel = decode_kernel(module, registered.source.mangled_name);
        registered.kernel->name = demangled(registered.source.mangled_name);
    }
    return *registered.kernel;
}

/// The stand-in itself refuses a size of 0 along x.
void check_configuration(const Kernel& kernel, const cudaLaunchConfig_t& config) {
    constexpr unsigned max_grid_x = 0x7fffffff;
    constexpr unsigned max_grid_y_or_z = 65535;
    constexpr unsigned max_block_z = 64;
    const dim3 grid = config.gridDim;
    const dim3 block = config.blockDim;
    if (grid.y == 0 || grid.z == 0 || block.y == 0 || block.z == 0) throw Fault("the launch has no threads");
    if (grid.x > max_grid_x || grid.y > max_grid_y_or_z || grid.z > max_grid_y_or_z || block.z > max_block_z)
        throw Fault("the launch is larger in one dimension than a GPU allows");

    const std::size_t threads = std::size_t{block.x} * block.y * block.z;
    if (threads > kernel.max_threads)
        throw Fault("a block has " + std::to_string(threads) + " threads, but may have only " +
                    std::to_string(kernel.max_threads));
    if (config.numAttrs != 0) throw Fault("launch attributes are not supported");
}

Launch prepare(const Kernel& kernel, const cudaLaunchConfig_t& config, void** arguments) {
    check_configuration(kernel, config);
    Launch launch{.grid = config.gridDim, .block = config.blockDim, .read_only = kernel.read_only};
    for (std::size_t i = 0; i < kernel.parameter_count; ++i) {
        const Variable& parameter = kernel.variables[i];
        std::memcpy(&launch.read_only[parameter.offset], arguments[i], parameter.bytes);
    }
    return launch;
}

void report_in(const Registered* registered, const Fault& fault) {
    const std::string name = registered != nullptr ? demangled(registered->source.mangled_name) : "of unknown name";
    report(Fault("kernel " + name + ": " + fault.what()));
}

} // namespace

void register_kernel(const void* handle, KernelSource source) {
    const std::lock_guard lock(registry().mutex);
    registry().kernels.emplace(handle, Registered{std::move(source)});
}

KernelSource source_of(const void* handle) { return find_registered(handle).source; }

cudaError_t launch_kernel(const void* handle, const cudaLaunchConfig_t& config, void** arguments) {
    Registered* registered = nullptr;
    try {
        registered = &find_registered(handle);
        const Kernel& kernel = decoded(*registered);
        return stand_in::queue_grid(config, [registered, &kernel, launch = prepare(kernel, config, arguments)] {
            try {
                run_grid(kernel, launch, registered->threads);
            } catch (const Fault& fault) {
                report_in(registered, fault);
            }
        });
    } catch (const Fault& fault) {
        report_in(registered, fault);
        return cudaErrorLaunchFailure;
    }
}

} // namespace ptx
