// One field's plan on the device: chooses its kernel, holds its coefficients and launches it.
#pragma once

#include <tensorloader/arch/cpu/chain.hpp>
#include <tensorloader/arch/cpu/kernel.hpp>
#include <tensorloader/arch/cuda/kernel.cuh>
#include <tensorloader/arch/cuda/runtime.cuh>

namespace tensorloader::detail::cuda {

class Expander {
public:
    /// The plan's device is current.
    explicit Expander(const Plan& plan) {
        if (plan.source.shape.elements() > INT32_MAX || plan.output.shape.elements() > INT32_MAX)
            fail({"the field ", describe(plan.output), " is over Cuda's limit of 2^31 - 1 elements a sample."});
        task_.geometry = plan.geometry;
        task_.rules = {plan.source.dtype, plan.output.dtype, plan.arithmetic, plan.wide(), plan.classes != 0};
        task_.in_place = !plan.rearranges() && plan.classes == 0;
        task_.stored_bytes = bytes_of(plan.source), task_.output_bytes = bytes_of(plan.output);
        choose_kernel(plan);
        task_.group_bits = std::min(5U, static_cast<unsigned>(std::bit_width(std::max(task_.vectors, 1U) - 1)));
        task_.chunks = static_cast<unsigned>(divide_up(task_.vectors, vectors_per_thread << task_.group_bits));
        upload_channels(plan);
    }

    void launch(const BatchJob& job, const std::byte* stored, const RowMap& rows, std::byte* output,
                cudaStream_t stream) const {
        constexpr Index block = 256;
        const Index threads = job.size * task_.chunks << task_.group_bits;
        if (threads == 0) return;
        Task task = task_;
        task.stored = stored, task.output = output, task.rows = rows;
        task.valid = job.valid(), task.size = job.size, task.first_position = job.first_position;
        task.key = job.transform_key();
        cudaLaunchConfig_t config{};
        config.gridDim = dim3(static_cast<unsigned>(divide_up(threads, block)));
        config.blockDim = dim3(block);
        config.stream = stream;
        check(cudaLaunchKernelEx(&config, kernel_, task), {"launching the loader's kernel"});
    }

private:
    /// Stores 16 bytes at a time if every row starts on such a boundary.
    template <class Element> void use() {
        constexpr int size = sizeof(typename Element::Bits);
        const bool whole = task_.output_bytes % 16 == 0;
        kernel_ = whole ? expand<Element, 16 / size> : expand<Element, 1>;
        task_.vectors = static_cast<unsigned>(task_.output_bytes / (whole ? 16 : size));
    }

    template <template <class> class Element> void use_by_size(Index size) {
        if (size == 1) use<Element<std::uint8_t>>();
        if (size == 2) use<Element<std::uint16_t>>();
        if (size == 4) use<Element<std::uint32_t>>();
        if (size == 8) use<Element<std::uint64_t>>();
    }

    template <class From> void use_affine(DType to) {
        if (to == DType::f32) use<Affine<From, float>>();
        if (to == DType::f16) use<Affine<From, float16>>();
        if (to == DType::bf16) use<Affine<From, bfloat16>>();
    }

    void choose_kernel(const Plan& plan) {
        const DType from = plan.source.dtype, to = plan.output.dtype;
        if (plan.keeps_bits())
            use_by_size<Keep>(size_of(to));
        else if (plan.classes == 0 && from == DType::u8)
            use_affine<std::uint8_t>(to);
        else if (plan.classes == 0 && from == DType::f32)
            use_affine<float>(to);
        if (kernel_ == nullptr) use_by_size<General>(size_of(to));
    }

    void upload_channels(const Plan& plan) {
        std::vector<Channel> channels(plan.coefficients.size());
        for (Index i = 0; i < std::ssize(channels); ++i) {
            const Coefficients c = cpu::effective_coefficients(plan, i);
            const double fill = plan.wide() ? c.fill : static_cast<float>(c.fill);
            channels[i] = {c.a, c.b, static_cast<float>(c.a), static_cast<float>(c.b),
                           convert_to_bits(plan.output.dtype, fill)};
        }
        const Index bytes = std::ssize(channels) * Index{sizeof(Channel)};
        channels_ = allocate_device(bytes);
        const Stream stream = make_stream();
        copy(channels_.get(), channels.data(), bytes, cudaMemcpyHostToDevice, stream.get());
        check(cudaStreamSynchronize(stream.get()), {"uploading coefficients"});
        task_.channels = reinterpret_cast<const Channel*>(channels_.get());
        task_.channel_count = static_cast<unsigned>(channels.size());
        task_.channel_stride = static_cast<unsigned>(plan.coefficient_stride);
    }

    Task task_;
    void (*kernel_)(Task) = nullptr;
    DeviceMemory channels_;
};

} // namespace tensorloader::detail::cuda
