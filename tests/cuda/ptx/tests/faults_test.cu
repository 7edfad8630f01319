// Plants faults in kernels that nvcc compiled. Each kernel also runs without its fault, as a control.
#include "harness.hpp"
#include "increment.cuh"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace {

constexpr int threads = 64;

__global__ void copy_vector(const int* from, int* to) {
    *reinterpret_cast<int4*>(to) = *reinterpret_cast<const int4*>(from);
}

__global__ void copy_one(const int* from, int* to) { *to = *from; }

__global__ void read_shared(int* result, int index, int writers) {
    __shared__ int table[threads];
    if (static_cast<int>(threadIdx.x) < writers && blockIdx.x == 0) table[threadIdx.x] = 0;
    __syncthreads();
    result[blockIdx.x] = table[index];
}

__global__ void read_local(int* result, int index) {
    int table[threads];
    for (int i = 0; i < threads; ++i) table[i] = i * *result;
    *result = table[index];
}

__global__ void wait_if_below(int* values, unsigned limit) {
    if (threadIdx.x >= limit) return;
    __syncthreads();
    values[threadIdx.x] = 1;
}

/// One thread of each block tells the others a value.
template <bool waits> __global__ void broadcast(int* values, unsigned sender, int value) {
    __shared__ int message;
    if (threadIdx.x == sender) message = value;
    if (waits) __syncthreads();
    values[blockIdx.x * blockDim.x + threadIdx.x] = *static_cast<volatile int*>(&message);
}

__global__ void __launch_bounds__(threads) bounded(int* value) { *value = 1; }

/// A copy of `increment<int>` in whose PTX one word is replaced wherever it occurs.
const void* altered_increment(const std::string& word, const std::string& replacement) {
    const ptx::KernelSource source = ptx::source_of(reinterpret_cast<const void*>(increment<int>));
    std::string text(source.text());
    REQUIRE(text.find(word) != std::string::npos);
    for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + replacement.size()))
        text.replace(at, word.size(), replacement);
    return kernel_from(text, source.mangled_name);
}

} // namespace

TEST_CASE("a vector must be aligned to its whole size") {
    const DeviceArray<int> from(counting_from(0, 8));
    const DeviceArray<int> to(8);
    CHECK(run(copy_vector, 1, 1, from.data() + 4, to.data()).empty());
    CHECK(to.values() == std::vector{4, 5, 6, 7, 0, 0, 0, 0});
    check_mentions(run(copy_vector, 1, 1, from.data() + 2, to.data()), {"copy_vector", "misaligned", "ld.global.v4"});
    check_mentions(run(copy_vector, 1, 1, from.data(), to.data() + 1), {"copy_vector", "misaligned", "st.global.v4"});
}

TEST_CASE("a load must lie wholly within a live allocation") {
    const DeviceArray<int> from(7);
    const DeviceArray<int> to(4);
    CHECK(run(copy_one, 1, 1, from.data() + 6, to.data()).empty());
    check_mentions(run(copy_one, 1, 1, from.data() + 7, to.data()), {"copy_one", "outside every allocation"});
    check_mentions(run(copy_one, 1, 1, from.data() - 1, to.data()), {"outside every allocation"});
    check_mentions(run(copy_vector, 1, 1, from.data() + 4, to.data()), {"out of bounds", "byte 16", "has 28"});

    const int* freed = nullptr;
    {
        const DeviceArray<int> brief(1);
        freed = brief.data();
        CHECK(run(copy_one, 1, 1, freed, to.data()).empty());
    }
    check_mentions(run(copy_one, 1, 1, freed, to.data()), {"outside every allocation"});
}

TEST_CASE("a kernel may read pinned memory but not write it, and may not touch other host memory") {
    const DeviceArray<int> device(1);
    int* pinned = nullptr;
    REQUIRE(cudaHostAlloc(&pinned, sizeof(int), 0) == cudaSuccess);
    *pinned = 7;
    CHECK(run(copy_one, 1, 1, pinned, device.data()).empty());
    CHECK(device.values() == std::vector{7});
    check_mentions(run(copy_one, 1, 1, device.data(), pinned), {"a store", "pinned host memory"});
    cudaFreeHost(pinned);

    int pageable = 0;
    check_mentions(run(copy_one, 1, 1, device.data(), &pageable), {"a store", "outside every allocation"});
    check_mentions(run(copy_one, 1, 1, &pageable, device.data()), {"a load", "outside every allocation"});
    CHECK(pageable == 0);
}

