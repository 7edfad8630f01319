// Convolution as batched matrix products on unfolded images.
#pragma once

#include <tensorloader/nn/math/math.hpp>

namespace tensorloader::nn::detail {

/// [planes, inputs] to [planes, taps, outputs].
struct Unfold {
    Window window;
    const float* x;
    float* matrix;
    Index count;

    TENSORLOADER_HOST_DEVICE void operator()(Index i) const {
        Index plane = i;
        const Index c = peel(plane, window.columns.out), r = peel(plane, window.rows.out);
        const Index column = window.columns.source(c, peel(plane, window.columns.kernel));
        const Index row = window.rows.source(r, peel(plane, window.rows.kernel));
        const bool inside = window.rows.holds(row) && window.columns.holds(column);
        matrix[i] = inside ? x[plane * window.inputs() + row * window.columns.in + column] : 0;
    }
};

/// The way back: each input sums the elements that stand for it.
struct Fold {
    Window window;
    const float* matrix;
    Target x;
    Index count;

    TENSORLOADER_HOST_DEVICE void operator()(Index i) const {
        Index plane = i;
        const Index column = peel(plane, window.columns.in), row = peel(plane, window.rows.in);
        const Range down = window.rows.over(row), across = window.columns.over(column);
        float sum = 0;
        for (Index r = down.first; r < down.end; ++r)
            for (Index c = across.first; c < across.end; ++c) {
                const Index tap_row = window.rows.tap_on(row, r), tap_column = window.columns.tap_on(column, c);
                const Index line = plane * window.taps() + tap_row * window.columns.kernel + tap_column;
                if (tap_row >= 0 && tap_column >= 0)
                    sum += matrix[line * window.outputs() + r * window.columns.out + c];
            }
        x.put(i, sum);
    }
};

/// `Device` is a Math that can also `execute` the two jobs above.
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
            device_.execute(Unfold{job.window, job.x + first * size.x, matrix, samples * size.matrix});
            for (Index g = 0; g < job.groups; ++g)
                device_.execute(Product{filters(job, g),
                                        unfolded(job, matrix, g),
                                        {job.y + first * size.y + g * job.filters * size.outputs, job.bias != nullptr},
                                        1,
                                        samples,
                                        size.y});
        }
    }

    void execute(const ConvolveBack& job) {
        const Sizes size(job);
        const Index weights = job.weights();
        float *matrix = scratch_.reserve(device_, size.chunk * (size.matrix + weights)),
              *sums = matrix + size.chunk * size.matrix;
        for (Index first = 0; first < job.samples; first += size.chunk) {
            const Index samples = std::min(size.chunk, job.samples - first);
            const auto dy = [&](Index g) {
                return Operand{job.dy + first * size.y + g * job.filters * size.outputs, job.filters, size.outputs,
                               false, size.y};
            };
            if (job.dx.data != nullptr) {
                for (Index g = 0; g < job.groups; ++g)
                    device_.execute(Product{filters(job, g).transpose(),
                                            dy(g),
                                            {matrix + g * job.depth() * size.outputs},
                                            1,
                                            samples,
                                            size.matrix});
                device_.execute(Fold{job.window, matrix, job.dx.from(first * size.x), samples * size.x});
            }
            if (job.dw.data == nullptr) continue;
            device_.execute(Unfold{job.window, job.x + first * size.x, matrix, samples * size.matrix});
            for (Index g = 0; g < job.groups; ++g)
                device_.execute(Product{dy(g),
                                        unfolded(job, matrix, g).transpose(),
                                        {sums + g * job.filters * job.depth()},
                                        1,
                                        samples,
                                        weights});
            device_.execute(Zip(Term::x, {samples, weights}, {Reading(sums, {samples, weights})}, {weights},
                                {job.dw.data, job.dw.add || first > 0}));
        }
    }

private:
    /// The elements of one sample, and how many samples are unfolded at once: about 256 MiB.
    struct Sizes {
        explicit Sizes(const Convolution& job)
            : outputs(job.window.outputs()), x(job.groups * job.channels * job.window.inputs()),
              y(job.groups * job.filters * outputs), matrix(job.groups * job.depth() * outputs),
              chunk(std::clamp<Index>((Index{1} << 26) / (matrix + job.weights()), 1, job.samples)) {
            if (matrix > max_elements)
                fail({"one sample unfolds into ", matrix, " elements, over the limit of 2^31 - 1."});
        }

        Index outputs, x, y, matrix, chunk;
    };

    static Operand filters(const Convolution& job, Index group) {
        return {job.w + group * job.filters * job.depth(), job.filters, job.depth()};
    }

    static Operand unfolded(const Convolution& job, const float* matrix, Index group) {
        const Index size = job.depth() * job.window.outputs();
        return {matrix + group * size, job.depth(), job.window.outputs(), false, job.groups * size};
    }

    Device& device_;
    Array<float> scratch_;
};

} // namespace tensorloader::nn::detail
