// What a pipeline has if its rows are mixed.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/batch_memory.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/dataset/scratch_stack.hpp>

#include <cstddef>
#include <memory>

namespace tensorloader::detail {

class Backend;
class Buffers;
struct MixRule;

/// A batch may start or end between the two rows of a pair. These are the rows that it then needs from other batches,
/// unmixed and in host memory. Each is a batch of one row, or null.
struct Neighbours {
    const BatchMemory* before = nullptr;
    const BatchMemory* after = nullptr;
    /// Their memory, which is kept from one batch to the next.
    std::shared_ptr<Buffers> room[2];
};

/// Mixes each row with the one at the position p xor 1.
class Mixer {
public:
    Mixer(std::size_t image_field, std::size_t label_field) : image(image_field), label(label_field) {}
    virtual ~Mixer() = default;

    virtual const MixRule& rule() const = 0;

    /// Has `host` make the rows that the job needs from other batches.
    virtual void make_neighbours(const BatchJob& job, const AnyOrder& order, Index dataset_size, const Backend& host,
                                 Neighbours& neighbours) const = 0;

    /// Mixes `count` rows from `first` on, in place. They must not start or end inside a pair of the batch's rows.
    virtual void mix(const BatchJob& job, const BatchMemory& batch, Index first, Index count, Isa isa,
                     ScratchStack& scratch) const = 0;

    /// The fields that are mixed.
    const std::size_t image;
    const std::size_t label;
};

} // namespace tensorloader::detail
