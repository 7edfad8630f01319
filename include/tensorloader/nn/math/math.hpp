// The math that operators, losses and optimizers are written against. Each architecture implements it once.
#pragma once

#include <tensorloader/core/dtype.hpp>

#include <cstddef>
#include <memory>

namespace tensorloader::nn::detail {

using namespace tensorloader::detail;

/// A row-major matrix of `rows` x `columns` as stored, to be used as it is or transposed.
struct Operand {
    const float* data;
    Index rows, columns;
    bool transposed = false;

    Index outer() const { return transposed ? columns : rows; }
    Index inner() const { return transposed ? rows : columns; }
};

enum class Activation { relu, sigmoid, tanh };

/// Sums over the rows that a loss has seen. It lives in the architecture's memory.
struct Tally {
    double loss = 0;
    Index correct = 0;
};

struct CrossEntropyJob {
    const float* logits;
    Index rows, classes;
    const Index* labels;  ///< In range.
    const float* weights; ///< Null means ones.
    float* gradient;      ///< Of the mean over the rows. Null if it is not wanted.
    Tally* tally;
};

struct SgdStep {
    float rate, momentum, decay;
};

/// `rate` and `epsilon` have the bias corrections folded in.
struct AdamStep {
    float rate, beta1, beta2, epsilon, shrink;
};

/// Every pointer is into the architecture's memory, except where it says host.
class Math {
public:
    virtual ~Math() = default;

    virtual std::shared_ptr<void> allocate(Index bytes) = 0;
    virtual void upload(const void* host, void* to, Index bytes) = 0;
    virtual void download(const void* from, void* host, Index bytes) = 0;
    virtual void zero(void* to, Index bytes) = 0;

    /// c += a * b
    virtual void add_product(Operand a, Operand b, float* c) = 0;
    /// to += from
    virtual void add(const float* from, float* to, Index count) = 0;
    /// Sets each row of `matrix` to `row`.
    virtual void repeat_row(const float* row, float* matrix, Index rows, Index columns) = 0;
    /// Adds each row of `matrix` to `row`.
    virtual void add_rows(const float* matrix, float* row, Index rows, Index columns) = 0;

    virtual void activate(Activation kind, const float* x, float* y, Index count) = 0;
    /// dx += dy * f'(x), worked out from y = f(x).
    virtual void activate_backward(Activation kind, const float* y, const float* dy, float* dx, Index count) = 0;

    /// Widens integer labels, and throws if one is outside [0, classes).
    virtual void read_labels(const void* stored, DType type, Index* labels, Index count, Index classes) = 0;
    virtual void softmax_cross_entropy(const CrossEntropyJob& job) = 0;

    virtual void sgd(const SgdStep& step, const float* gradient, float* velocity, float* values, Index count) = 0;
    virtual void adam(const AdamStep& step, const float* gradient, float* mean, float* square, float* values,
                      Index count) = 0;
};

/// Specialised for each architecture, with `make(arch)`.
template <class Arch> struct MathFor {};

/// An array in the architecture's memory that only grows. Growing loses its contents.
template <class T> class Array {
public:
    T* data() const { return static_cast<T*>(memory_.get()); }

    T* reserve(Math& math, Index count) {
        if (count > capacity_) {
            memory_ = math.allocate(count * Index{sizeof(T)});
            capacity_ = count;
        }
        return data();
    }

    T* zeroed(Math& math, Index count) {
        if (count > 0) math.zero(reserve(math, count), count * Index{sizeof(T)});
        return data();
    }

private:
    std::shared_ptr<void> memory_;
    Index capacity_ = 0;
};

} // namespace tensorloader::nn::detail