TEST_CASE("shared and local arrays have bounds") {
    const DeviceArray<int> result(1);
    CHECK(run(read_shared, 1, threads, result.data(), threads - 1, threads).empty());
    CHECK(run(read_local, 1, 1, result.data(), threads - 1).empty());
    for (const int index : {-1, threads}) {
        check_mentions(run(read_shared, 1, threads, result.data(), index, threads), {"out of bounds", "ld.shared"});
        check_mentions(run(read_local, 1, 1, result.data(), index), {"out of bounds", "ld.local"});
    }
}

TEST_CASE("shared memory that no thread of the block wrote is garbage") {
    const DeviceArray<int> result(2);
    REQUIRE(run(read_shared, 2, threads, result.data(), 5, 6).empty());
    CHECK(result.values()[0] == 0);
    CHECK(result.values()[1] != 0); // Only the first block writes.
    REQUIRE(run(read_shared, 1, threads, result.data(), 6, 6).empty());
    CHECK(result.values()[0] != 0);
}

TEST_CASE("all threads of a block must reach a barrier, or none") {
    const DeviceArray<int> values(threads);
    CHECK(run(wait_if_below, 1, threads, values.data(), threads).empty());
    CHECK(run(wait_if_below, 1, threads, values.data(), 0).empty());
    check_mentions(run(wait_if_below, 1, threads, values.data(), 40),
                   {"wait_if_below", "only 40 of the 64", "bar.sync"});
}

TEST_CASE("a missing barrier gives a wrong result, whichever thread writes") {
    const std::vector<int> expected(2 * threads, 7);
    for (const int sender : {0, threads / 2, threads - 1}) {
        const DeviceArray<int> values(2 * threads);
        REQUIRE(run(broadcast<true>, 2, threads, values.data(), sender, 7).empty());
        CHECK(values.values() == expected);
        REQUIRE(run(broadcast<false>, 2, threads, values.data(), sender, 7).empty());
        CHECK(values.values() != expected);
    }
}

TEST_CASE("a launch must keep to the kernel's bounds and to a GPU's") {
    const DeviceArray<int> value(1);
    CHECK(run(bounded, 1, threads, value.data()).empty());
    check_mentions(run(bounded, 1, threads + 1, value.data()), {"bounded", "65 threads", "only 64"});
    check_mentions(run(bounded, dim3(1, 65536), 1, value.data()), {"larger in one dimension"});
}

TEST_CASE("it is the PTX that runs") {
    const DeviceArray<int> values(counting_from(0, 4));
    REQUIRE(run(increment<int>, 1, 4, values.data()).empty());
    CHECK(values.values() == counting_from(1, 4));
    REQUIRE(run(altered_increment("add.s32", "sub.s32"), 1, 4, values.data()).empty());
    CHECK(values.values() == counting_from(0, 4));
}

TEST_CASE("an unknown instruction or modifier is named, and the kernel does not start") {
    const DeviceArray<int> value(1);
    check_mentions(run(altered_increment("add.s32", "frob.s32"), 1, 1, value.data()),
                   {"increment<int>", "unknown instruction `frob`"});
    check_mentions(run(altered_increment("add.s32", "add.cc.s32"), 1, 1, value.data()),
                   {"increment<int>", "unknown modifier `.cc`", "add.cc.s32"});
    CHECK(value.values() == std::vector{0});
}

TEST_CASE("without a log, a fault aborts the program and names the kernel and the instruction") {
    int ends[2] = {};
    REQUIRE(pipe(ends) == 0);
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        const rlimit no_core_file{};
        setrlimit(RLIMIT_CORE, &no_core_file);
        std::signal(SIGABRT, SIG_DFL);
        dup2(ends[1], STDERR_FILENO);
        int* null = nullptr;
        void* arguments[] = {&null, &null};
        cudaLaunchKernel(reinterpret_cast<const void*>(copy_one), 1, 1, arguments, 0, nullptr);
        cudaStreamSynchronize(nullptr);
        _exit(0);
    }
    close(ends[1]);
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT));

    std::string message(4096, '\0');
    message.resize(std::max<ssize_t>(read(ends[0], message.data(), message.size()), 0));
    close(ends[0]);
    check_mentions(message, {"copy_one", "ld.global", "thread 0 of block 0"});
}
