// The stand-in's side of the interfaces of the CUDA runtime and cuBLAS. There is no cudaDeviceSynchronize, so a use of
// it cannot link.
#include "shim.hpp"
#include "stand_in_machine.hpp"

#include <cublas_v2.h>

#include <mutex>

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
struct CUstream_st {
    std::shared_ptr<stand_in::Queue> queue;
};

struct cublasContext {
    int device = stand_in::current_device();
    cudaStream_t stream = nullptr;
};

struct CUevent_st {
    int device;
    std::shared_ptr<stand_in::Mark> mark{}; ///< The latest record, if any.
};

namespace stand_in {
namespace {

struct State : Scheduler {
    std::mutex mutex;
    Settings settings;
    Counts counts;
    long handles = 0;
    std::mt19937_64 random;
    std::shared_ptr<Queue> default_queues[device_count] = {std::make_shared<Queue>(Queue{0}),
                                                           std::make_shared<Queue>(Queue{1})};
};

State& state() {
    static State& instance = *new State; // Outlives every static loader.
    return instance;
}

thread_local int selected_device = 0;
thread_local cudaError_t last_error = cudaSuccess;

std::shared_ptr<Queue> queue_of(cudaStream_t stream) {
    if (stream == nullptr || stream == cudaStreamLegacy) return state().default_queues[current_device()];
    if (stream != cudaStreamPerThread) return stream->queue;
    thread_local std::shared_ptr<Queue> own_queues[device_count];
    std::shared_ptr<Queue>& queue = own_queues[current_device()];
    if (!queue) queue = std::make_shared<Queue>(Queue{current_device()});
    return queue;
}

/// Waits, releases and a change of device take effect even when they report a failure.
enum class OnFailure { skip, proceed };

/// Almost every call needs a context on the current device, even one that is about another device's stream or memory.
enum class Context { needed, not_needed };

template <class Body> cudaError_t call(OnFailure on_failure, Body body, Context context = Context::needed) {
    State& s = state();
    const std::lock_guard lock(s.mutex);
    const long index = s.counts.calls;
    ++s.counts.calls;
    if (context == Context::needed) ++s.counts.uses_of_device[current_device()];
    const long failing = s.settings.failing_call;
    const bool fails = failing >= 0 && (s.settings.sticky ? index >= failing : index == failing);
    if (fails && s.settings.sticky) s.drop_work();
    if (s.settings.seed != 0) s.wander(s.random);
    s.close_memory();
    cudaError_t status = cudaSuccess;
    if (!fails || on_failure == OnFailure::proceed) {
        if constexpr (std::is_void_v<decltype(body(s))>)
            body(s);
        else
            status = body(s);
    }
    s.close_memory();
    if (fails) status = cudaErrorLaunchFailure;
    if (status != cudaSuccess) last_error = status;
    return status;
}

cudaError_t allocate(Memory& memory, void** result, std::size_t bytes, std::size_t limit) {
    ++state().counts.allocations;
    *result = memory.allocate(bytes, limit);
    return *result != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}

} // namespace

void reset(const Settings& settings) {
    State& s = state();
    const std::lock_guard lock(s.mutex);
    s.settings = settings;
    s.counts = {};
    s.random.seed(settings.seed);
    last_error = cudaSuccess;
}

Counts counts() {
    State& s = state();
    const std::lock_guard lock(s.mutex);
    s.counts.resources = s.handles + s.device.size() + s.pinned.size();
    return s.counts;
}

void finish_all_work() {
    State& s = state();
    const std::lock_guard lock(s.mutex);
    s.drain_all();
    s.close_memory();
}

int current_device() { return pushed_device().value_or(selected_device); }

cudaError_t queue_grid(const cudaLaunchConfig_t& config, std::function<void()> work) {
    return call(OnFailure::skip, [&](State& s) {
        if (queue_of(config.stream)->device != current_device()) return cudaErrorInvalidResourceHandle;
        if (config.gridDim.x == 0 || config.blockDim.x == 0 || config.blockDim.x > 1024)
            return cudaErrorInvalidConfiguration;
        ++s.counts.launches;
        s.add(queue_of(config.stream), {.work = std::move(work)});
        return cudaSuccess;
    });
}

Allocation allocation_at(const void* address) {
    const Allocation on_device = state().device.allocation_at(address);
    return on_device.bytes > 0 ? on_device : state().pinned.allocation_at(address);
}

} // namespace stand_in

