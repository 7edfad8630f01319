// Convolution as batched matrix products on unfolded images.
#pragma once

#include <tensorloader/nn/math/cuda/unfold.cuh>
#include <tensorloader/nn/math/math.hpp>

#include <algorithm>

namespace tensorloader::nn::detail {

/// `Device` is a Math that can also `execute` an Unfold and a Fold.
template <class Device> class DeviceConvolver {
public:
    explicit DeviceConvolver(Device& device) : device_(device) {}

    void execute(const Convolve& job) {
        const Sizes size(job);
        const Shape y{job.samples, job.groups * job.filters, size.outputs};
        if (job.bias != nullptr) device_.execute(Zip(Term::x, y, {Reading(job.bias, {y[1], 1})}, {job.y}));
        float* matrix = scratch_.reserve(device_, size.chunk * size.matrix);
        for (Index first = 0; first < job.samples; first += size.chunk) {
            const Index samples = std::min(size.chunk, job.samples - first);
            device_.execute(Unfold(job.window, samples * size.planes, job.x + first * size.x, matrix));
            for (Index g = 0; g < job.groups; ++g) {
                const Target result{.data = job.y + first * size.y + g * job.filters * size.outputs,
                                    .add = job.bias != nullptr};
                device_.execute(Product{.a = filters(job, g),
                                        .b = unfolded(job, matrix, g),
                                        .c = result,
                                        .count = samples,
                                        .c_stride = size.y});
            }
        }
    }

    void execute(const ConvolveBack& job) {
        const Sizes size(job);
        const Index weights = job.weights();
        float* matrix = scratch_.reserve(device_, size.chunk * (size.matrix + weights));
        float* sums = matrix + size.chunk * size.matrix;
        for (Index first = 0; first < job.samples; first += size.chunk) {
            const Index samples = std::min(size.chunk, job.samples - first);
            const auto dy = [&](Index g) {
                return Operand{.data = job.dy + first * size.y + g * job.filters * size.outputs,
                               .rows = job.filters,
                               .columns = size.outputs,
                               .stride = size.y};
            };
            if (job.dx.data != nullptr) {
                for (Index g = 0; g < job.groups; ++g)
                    device_.execute(Product{.a = filters(job, g).transpose(),
                                            .b = dy(g),
                                            .c = {matrix + g * job.depth() * size.outputs},
                                            .count = samples,
                                            .c_stride = size.matrix});
                device_.execute(Fold(job.window, samples * size.planes, matrix, job.dx.from(first * size.x)));
            }
            if (job.dw.data == nullptr) continue;
            device_.execute(Unfold(job.window, samples * size.planes, job.x + first * size.x, matrix));
            // Each sample gets a gradient of the weights of its own, and those are then summed.
            for (Index g = 0; g < job.groups; ++g)
                device_.execute(Product{.a = dy(g),
                                        .b = unfolded(job, matrix, g).transpose(),
                                        .c = {sums + g * job.filters * job.depth()},
                                        .count = samples,
                                        .c_stride = weights});
            device_.execute(Zip(Term::x, {samples, weights}, {Reading(sums, {samples, weights})}, {weights},
                                {job.dw.data, job.dw.add || first > 0}));
        }
    }

private:
    /// About 256 MiB of floats are unfolded at once.
    static constexpr Index chunk_floats = Index{1} << 26;

    /// How many elements one sample has in each tensor.
    struct Sizes {
        explicit Sizes(const Convolution& job)
            : outputs(job.window.outputs()), planes(job.groups * job.channels), x(planes * job.window.inputs()),
              y(job.groups * job.filters * outputs), matrix(job.groups * job.depth() * outputs),
              chunk(std::clamp<Index>(chunk_floats / (matrix + job.weights()), 1, job.samples)) {
            if (matrix > max_elements)
                fail({"one sample unfolds into ", matrix, " elements, over the limit of 2^31 - 1."});
        }

        Index outputs; ///< In one plane of y.
        Index planes;  ///< Of x.
        Index x;
        Index y;
        Index matrix;
        Index chunk; ///< How many samples are unfolded at once.
    };

    static Operand filters(const Convolution& job, Index group) {
        return {job.w + group * job.filters * job.depth(), job.filters, job.depth()};
    }

    static Operand unfolded(const Convolution& job, const float* matrix, Index group) {
        const Index size = job.depth() * job.window.outputs();
        return {.data = matrix + group * size,
                .rows = job.depth(),
                .columns = job.window.outputs(),
                .stride = job.groups * size};
    }

    Device& device_;
    MathArray<float> scratch_;
};

} // namespace tensorloader::nn::detail
