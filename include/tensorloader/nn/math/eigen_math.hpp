// The Cpu architecture's math, on Eigen. Eigen chooses its instructions when compiled: build with -march=native.
#pragma once

#include <tensorloader/arch/cpu/cpu.hpp>
#include <tensorloader/nn/math/host_math.hpp>

#include <Eigen/Core>

namespace tensorloader::nn::detail {

class EigenMath final : public HostMath {
public:
    void add_product(Operand a, Operand b, float* c) override {
        const Eigen::Map<const Matrix> left(a.data, a.rows, a.columns), right(b.data, b.rows, b.columns);
        Eigen::Map<Matrix> sum(c, a.outer(), b.inner());
        if (a.transposed && b.transposed)
            sum.noalias() += left.transpose() * right.transpose();
        else if (a.transposed)
            sum.noalias() += left.transpose() * right;
        else if (b.transposed)
            sum.noalias() += left * right.transpose();
        else
            sum.noalias() += left * right;
    }

    void add(const float* from, float* to, Index count) override { Out(to, count) += In(from, count); }

    void repeat_row(const float* row, float* matrix, Index rows, Index columns) override {
        for (Index i = 0; i < rows; ++i) Out(matrix + i * columns, columns) = In(row, columns);
    }

    void add_rows(const float* matrix, float* row, Index rows, Index columns) override {
        for (Index i = 0; i < rows; ++i) add(matrix + i * columns, row, columns);
    }

    void activate(Activation kind, const float* x, float* y, Index count) override {
        if (kind == Activation::relu) Out(y, count) = In(x, count).max(0.F);
        if (kind == Activation::sigmoid) Out(y, count) = In(x, count).logistic();
        if (kind == Activation::tanh) Out(y, count) = In(x, count).tanh();
    }

    void activate_backward(Activation kind, const float* y, const float* dy, float* dx, Index count) override {
        const In value(y, count), slope(dy, count);
        if (kind == Activation::relu) Out(dx, count) += slope * value.ceil().min(1.F); // Vectorised, unlike select.
        if (kind == Activation::sigmoid) Out(dx, count) += slope * value * (1 - value);
        if (kind == Activation::tanh) Out(dx, count) += slope * (1 - value.square());
    }

    void softmax_cross_entropy(const CrossEntropyJob& job) override {
        for (Index row = 0; row < job.rows; ++row) {
            const In logits(job.logits + row * job.classes, job.classes);
            const Index label = job.labels[row];
            Eigen::Index best = 0;
            const float top = logits.maxCoeff(&best), sum = (logits - top).exp().sum();
            const float weight = job.weights != nullptr ? job.weights[row] : 1;
            job.tally->loss += weight * (std::log(sum) + (top - logits[label]));
            job.tally->correct += best == label ? 1 : 0;
            if (job.gradient == nullptr) continue;
            Out gradient(job.gradient + row * job.classes, job.classes);
            const float share = weight / static_cast<float>(job.rows);
            gradient = flushed((logits - top).exp() * (share / sum), 1e-20F);
            gradient[label] -= share;
        }
    }

    void sgd(const SgdStep& step, const float* gradient, float* velocity, float* values, Index count) override {
        Out v(velocity, count), w(values, count);
        v = flushed(step.momentum * v + In(gradient, count) + step.decay * w, 1e-20F);
        w -= step.rate * v;
    }

    void adam(const AdamStep& step, const float* gradient, float* mean, float* square, float* values,
              Index count) override {
        for (Index at = 0; at < count; at += 1024) { // Three passes over a piece that stays in cache.
            const Index length = std::min<Index>(1024, count - at);
            const In g(gradient + at, length);
            Out m(mean + at, length), v(square + at, length), w(values + at, length);
            m = flushed(step.beta1 * m + (1 - step.beta1) * g, 1e-20F);
            v = flushed(step.beta2 * v + (1 - step.beta2) * g.square(), 1e-27F);
            w = step.shrink * w - step.rate * m / (v.sqrt() + step.epsilon);
        }
    }

private:
    using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    using In = Eigen::Map<const Eigen::ArrayXf>;
    using Out = Eigen::Map<Eigen::ArrayXf>;

    /// Rounds values far below `tiny` to zero. Moments would otherwise decay into subnormals, which are many times
    /// slower.
    template <class Values> static auto flushed(const Values& values, float tiny) -> decltype(values + tiny - tiny) {
        return values + tiny - tiny;
    }
};

template <> struct MathFor<Cpu> {
    static std::unique_ptr<Math> make(const Cpu& /*arch*/) { return std::make_unique<EigenMath>(); }
};

} // namespace tensorloader::nn::detail