using namespace stand_in;

const char* cudaGetErrorName(cudaError_t error) {
    switch (error) {
    case cudaErrorInsufficientDriver: return "cudaErrorInsufficientDriver";
    case cudaErrorNoDevice: return "cudaErrorNoDevice";
    case cudaErrorInvalidDevice: return "cudaErrorInvalidDevice";
    case cudaErrorMemoryAllocation: return "cudaErrorMemoryAllocation";
    case cudaErrorLaunchFailure: return "cudaErrorLaunchFailure";
    case cudaErrorInvalidResourceHandle: return "cudaErrorInvalidResourceHandle";
    default: return "cudaErrorUnknown";
    }
}

const char* cudaGetErrorString(cudaError_t /*error*/) { return "from the stand-in"; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error; }

cudaError_t cudaGetDeviceCount(int* count) {
    const auto answer = [&](State& s) {
        if (s.settings.count_status == cudaSuccess) *count = device_count;
        return s.settings.count_status;
    };
    return call(OnFailure::skip, answer, Context::not_needed);
}

cudaError_t cudaGetDevice(int* device) {
    const auto answer = [&](State&) { *device = current_device(); };
    return call(OnFailure::skip, answer, Context::not_needed);
}

cudaError_t cudaSetDevice(int device) {
    require(!pushed_device(), "selecting a device under a pushed context is not modelled");
    const auto select = [&](State& s) {
        if (device < 0 || device >= device_count) return cudaErrorInvalidDevice;
        ++s.counts.uses_of_device[device];
        selected_device = device;
        return cudaSuccess;
    };
    return call(OnFailure::proceed, select, Context::not_needed);
}

cudaError_t cudaInitDevice(int device, unsigned /*device_flags*/, unsigned /*flags*/) {
    const auto start = [&](State& s) {
        if (device < 0 || device >= device_count) return cudaErrorInvalidDevice;
        ++s.counts.uses_of_device[device];
        return cudaSuccess;
    };
    return call(OnFailure::skip, start, Context::not_needed);
}

// A program looks the driver up only once, so a planted failure here would spoil every later test.
#if CUDART_VERSION >= 13000
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned /*version*/,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* /*result*/) {
#else
cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long /*flags*/,
                                    cudaDriverEntryPointQueryResult* /*result*/) {
#endif
    *function = driver_function(name);
    return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* /*mode*/) {
    return call(OnFailure::skip, [](State&) {});
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
    return call(OnFailure::skip, [&](State& s) {
        *total = s.settings.device_bytes;
        *free = *total - s.device.used;
    });
}

cudaError_t cudaMalloc(void** result, size_t bytes) {
    return call(OnFailure::skip, [&](State& s) { return allocate(s.device, result, bytes, s.settings.device_bytes); });
}

cudaError_t cudaHostAlloc(void** result, size_t bytes, unsigned /*flags*/) {
    return call(OnFailure::skip, [&](State& s) { return allocate(s.pinned, result, bytes, s.settings.pinned_bytes); });
}

// Neither waits: queued work that still uses the memory will crash.
cudaError_t cudaFree(void* memory) {
    return call(OnFailure::proceed, [&](State& s) { s.device.free(memory); });
}
cudaError_t cudaFreeHost(void* memory) {
    return call(OnFailure::proceed, [&](State& s) { s.pinned.free(memory); });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
    require(flags == cudaStreamNonBlocking, "streams that synchronise with stream 0 are not modelled");
    return call(OnFailure::skip, [&](State& s) {
        *stream = new CUstream_st{std::make_shared<Queue>(Queue{current_device(), s.counts.streams_made == 0})};
        ++s.counts.streams_made;
        ++s.handles;
    });
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    return call(OnFailure::proceed, [&](State& s) {
        delete stream;
        --s.handles;
    });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    return call(OnFailure::proceed, [&](State& s) {
        ++s.counts.stream_waits;
        s.drain(queue_of(stream));
    });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
    return call(OnFailure::skip, [&](State& s) {
        *event = new CUevent_st{current_device()};
        ++s.handles;
    });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    return call(OnFailure::proceed, [&](State& s) {
        delete event;
        --s.handles;
    });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return call(OnFailure::skip, [&](State& s) {
        const std::shared_ptr<Queue> queue = queue_of(stream);
        if (queue->device != event->device) return cudaErrorInvalidResourceHandle;
        event->mark = std::make_shared<Mark>(Mark{queue});
        s.add(queue, {.sets = event->mark},
              s.settings.fault == (queue->is_callers ? Fault::caller_marks_early : Fault::others_mark_early));
        return cudaSuccess;
    });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
    return call(OnFailure::skip, [&](State& s) {
        const std::shared_ptr<Queue> queue = queue_of(stream);
        if (s.settings.fault != (queue->is_callers ? Fault::caller_does_not_wait : Fault::others_do_not_wait))
            s.add(queue, {.awaits = event->mark});
    });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    return call(OnFailure::proceed, [&](State& s) {
        if (event->mark && s.settings.fault != Fault::host_does_not_wait) s.reach(*event->mark);
    });
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
    return call(OnFailure::skip,
                [&](State&) { return !event->mark || event->mark->reached ? cudaSuccess : cudaErrorNotReady; });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
    return call(OnFailure::skip, [&](State&) {
        if (!start->mark || !start->mark->reached || !end->mark || !end->mark->reached) return cudaErrorNotReady;
        *milliseconds = std::chrono::duration<float, std::milli>(end->mark->time - start->mark->time).count();
        return cudaSuccess;
    });
}

