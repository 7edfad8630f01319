// What a stage can do beyond its plan's formula. The steps that need these define them, so a program without such steps
// has none of their code.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/dataset/scratch_stack.hpp>
#include <tensorloader/transform/box.hpp>

#include <cstddef>
#include <memory>
#include <vector>

namespace tensorloader::detail {

struct Erasure;
struct Plan;
struct Resizing;

/// Says that a sample is bad in itself. Only a stage that decodes throws it, and it becomes a rejection.
class BadSample : public Error {
public:
    using Error::Error;
};

[[noreturn]] TENSORLOADER_COLD inline void reject_sample(std::initializer_list<Piece> reason) {
    throw BadSample(printable(join(reason)));
}

/// What a backend gives an Operation for one sample.
class SampleContext {
public:
    SampleContext(Key sample_key, Isa instructions, ScratchStack& memory)
        : sample(sample_key), isa(instructions), scratch(memory) {}

    /// Runs one of the operation's `inner_plans` on this sample, in the backend's own way.
    virtual void run_plan(const Plan& plan, const std::byte* source, std::byte* output) const = 0;

    const Key sample; ///< Keys the sample's draws.
    const Isa isa;
    ScratchStack& scratch;

protected:
    ~SampleContext() = default;
};

/// A stage that is no formula, such as a resize followed by changes of colour. The host runs it a sample at a time.
class Operation {
public:
    virtual ~Operation() = default;

    virtual void run(const std::byte* source, std::byte* output, const SampleContext& context) const = 0;

    /// If the operation is nothing but one resize, which a device can do too, this says how. Otherwise it is null.
    virtual const Resizing* resizing() const = 0;

    /// For one that decodes: the size of the image that `source` holds. It throws a BadSample if there is none.
    virtual ImageSize decoded_size(const std::byte* /*source*/) const { return {}; }

    /// The plans in the branches of its `maybe` and `one_of` steps.
    std::vector<std::shared_ptr<const Plan>> inner_plans;
};

/// Paints a box over the output of a plan.
class Eraser {
public:
    virtual ~Eraser() = default;

    virtual const Erasure& erasure() const = 0;
    virtual Box box(Key sample) const = 0;
    /// Writes the plan's `erased` values to that box of one sample.
    virtual void paint(const Plan& plan, Key sample, std::byte* output) const = 0;
};

} // namespace tensorloader::detail
