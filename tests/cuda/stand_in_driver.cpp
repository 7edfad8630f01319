// The stand-in's side of the few functions of CUDA's driver that the library looks up.
#include "stand_in_machine.hpp"

#include <cuda.h>

#include <array>

// NOLINTNEXTLINE(readability-identifier-naming): the name is CUDA's.
struct CUctx_st {
    int device;
};

namespace stand_in {
namespace {

std::array<CUctx_st, device_count> primary_contexts{{{0}, {1}}};

// These have no destructors, so a static object's destructor can still use them.
thread_local std::array<CUcontext, 8> context_stack{};
thread_local std::size_t stack_depth = 0;
thread_local int retained = 0;

CUresult get_device(CUdevice* device, int ordinal) {
    *device = ordinal;
    return ordinal >= 0 && ordinal < device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult retain_context(CUcontext* context, CUdevice device) {
    *context = &primary_contexts.at(device);
    ++retained;
    return CUDA_SUCCESS;
}

CUresult release_context(CUdevice /*device*/) {
    require(retained > 0, "a context is released more often than it was retained");
    --retained;
    return CUDA_SUCCESS;
}

CUresult push_context(CUcontext context) {
    context_stack.at(stack_depth) = context;
    ++stack_depth;
    return CUDA_SUCCESS;
}

CUresult pop_context(CUcontext* context) {
    require(stack_depth > 0, "a context is popped that was never pushed");
    --stack_depth;
    *context = context_stack[stack_depth];
    return CUDA_SUCCESS;
}

} // namespace

std::optional<int> pushed_device() {
    if (stack_depth == 0) return std::nullopt;
    return context_stack[stack_depth - 1]->device;
}

void* driver_function(std::string_view name) {
    if (name == "cuDeviceGet") return reinterpret_cast<void*>(get_device);
    if (name == "cuDevicePrimaryCtxRetain") return reinterpret_cast<void*>(retain_context);
    if (name == "cuDevicePrimaryCtxRelease") return reinterpret_cast<void*>(release_context);
    if (name == "cuCtxPushCurrent") return reinterpret_cast<void*>(push_context);
    if (name == "cuCtxPopCurrent") return reinterpret_cast<void*>(pop_context);
    return nullptr;
}

} // namespace stand_in
