// One stage of a field on the device: chooses its kernel, holds its coefficients and launches it.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/cpu/chain.hpp>
#include <tensorloader/arch/cuda/elements.cuh>
#include <tensorloader/arch/cuda/kernel.cuh>
#include <tensorloader/arch/cuda/runtime.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/half.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/transform/plan.hpp>

#include <cuda_runtime.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace tensorloader::detail::cuda {

/// Turns a stage's source rows into its output rows, with one launch a batch. kernel.cuh says how the work is divided.
class Expander {
public:
    /// The device that it will run on must be current.
    explicit Expander(const Plan& plan) {
        if (plan.source.shape.elements() > INT32_MAX || plan.output.shape.elements() > INT32_MAX)
            fail({"the field ", describe(plan.output), " is over Cuda's limit of 2^31 - 1 elements a sample."});
        task_.geometry = plan.geometry;
        task_.rules = {.from = plan.source.dtype,
                       .to = plan.output.dtype,
                       .arithmetic = plan.arithmetic,
                       .wide = plan.wide(),
                       .one_hot = plan.classes != 0};
        task_.in_place = !plan.rearranges() && plan.classes == 0;
        task_.stored_row_bytes = bytes_of(plan.source);
        task_.output_row_bytes = bytes_of(plan.output);
        choose_kernel(plan);
        divide_rows_among_threads();
        upload_coefficients(plan);
    }

    /// Queues the kernel. `stored` and `output` are in device memory.
    void launch(const BatchJob& job, const std::byte* stored, const RowMap& rows, std::byte* output,
                cudaStream_t stream) const {
        const Index threads = (job.size * task_.chunks_per_row) << task_.group_bits;
        if (threads == 0) return;

        ExpandTask task = task_;
        task.stored = stored;
        task.output = output;
        task.rows = rows;
        task.valid = job.valid();
        task.size = job.size;
        task.first_position = job.first_position;
        task.key = job.transform_key();

        cudaLaunchConfig_t config{};
        config.gridDim = dim3(static_cast<unsigned>(divide_up(threads, threads_per_block)));
        config.blockDim = dim3(threads_per_block);
        config.stream = stream;
        check(cudaLaunchKernelEx(&config, kernel_, task), {"launching the loader's kernel"});
    }

private:
    static constexpr Index threads_per_block = 256;
    /// The widest store that a thread can make.
    static constexpr int wide_store_bytes = 16;
    /// The largest group is a warp, of 32 threads.
    static constexpr unsigned max_group_bits = 5;

    /// Takes a kernel that is made for the plan's types if there is one, and the general kernel otherwise.
    void choose_kernel(const Plan& plan) {
        const DType from = plan.source.dtype;
        const DType to = plan.output.dtype;
        if (plan.keeps_bits())
            use_kernel_of_size<CopyMaker>(size_of(to));
        else if (plan.classes == 0 && from == DType::u8)
            use_affine_kernel_if_any<std::uint8_t>(to);
        else if (plan.classes == 0 && from == DType::f32)
            use_affine_kernel_if_any<float>(to);
        if (kernel_ == nullptr) use_kernel_of_size<GeneralMaker>(size_of(to));
    }

    template <template <class> class Maker> void use_kernel_of_size(Index element_bytes) {
        if (element_bytes == 1) use_kernel<Maker<std::uint8_t>>();
        if (element_bytes == 2) use_kernel<Maker<std::uint16_t>>();
        if (element_bytes == 4) use_kernel<Maker<std::uint32_t>>();
        if (element_bytes == 8) use_kernel<Maker<std::uint64_t>>();
    }

    template <class From> void use_affine_kernel_if_any(DType to) {
        if (to == DType::f32) use_kernel<AffineMaker<From, float>>();
        if (to == DType::f16) use_kernel<AffineMaker<From, float16>>();
        if (to == DType::bf16) use_kernel<AffineMaker<From, bfloat16>>();
    }

    /// The kernel makes wide stores if every output row starts on such a boundary, and stores single elements if not.
    template <class Maker> void use_kernel() {
        constexpr int element_bytes = sizeof(typename Maker::Bits);
        if (task_.output_row_bytes % wide_store_bytes == 0) {
            kernel_ = expand<Maker, wide_store_bytes / element_bytes>;
            task_.vectors_per_row = static_cast<unsigned>(task_.output_row_bytes / wide_store_bytes);
        } else {
            kernel_ = expand<Maker, 1>;
            task_.vectors_per_row = static_cast<unsigned>(task_.output_row_bytes / element_bytes);
        }
    }

    /// A group is the least power of two that gives each of a row's vectors a thread, but at most a warp.
    void divide_rows_among_threads() {
        const unsigned last_vector = std::max(task_.vectors_per_row, 1U) - 1;
        task_.group_bits = std::min(max_group_bits, static_cast<unsigned>(std::bit_width(last_vector)));
        const unsigned vectors_per_chunk = vectors_per_thread << task_.group_bits;
        task_.chunks_per_row = static_cast<unsigned>(divide_up(task_.vectors_per_row, vectors_per_chunk));
    }

    void upload_coefficients(const Plan& plan) {
        std::vector<DeviceCoefficients> table(plan.coefficients.size());
        for (Index i = 0; i < std::ssize(table); ++i) {
            const Coefficients given = cpu::effective_coefficients(plan, i);
            const double fill = plan.wide() ? given.fill : static_cast<float>(given.fill);
            table[i] = {.a = given.a,
                        .b = given.b,
                        .narrow_a = static_cast<float>(given.a),
                        .narrow_b = static_cast<float>(given.b),
                        .fill = convert_to_bits(plan.output.dtype, fill)};
        }

        const Index bytes = std::ssize(table) * Index{sizeof(DeviceCoefficients)};
        coefficients_ = allocate_device(bytes);
        const Stream stream = make_stream();
        copy(coefficients_.get(), table.data(), bytes, cudaMemcpyHostToDevice, stream.get());
        check(cudaStreamSynchronize(stream.get()), {"uploading coefficients"});

        task_.coefficients = reinterpret_cast<const DeviceCoefficients*>(coefficients_.get());
        task_.coefficient_count = static_cast<unsigned>(table.size());
        task_.coefficient_stride = static_cast<unsigned>(plan.coefficient_stride);
    }

    ExpandTask task_; ///< Only the members that the plan fixes are set.
    void (*kernel_)(ExpandTask) = nullptr;
    DeviceMemory coefficients_;
};

} // namespace tensorloader::detail::cuda
