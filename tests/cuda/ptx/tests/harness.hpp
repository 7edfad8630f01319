// What the interpreter's own tests use to run a kernel and to see what it did.
#pragma once

#include "cuda/ptx/fault.hpp"
#include "cuda/ptx/launch.hpp"

#include <cuda_runtime.h>
#include <doctest/doctest.h>

#include <deque>
#include <numeric>
#include <string>
#include <vector>

template <class T> class DeviceArray {
public:
    explicit DeviceArray(const std::vector<T>& values) : size_(values.size()) {
        REQUIRE(cudaMalloc(&data_, size_ * sizeof(T)) == cudaSuccess);
        copy(data_, values.data(), cudaMemcpyHostToDevice);
    }
    explicit DeviceArray(std::size_t size) : DeviceArray(std::vector<T>(size)) {}
    DeviceArray(const DeviceArray&) = delete;
    DeviceArray& operator=(const DeviceArray&) = delete;
    ~DeviceArray() { cudaFree(data_); }

    T* data() const { return data_; }

    std::vector<T> values() const {
        std::vector<T> result(size_);
        copy(result.data(), data_, cudaMemcpyDeviceToHost);
        return result;
    }

private:
    void copy(T* to, const T* from, cudaMemcpyKind kind) const {
        REQUIRE(cudaMemcpyAsync(to, from, size_ * sizeof(T), kind, nullptr) == cudaSuccess);
        REQUIRE(cudaStreamSynchronize(nullptr) == cudaSuccess);
    }

    T* data_ = nullptr;
    std::size_t size_;
};

inline std::vector<int> counting_from(int first, std::size_t count) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), first);
    return values;
}

/// Runs a kernel to its end. Returns the message of its fault, or nothing if it had none.
template <class Handle, class... Arguments>
std::string run(Handle* kernel, dim3 grid, dim3 block, Arguments... arguments) {
    const ptx::FaultLog log;
    void* addresses[] = {&arguments..., nullptr};
    const cudaError_t status =
        cudaLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block, addresses, 0, nullptr);
    REQUIRE(cudaStreamSynchronize(nullptr) == cudaSuccess);
    if (!log.messages.empty()) return log.messages.front();
    REQUIRE(status == cudaSuccess);
    return "";
}

/// Registers a kernel that is given as text, and returns its handle.
inline const void* kernel_from(const std::string& text, const std::string& name) {
    static std::deque<std::string> texts;
    const std::string& kept = texts.emplace_back(text);
    ptx::register_kernel(&kept, {name, [&kept] { return std::string_view(kept); }});
    return &kept;
}

/// A kernel named `written`, with this body. Its first instruction puts its one parameter, a pointer, in `data`.
inline const void* kernel_with(const std::string& body) {
    const std::string head = ".entry written(.param .u64 pointer) { .reg .b64 data; ld.param.u64 data, [pointer];";
    return kernel_from(head + body + "}", "written");
}

inline void check_mentions(const std::string& message, std::initializer_list<const char*> parts) {
    for (const std::string part : parts) {
        INFO("the message is \"" << message << "\", and must have \"" << part << "\"");
        CHECK(message.find(part) != std::string::npos);
    }
}
