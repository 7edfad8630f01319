// The math that operators, losses and optimizers are written against. Each architecture implements it once.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/nn/jobs/convolve.hpp>
#include <tensorloader/nn/jobs/pointwise.hpp>
#include <tensorloader/nn/jobs/pool.hpp>
#include <tensorloader/nn/jobs/product.hpp>
#include <tensorloader/nn/jobs/score.hpp>
#include <tensorloader/nn/jobs/zip.hpp>
#include <tensorloader/nn/math/math_for.hpp>

#include <memory>
#include <span>
#include <variant>
#include <vector>

namespace tensorloader::nn::detail {

/// Any one job.
using AnyJob = std::variant<Zero, Activate, ActivateBack, Drop, SgdUpdate, AdamUpdate, Zip, Product, Softmax,
                            SoftmaxBack, Pool, PoolBack, Convolve, ConvolveBack, Score, AddUp>;

/// A job that can make its elements one at a time, in any order.
template <class T>
concept ElementJob = requires(const T& job) {
    job(job.count);
};

/// Every pointer is into the architecture's memory, except where it says host.
class Math {
public:
    virtual ~Math() = default;

    virtual std::shared_ptr<void> allocate(Index bytes) = 0;
    /// These two wait for earlier work.
    virtual void upload(const void* host, void* to, Index bytes) = 0;
    virtual void download(const void* from, void* host, Index bytes) = 0;

    /// Does the job, or queues it. Once it has seen a job's sizes, it neither allocates nor waits for a device.
    virtual void run(const AnyJob& job) = 0;

    virtual bool on_host() const = 0;
    /// Throws if this math's work would not be ordered after the making of the batch.
    virtual void check_batch(const Buffers& /*batch*/) const {}
};

/// An array in the architecture's memory that only grows. Growing loses its contents.
template <class T> class MathArray {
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
        math.run(Zero{reserve(math, count), count});
        return data();
    }

private:
    std::shared_ptr<void> memory_;
    Index capacity_ = 0;
};

inline std::vector<float> download(Math& math, const float* from, Index count) {
    std::vector<float> values(count);
    math.download(from, values.data(), count * Index{sizeof(float)});
    return values;
}

inline void upload(Math& math, std::span<const float> values, float* to) {
    math.upload(values.data(), to, static_cast<Index>(values.size_bytes()));
}

} // namespace tensorloader::nn::detail
