// A test-only stand-in for libcudart. Its streams are queues, and it runs their work as late as the events allow, or in
// a seeded random order. Device memory can be touched only by that work.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace stand_in {

inline constexpr int device_count = 2;

/// Makes the stand-in behave as if the code under test had this mistake. The first stream made after `reset` is the
/// caller's.
enum class Fault {
    none,
    host_does_not_wait,   ///< For an event.
    caller_does_not_wait, ///< The caller's stream, for an event.
    others_do_not_wait,   ///< Any other stream, for an event.
    caller_marks_early,   ///< An event on the caller's stream comes before the last work there.
    others_mark_early,
    blas_stream_not_set
};

struct Settings {
    std::uint64_t seed = 0; ///< 0 runs only what a synchronisation depends on.
    Fault fault = Fault::none;
    long failing_call = -1;                 ///< The index of the call that fails, counted from 0.
    bool sticky = false;                    ///< Whether every later call fails too, and queued work is lost.
    cudaError_t count_status = cudaSuccess; ///< What cudaGetDeviceCount returns.
    std::size_t device_bytes = std::size_t{1} << 32;
    std::size_t pinned_bytes = std::size_t{1} << 32;
};

struct Counts {
    long calls = 0; ///< To the runtime and cuBLAS, without those that read the last error.
    long allocations = 0;
    long resources = 0;
    long launches = 0;
    long uploads = 0;
    long uploaded_bytes = 0;
    long stream_waits = 0;
    long streams_made = 0;
    /// The calls that selected each device, or needed it. On real hardware the first one makes a context there.
    long uses_of_device[device_count] = {};
};

void reset(const Settings& settings);
/// `resources` are the live allocations, streams and events. The rest count from `reset`.
Counts counts();
void finish_all_work();
int current_device();
/// The device of the context that this thread has pushed, if any. It is then the current one.
std::optional<int> pushed_device();
/// The function of the driver that has this name, or null.
void* driver_function(std::string_view name);

/// Queues a kernel that the host compiler built. `thread` is called once for each thread of the grid.
cudaError_t queue_kernel(const cudaLaunchConfig_t& config, std::function<void()> thread);
/// Such a kernel's __syncthreads. Each thread of a block must call it once, or none of them may.
void barrier();

/// Queues a kernel as one piece of work, which runs all the threads of the grid itself.
cudaError_t queue_grid(const cudaLaunchConfig_t& config, std::function<void()> work);

/// Live memory from cudaMalloc or cudaHostAlloc.
struct Allocation {
    const char* start = nullptr;
    std::size_t bytes = 0; ///< It is 0 if there is no such memory.
    bool pinned = false;
};

/// The allocation that holds an address. Only queued work may call this.
Allocation allocation_at(const void* address);

} // namespace stand_in
