// Defines the entry point of loop_math.hpp.
#pragma once

#include <tensorloader/nn/math/host_math.hpp>
#include <tensorloader/nn/math/loop_math.hpp>

#include <concepts>
#include <memory>
#include <variant>

namespace tensorloader::nn::detail {

class LoopMath final : public HostMath {
public:
    void run(const AnyJob& job) override {
        std::visit([](const auto& kind) { execute(kind); }, job);
    }

private:
    template <ElementJob Kind> static void execute(const Kind& job) {
        for (Index i = 0; i < job.count; ++i) job(i);
    }

    static void execute(const Product& job) {
        const Index rows = job.a.used_rows();
        const Index columns = job.b.used_columns();
        for (Index n = 0; n < job.count; ++n) {
            const Operand a = job.a.at(n);
            const Operand b = job.b.at(n);
            const Target c = job.c.from(n * job.c_stride);
            prepare_sum(c, rows * columns);
            for (Index i = 0; i < rows; ++i)
                for (Index k = 0; k < a.used_columns(); ++k) {
                    const float left = job.alpha * at(a, i, k);
                    for (Index j = 0; j < columns; ++j) c.data[i * columns + j] += left * at(b, k, j);
                }
        }
    }

    static void execute(const Convolve& job) {
        const Index filters = job.groups * job.filters;
        const Index outputs = job.window.outputs();
        for (Index i = 0; i < job.samples * filters * outputs; ++i)
            job.y[i] = job.bias != nullptr ? job.bias[i / outputs % filters] : 0;
        for_each_term(job, [&](Index x, Index w, Index y) { job.y[y] += job.x[x] * job.w[w]; });
    }

    static void execute(const ConvolveBack& job) {
        prepare_sum(job.dx, job.samples * job.groups * job.channels * job.window.inputs());
        prepare_sum(job.dw, job.weights());
        for_each_term(job, [&](Index x, Index w, Index y) {
            if (job.dx.data != nullptr) job.dx.data[x] += job.dy[y] * job.w[w];
            if (job.dw.data != nullptr) job.dw.data[w] += job.dy[y] * job.x[x];
        });
    }

    /// Visits the places in x, w and y of each product.
    template <std::invocable<Index, Index, Index> Visit>
    static void for_each_term(const Convolution& job, Visit visit) {
        const Slide& rows = job.window.rows;
        const Slide& columns = job.window.columns;
        for (Index sample = 0; sample < job.samples; ++sample)
            for (Index w = 0; w < job.weights(); ++w) {
                Index filter = w;
                const Index tap_column = peel(filter, columns.kernel);
                const Index tap_row = peel(filter, rows.kernel);
                const Index channel = peel(filter, job.channels);
                const Index x_plane = (sample * job.groups + filter / job.filters) * job.channels + channel;
                const Index y_plane = sample * job.groups * job.filters + filter;
                for (Index r = 0; r < rows.out; ++r)
                    for (Index c = 0; c < columns.out; ++c) {
                        const Index row = rows.source(r, tap_row);
                        const Index column = columns.source(c, tap_column);
                        if (rows.holds(row) && columns.holds(column))
                            visit((x_plane * rows.in + row) * columns.in + column, w,
                                  (y_plane * rows.out + r) * columns.out + c);
                    }
            }
    }

    static float at(const Operand& matrix, Index row, Index column) {
        return matrix.transposed ? matrix.data[column * matrix.columns + row]
                                 : matrix.data[row * matrix.columns + column];
    }
};

TENSORLOADER_ENTRY std::shared_ptr<Math> MathFor<Reference>::make(const Reference& /*arch*/, int /*threads*/) {
    return std::make_shared<LoopMath>();
}

} // namespace tensorloader::nn::detail
