// ROOT's TTensorDataLoader, on the library's pool of slots.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/loader/slot_pool.hpp>
#include <tensorloader/tmva/architectures.hpp>
#include <tensorloader/tmva/batch_layout.hpp>
#include <tensorloader/tmva/event_source.hpp>
#include <tensorloader/tmva/growing_ring.hpp>
#include <tensorloader/tmva/kept_data.hpp>
#include <tensorloader/tmva/matrix_source.hpp>
#include <tensorloader/tmva/tensor_batch.hpp>
#include <tensorloader/tmva/transposer.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

namespace tensorloader::tmva {

/// Makes each batch when it is asked for, in the caller's thread. The matrices or events must outlive the loader.
///
/// The loader keeps an order of the samples and a cursor into it. For each batch it leases a slot of a ring, and writes
/// three parts there: the input, the output and the weights. A copy of the loader has its own order and cursor, shares
/// the ring, and may be used in another thread.
///
/// The library can read two kinds of data: matrices, like TensorInput, and events, like TMVAInput_t. A user may take
/// over a part by specialising its CopyTensor member, and must take over all three for any other kind of data.
template <class Data_t, TensorArchitecture Architecture_t> class TTensorDataLoader {
public:
    using Scalar_t = typename Architecture_t::Scalar_t;
    using HostBuffer_t = typename Architecture_t::HostBuffer_t;
    using DeviceBuffer_t = typename Architecture_t::DeviceBuffer_t;
    using Matrix_t = typename Architecture_t::Matrix_t;
    using Tensor_t = typename Architecture_t::Tensor_t;
    using Shape_t = std::vector<std::size_t>;
    using IndexIterator_t = tmva::IndexIterator_t;
    using BatchIterator_t = TTensorBatchIterator<Data_t, Architecture_t>;

    /// As in ROOT 6.18. (depth, height, width) is (1, batch_size, features) for flat samples, which ROOT calls dense,
    /// and (batch_size, channels, pixels) for images. A Data_t converts to `data`, and KeptData says when it is
    /// borrowed.
    TTensorDataLoader(detail::KeptData<Data_t> data, std::size_t samples, std::size_t batch_size, std::size_t depth,
                      std::size_t height, std::size_t width, std::size_t outputs, std::size_t streams = 1)
        : TTensorDataLoader(std::move(data), detail::make_layout(samples, batch_size, {depth, height, width}, outputs),
                            streams) {}

    /// As in ROOT 6.40. `input_layout` is one sample's {channels, height, width}, and `batch_layout` is {depth, height,
    /// width} as above.
    TTensorDataLoader(detail::KeptData<Data_t> data, std::size_t samples, std::size_t batch_size,
                      const Shape_t& input_layout, const Shape_t& batch_layout, std::size_t outputs,
                      std::size_t streams = 1)
        : TTensorDataLoader(std::move(data),
                            detail::make_layout(samples, batch_size, input_layout, batch_layout, outputs), streams) {}

    TTensorDataLoader(const TTensorDataLoader&) = default;
    TTensorDataLoader(TTensorDataLoader&&) noexcept = default;
    /// `fData` is a reference, as in ROOT, and cannot be reassigned. So the whole object is constructed anew.
    TTensorDataLoader& operator=(TTensorDataLoader other) noexcept {
        std::destroy_at(this);
        return *std::construct_at(this, std::move(other));
    }

    // The extension point. Each of these members writes one part, column-major, for the batch whose sample indices
    // start at `samples`. A specialisation must be declared before its first use.
    //
    // The bodies below run only for a member that is not specialised. For the batch that GetTensorBatch is making, they
    // only note their buffer, so that `write_batch_parts` can afterwards fill all such parts in one pass over the data.
    // Any other buffer they fill at once.

    void CopyTensorInput(HostBuffer_t& buffer, IndexIterator_t samples) {
        if (open_batch_ != nullptr && &buffer == &open_batch_->input) {
            open_batch_->left_to_library.input = buffer.data();
            return;
        }
        check_copy_arguments(buffer, layout_.input_size(), samples);
        read_from_source(samples, {.input = buffer.data()});
    }

    void CopyTensorOutput(HostBuffer_t& buffer, IndexIterator_t samples) {
        if (open_batch_ != nullptr && &buffer == &open_batch_->output) {
            open_batch_->left_to_library.output = buffer.data();
            return;
        }
        check_copy_arguments(buffer, layout_.output_size(), samples);
        read_from_source(samples, {.output = buffer.data()});
    }

    void CopyTensorWeights(HostBuffer_t& buffer, IndexIterator_t samples) {
        if (open_batch_ != nullptr && &buffer == &open_batch_->weights) {
            open_batch_->left_to_library.weights = buffer.data();
            return;
        }
        check_copy_arguments(buffer, fBatchSize, samples);
        read_from_source(samples, {.weights = buffer.data()});
    }

    /// An epoch is floor(samples / batch_size) batches from the cursor on: `begin` does not rewind.
    BatchIterator_t begin() { return {*this, 0}; }
    BatchIterator_t end() { return {*this, fNSamples / fBatchSize}; }

    /// Shuffles the current order again. Given the same generator, the order is ROOT's. The cursor stays.
    template <class RNG> void Shuffle(RNG& rng) { std::shuffle(fSampleIndices.begin(), fSampleIndices.end(), rng); }

    /// Makes the batch at the cursor, which wraps around. The cursor advances even if this throws.
    TTensorBatch<Architecture_t> GetTensorBatch() {
        check_not_moved_from();
        const IndexIterator_t samples = advance_batch_cursor();

        // Every handle on the batch shares this lease, so the slot is not reused while one of them lives.
        const std::shared_ptr<detail::Lease> lease = ring_->take();
        ring_->slots().fill(lease->buffers(), [&](std::byte* host_memory) {
            const HostBuffer_t whole(reinterpret_cast<Scalar_t*>(host_memory), layout_.size(), lease);
            write_batch_parts(whole, samples);
        });
        lease->buffers().hand_over(); // With TCuda, this has the stream wait for the copy to the device.

        // The slot's only output holds all three parts. On the host it is the memory just written, and with TCuda its
        // copy on the device.
        auto* values = reinterpret_cast<Scalar_t*>(lease->buffers().outputs[0]);
        const DeviceBuffer_t whole(values, layout_.size(), lease, ring_->slots().access());
        return {Tensor_t(layout_.input_in(whole), layout_),
                Matrix_t(layout_.output_in(whole), fBatchSize, fNOutputFeatures),
                Matrix_t(layout_.weights_in(whole), fBatchSize, 1)};
    }

private:
    using SlotRing = detail::GrowingRing<typename Architecture_t::detail_slots>;

    static constexpr bool library_reads_data = detail::MatrixData<Data_t> || detail::EventData<Data_t>;

    /// The batch whose parts are being offered to the CopyTensor members.
    struct OpenBatch {
        HostBuffer_t input;
        HostBuffer_t output;
        HostBuffer_t weights;
        /// The parts whose members turned out not to be specialised. The others stay null.
        detail::BatchParts<Scalar_t> left_to_library{};
    };

    TTensorDataLoader(detail::KeptData<Data_t> data, detail::BatchLayout layout, std::size_t streams)
        : data_(std::move(data.pointer)), layout_(std::move(layout)), fNStreams(streams) {
        const std::size_t slot_bytes = layout_.size() * sizeof(Scalar_t);
        if constexpr (library_reads_data) {
            layout_.dense = source_reader().is_dense();
            source_reader().check();
        }
        SlotRing::check(slot_bytes, streams);
        if (fNSamples > detail::max_bytes / sizeof(std::size_t))
            detail::fail({"TTensorDataLoader: ", fNSamples, " samples are over the limit of 2^33. Use a DataLoader, ",
                          "whose shuffle needs no table."});
        // nvcc 13.0 crashes if the whole of this constructor is a try block.
        try {
            ring_ = std::make_shared<SlotRing>(slot_bytes, streams);
            fSampleIndices.resize(fNSamples);
        } catch (...) {
            detail::rethrow_as_error("TTensorDataLoader");
        }
        std::iota(fSampleIndices.begin(), fSampleIndices.end(), std::size_t{0});
    }

    /// Returns where the sample indices of the batch at the cursor start, and puts the cursor after that batch.
    IndexIterator_t advance_batch_cursor() {
        fBatchIndex %= fNSamples / fBatchSize;
        const auto first = static_cast<std::ptrdiff_t>(fBatchIndex * fBatchSize);
        ++fBatchIndex;
        return fSampleIndices.begin() + first;
    }

    /// Writes a whole batch: first the user's specialisations write their parts, and then the library writes the rest.
    ///
    /// The library writes its parts together because fetching an event costs more than copying it, so one pass over
    /// the events is faster than three. C++ cannot tell whether a member is specialised, so all three are called, and
    /// each one that is not says so in `left_to_library`.
    void write_batch_parts(const HostBuffer_t& whole, IndexIterator_t samples) {
        OpenBatch batch{
            .input = layout_.input_in(whole), .output = layout_.output_in(whole), .weights = layout_.weights_in(whole)};

        open_batch_ = &batch;
        try {
            CopyTensorInput(batch.input, samples);
            CopyTensorOutput(batch.output, samples);
            CopyTensorWeights(batch.weights, samples);
        } catch (...) {
            open_batch_ = nullptr;
            throw;
        }
        open_batch_ = nullptr;

        if constexpr (library_reads_data) read_from_source(samples, batch.left_to_library);
    }

    /// Writes those of `parts` that are not null, for the batch whose sample indices start at `samples`.
    void read_from_source(IndexIterator_t samples, const detail::BatchParts<Scalar_t>& parts) try {
        source_reader().read(detail::SampleIndices(std::to_address(samples), fBatchSize), parts, transposer_);
    } catch (...) {
        detail::rethrow_as_error("TTensorDataLoader");
    }

    /// The library's reader for this kind of data. It only refers to the data and the layout, so it is cheap to make.
    auto source_reader() const {
        static_assert(
            library_reads_data,
            "Data_t is like neither TensorInput nor TMVAInput_t. Specialise CopyTensorInput, CopyTensorOutput "
            "and CopyTensorWeights for it, and declare them before their first use.");
        check_not_moved_from();
        if constexpr (detail::MatrixData<Data_t>)
            return detail::MatrixSource<Data_t, Architecture_t::detail_reads_by_accessors>(fData, layout_);
        else
            return detail::EventSource<Data_t, Architecture_t::detail_reads_by_accessors>(fData, layout_);
    }

    /// A user who calls a CopyTensor member chooses the buffer and the indices, so either may be wrong.
    void check_copy_arguments(const HostBuffer_t& buffer, std::size_t needed, IndexIterator_t samples) const {
        if (buffer.size() < needed)
            detail::fail({"the buffer holds ", buffer.size(), " elements, but ", needed, " are needed."});
        for (const std::size_t sample : detail::SampleIndices(std::to_address(samples), fBatchSize))
            if (sample >= fNSamples) detail::fail({"there is no sample ", sample, " among ", fNSamples, "."});
    }

    /// A loader that was moved from is known by its empty `sample_shape`.
    void check_not_moved_from() const {
        if (layout_.sample_shape.empty())
            detail::fail({"this loader was moved from. Use the one that it was moved to."});
    }

    std::shared_ptr<const Data_t> data_;
    detail::BatchLayout layout_;
    std::shared_ptr<SlotRing> ring_;
    detail::Transposer transposer_;
    OpenBatch* open_batch_ = nullptr; ///< It is set only while `write_batch_parts` calls the CopyTensor members.

    // Users' specialisations read these by ROOT's names, so they are part of the interface.
    const Data_t& fData = *data_;
    std::size_t fNSamples = layout_.samples;
    std::size_t fBatchSize = layout_.batch_size;
    std::size_t fBatchDepth = layout_.depth;
    std::size_t fBatchHeight = layout_.height;
    std::size_t fBatchWidth = layout_.width;
    std::size_t fNOutputFeatures = layout_.outputs;
    std::size_t fBatchIndex = 0; ///< The cursor, counted in batches.
    std::size_t fNStreams;       ///< How many slots the ring starts with.
    Shape_t fInputLayout = layout_.sample_shape;
    std::vector<std::size_t> fSampleIndices; ///< The order of the samples.
};

} // namespace tensorloader::tmva
