// The Cuda architecture's math: cuBLAS for products, kernels of our own for Zip and AddUp, and Thrust for the rest.
// All of it is queued on the loader's stream.
#pragma once

#include <tensorloader/arch/cuda/cuda.cuh>
#include <tensorloader/nn/math/cuda/add_up.cuh>
#include <tensorloader/nn/math/cuda/blas.cuh>
#include <tensorloader/nn/math/cuda/convolve.cuh>
#include <tensorloader/nn/math/cuda/launch.cuh>
#include <tensorloader/nn/math/cuda/zip.cuh>

#include <cstddef>
#include <memory>
#include <new>
#include <variant>

namespace tensorloader::nn::detail {

/// Clears this thread's last error, which the caller may have left by a failure of its own, such as a cudaMalloc that
/// was too large. Thrust would take it for a failure to find the current device, and throw cudaErrorInvalidDevice.
/// An error that has broken the device is not lost, because every later call returns it again.
inline void forget_callers_error() { cudaGetLastError(); }

/// It uses no atomics, so each run gives the same bits.
class CudaMath final : public Math {
public:
    /// The consumer's device must be the current one.
    explicit CudaMath(cuda::Consumer consumer) : consumer_(consumer), blas_(consumer.device, consumer.stream) {}
    ~CudaMath() override {
        const cuda::DeviceScope scope(consumer_.device, std::nothrow);
        cuda::tolerate(cudaStreamSynchronize(consumer_.stream));
    }

    std::shared_ptr<void> allocate(Index bytes) override {
        const cuda::DeviceScope scope(consumer_.device);
        cuda::DeviceMemory memory = cuda::allocate_device(bytes);
        const auto release = [consumer = consumer_, free = memory.get_deleter()](std::byte* data) {
            const cuda::DeviceScope own_device(consumer.device, std::nothrow);
            cuda::tolerate(cudaStreamSynchronize(consumer.stream)); // Queued work may still use it.
            free(data);
        };
        return {memory.release(), release};
    }

    void upload(const void* host, void* to, Index bytes) override { transfer(to, host, bytes, cudaMemcpyHostToDevice); }
    void download(const void* from, void* host, Index bytes) override {
        transfer(host, from, bytes, cudaMemcpyDeviceToHost);
    }

    void run(const AnyJob& job) override {
        const cuda::DeviceScope scope(consumer_.device);
        forget_callers_error();
        std::visit([this](const auto& kind) { this->execute(kind); }, job);
    }

    bool on_host() const override { return false; }

    void check_batch(const Buffers& batch) const override {
        const cuda::Consumer theirs = static_cast<const cuda::DeviceBuffers&>(batch).consumer();
        if (theirs.device != consumer_.device || theirs.stream != consumer_.stream)
            fail({"the batch is for another stream or device than the model's. Give the loader and the model the same "
                  "Cuda{}."});
    }

    template <ElementJob Kind> void execute(const Kind& job) { launch_elements(job, consumer_.stream); }
    void execute(const AddUp& job) { launch_add_up(job, consumer_.stream); }
    void execute(const Zip& job) { zipper_.execute(job); }
    void execute(const Convolve& job) { convolver_.execute(job); }
    void execute(const ConvolveBack& job) { convolver_.execute(job); }

    void execute(const Product& job) {
        const Index size = job.a.used_rows() * job.b.used_columns();
        if (size > 0 && job.count > 0 && job.a.used_columns() > 0) {
            blas_.run(job);
        } else if (!job.c.add) {
            // cuBLAS takes no empty matrix, and a sum of no terms is zero.
            for (Index n = 0; n < job.count; ++n) execute(Zero{job.c.data + n * job.c_stride, size});
        }
    }

private:
    void transfer(void* to, const void* from, Index bytes, cudaMemcpyKind kind) const {
        const cuda::DeviceScope scope(consumer_.device);
        cuda::copy(to, from, bytes, kind, consumer_.stream);
        cuda::check(cudaStreamSynchronize(consumer_.stream), {"waiting for the net's work"});
    }

    cuda::Consumer consumer_;
    Blas blas_;
    DeviceConvolver<CudaMath> convolver_{*this};
    DeviceZipper zipper_{*this, consumer_.stream};
};

template <> struct MathFor<Cuda> {
    static std::shared_ptr<Math> make(const Cuda& arch, int /*threads*/) {
        const cuda::Consumer consumer{ArchTraits<Cuda>::choose_device(arch), arch.stream};
        const cuda::DeviceScope scope(consumer.device);
        forget_callers_error();
        return std::make_shared<CudaMath>(consumer);
    }
};

} // namespace tensorloader::nn::detail
