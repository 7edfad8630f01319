// A cuBLAS handle on one stream, for row-major products.
#pragma once

#include <tensorloader/arch/cuda/runtime.hpp>
#include <tensorloader/nn/jobs/product.hpp>

#include <cublas_v2.h>

#include <memory>
#include <new>

namespace tensorloader::nn::detail {

/// Its device must be the current one, except when it is destroyed. It keeps cuBLAS's default math mode, which does not
/// round to TF32.
class Blas {
public:
    Blas(int device, cudaStream_t stream) : handle_(nullptr, Destroy{device}) {
        cublasHandle_t handle = nullptr;
        check(cublasCreate(&handle), "starting");
        handle_.reset(handle);
        check(cublasSetStream(handle, stream), "choosing its stream");
        // With its own workspace cuBLAS allocates nothing later. Choosing a stream resets it, so this comes second.
        check(cublasSetWorkspace(handle, workspace_.get(), workspace_bytes), "taking its workspace");
    }

    /// cuBLAS is column-major, so it is asked for the transpose: b' * a'. No extent is 0.
    void run(const Product& job) const {
        const auto operation = [](const Operand& matrix) { return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
        const auto narrow = [](Index extent) { return static_cast<int>(extent); };
        const float beta = job.c.add ? 1 : 0;
        check(cublasSgemmStridedBatched(handle_.get(), operation(job.b), operation(job.a), narrow(job.b.used_columns()),
                                        narrow(job.a.used_rows()), narrow(job.a.used_columns()), &job.alpha, job.b.data,
                                        narrow(job.b.columns), job.b.stride, job.a.data, narrow(job.a.columns),
                                        job.a.stride, &beta, job.c.data, narrow(job.b.used_columns()), job.c_stride,
                                        narrow(job.count)),
              "multiplying matrices");
    }

private:
    /// What cuBLAS's manual recommends for Hopper, which is the most that it does for any GPU.
    static constexpr Index workspace_bytes = Index{32} << 20;

    /// cublasDestroy works on the current device. On a thread that is new to CUDA, it would make a context on device 0.
    struct Destroy {
        void operator()(cublasHandle_t handle) const {
            const cuda::DeviceScope scope(device, std::nothrow);
            cublasDestroy(handle);
        }

        int device;
    };

    static void check(cublasStatus_t status, const char* doing) {
        if (status != CUBLAS_STATUS_SUCCESS)
            fail({"cuBLAS failed while ", doing, ": ", cublasGetStatusName(status),
                  ". The device may be out of memory, or earlier work on it may have failed."});
    }

    cuda::DeviceMemory workspace_ = cuda::allocate_device(workspace_bytes);
    std::unique_ptr<cublasContext, Destroy> handle_;
};

} // namespace tensorloader::nn::detail