// A copy from or to pageable memory is as late as the rest, which is stricter than the real runtime.
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
    return call(OnFailure::skip, [&](State& s) {
        require(s.device.holds(to, bytes) == (kind != cudaMemcpyDeviceToHost) &&
                    s.device.holds(from, bytes) == (kind != cudaMemcpyHostToDevice),
                "a copy is out of bounds, or not in the direction that it says");
        if (kind == cudaMemcpyHostToDevice) {
            ++s.counts.uploads;
            s.counts.uploaded_bytes += static_cast<long>(bytes);
        }
        s.add(queue_of(stream), {.work = [=] { std::memcpy(to, from, bytes); }});
    });
}
static cublasStatus_t blas_status(cudaError_t status) {
    cudaGetLastError();
    return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

const char* cublasGetStatusName(cublasStatus_t /*status*/) { return "CUBLAS_STATUS_EXECUTION_FAILED"; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
    return blas_status(call(OnFailure::skip, [&](State& s) {
        *handle = new cublasContext;
        ++s.handles;
    }));
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
    require(handle->device == current_device(), "a cuBLAS handle is destroyed on another device than its own");
    return blas_status(call(OnFailure::proceed, [&](State& s) {
        delete handle;
        --s.handles;
    }));
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
    return blas_status(call(OnFailure::skip, [&](State& s) {
        if (s.settings.fault != Fault::blas_stream_not_set) handle->stream = stream;
    }));
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t /*handle*/, void* workspace, size_t bytes) {
    return blas_status(call(OnFailure::skip, [&](State& s) {
        require(s.device.holds(workspace, bytes), "the workspace is not on the device");
    }));
}

// Column-major, with the checks of sizes that the real one makes.
cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb,
                                         int m, int n, int k, const float* alpha, const float* A, int lda,
                                         long long strideA, const float* B, int ldb, long long strideB,
                                         const float* beta, float* C, int ldc, long long strideC, int batchCount) {
    const bool plain_a = transa == CUBLAS_OP_N;
    const bool plain_b = transb == CUBLAS_OP_N;
    require(std::min({m, n, k}) > 0 && lda >= (plain_a ? m : k) && ldb >= (plain_b ? k : n) && ldc >= m,
            "a product's sizes are invalid");
    require(batchCount == 1 || strideC >= static_cast<long long>(ldc) * n, "the results of a batch overlap");
    cudaLaunchConfig_t config{};
    config.gridDim = dim3(batchCount);
    config.blockDim = dim3(1);
    config.stream = handle->stream;
    return blas_status(queue_kernel(config, [=, scale = *alpha, keep = *beta] {
        const float* a = A + blockIdx.x * strideA;
        const float* b = B + blockIdx.x * strideB;
        for (long j = 0; j < n; ++j)
            for (long i = 0; i < m; ++i) {
                float sum = 0;
                float& c = C[blockIdx.x * strideC + j * ldc + i];
                for (long l = 0; l < k; ++l)
                    sum += a[plain_a ? l * lda + i : i * lda + l] * b[plain_b ? j * ldb + l : l * ldb + j];
                c = scale * sum + (keep == 0 ? 0 : keep * c);
            }
    }));
}
// NOLINTEND(readability-identifier-naming)
