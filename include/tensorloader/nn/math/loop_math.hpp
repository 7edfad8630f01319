// The Reference architecture's math: plain loops.
#pragma once

#include <tensorloader/arch/reference/reference.hpp>
#include <tensorloader/nn/math/host_math.hpp>

#include <algorithm>
#include <cmath>

namespace tensorloader::nn::detail {

class LoopMath final : public HostMath {
public:
    void add_product(Operand a, Operand b, float* c) override {
        const Index columns = b.inner();
        for (Index i = 0; i < a.outer(); ++i)
            for (Index k = 0; k < a.inner(); ++k) {
                const float left = at(a, i, k);
                for (Index j = 0; j < columns; ++j) c[i * columns + j] += left * at(b, k, j);
            }
    }

    void add(const float* from, float* to, Index count) override {
        for (Index i = 0; i < count; ++i) to[i] += from[i];
    }

    void repeat_row(const float* row, float* matrix, Index rows, Index columns) override {
        for (Index i = 0; i < rows; ++i) std::copy_n(row, columns, matrix + i * columns);
    }

    void add_rows(const float* matrix, float* row, Index rows, Index columns) override {
        for (Index i = 0; i < rows; ++i) add(matrix + i * columns, row, columns);
    }

    void activate(Activation kind, const float* x, float* y, Index count) override {
        for (Index i = 0; i < count; ++i) {
            if (kind == Activation::relu) y[i] = x[i] < 0 ? 0 : x[i];
            if (kind == Activation::sigmoid) y[i] = 1 / (1 + std::exp(-x[i]));
            if (kind == Activation::tanh) y[i] = std::tanh(x[i]);
        }
    }

    void activate_backward(Activation kind, const float* y, const float* dy, float* dx, Index count) override {
        for (Index i = 0; i < count; ++i) {
            if (kind == Activation::relu) dx[i] += y[i] > 0 ? dy[i] : 0;
            if (kind == Activation::sigmoid) dx[i] += dy[i] * y[i] * (1 - y[i]);
            if (kind == Activation::tanh) dx[i] += dy[i] * (1 - y[i] * y[i]);
        }
    }

    void softmax_cross_entropy(const CrossEntropyJob& job) override {
        for (Index row = 0; row < job.rows; ++row) {
            const float *logits = job.logits + row * job.classes,
                        *best = std::max_element(logits, logits + job.classes);
            const double weight = job.weights != nullptr ? job.weights[row] : 1, top = *best;
            const Index label = job.labels[row];
            double sum = 0;
            for (Index c = 0; c < job.classes; ++c) sum += std::exp(logits[c] - top);
            job.tally->loss += weight * (std::log(sum) + top - logits[label]);
            job.tally->correct += best - logits == label ? 1 : 0;
            for (Index c = 0; job.gradient != nullptr && c < job.classes; ++c)
                job.gradient[row * job.classes + c] = static_cast<float>(
                    weight * (std::exp(logits[c] - top) / sum - (c == label ? 1 : 0)) / static_cast<double>(job.rows));
        }
    }

    void sgd(const SgdStep& step, const float* gradient, float* velocity, float* values, Index count) override {
        for (Index i = 0; i < count; ++i) {
            velocity[i] = step.momentum * velocity[i] + gradient[i] + step.decay * values[i];
            values[i] -= step.rate * velocity[i];
        }
    }

    void adam(const AdamStep& step, const float* gradient, float* mean, float* square, float* values,
              Index count) override {
        for (Index i = 0; i < count; ++i) {
            mean[i] = step.beta1 * mean[i] + (1 - step.beta1) * gradient[i];
            square[i] = step.beta2 * square[i] + (1 - step.beta2) * gradient[i] * gradient[i];
            values[i] = step.shrink * values[i] - step.rate * mean[i] / (std::sqrt(square[i]) + step.epsilon);
        }
    }

private:
    static float at(const Operand& m, Index row, Index column) {
        return m.transposed ? m.data[column * m.columns + row] : m.data[row * m.columns + column];
    }
};

template <> struct MathFor<Reference> {
    static std::unique_ptr<Math> make(const Reference& /*arch*/) { return std::make_unique<LoopMath>(); }
};

} // namespace tensorloader::nn::detail
