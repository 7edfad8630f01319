// A batch's memory on a device: a pinned buffer and a device buffer.
#pragma once

#include <tensorloader/arch/backend.hpp>
#include <tensorloader/arch/batch_copy.hpp>
#include <tensorloader/arch/cuda/batch_users.hpp>
#include <tensorloader/arch/cuda/runtime.hpp>
#include <tensorloader/arch/host_buffers.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/schema.hpp>

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <utility>

namespace tensorloader::detail::cuda {

/// The sizes of a slot's buffers.
struct SlotBytes {
    Index pinned = 0;
    Index device = 0;
};

/// A clone is just this. A slot of a ring derives from it, and adds how it is filled.
class DeviceBuffers : public Buffers {
public:
    /// The consumer's device must be current. `kernel_inputs` is kept alive for as long as queued work may read it.
    DeviceBuffers(Consumer consumer, const SlotBytes& bytes, std::shared_ptr<const void> kernel_inputs = nullptr)
        : consumer_(consumer), kernel_inputs_(std::move(kernel_inputs)), pinned_(allocate_pinned(bytes.pinned)),
          device_(allocate_device(bytes.device)), users_(consumer) {
        gpu = consumer.device;
    }

    Consumer consumer() const { return consumer_; }
    std::byte* pinned() const { return pinned_.get(); }
    std::byte* device() const { return device_.get(); }

    void use_on(cudaStream_t stream) {
        const DeviceScope scope(consumer_.device);
        users_.add(stream);
    }

    void take_back() noexcept override { users_.end(); }

    std::unique_ptr<Buffers> clone(const Schema& schema, Index rows) const override {
        const DeviceScope scope(consumer_.device);
        const SlotBytes sizes{.pinned = rows * Index{sizeof(Index)}, .device = bytes_of_copy(*this, schema, rows)};
        auto twin = std::make_unique<DeviceBuffers>(consumer_, sizes);
        twin->indices = reinterpret_cast<Index*>(twin->pinned());
        complete_indices();
        std::copy_n(indices, rows, twin->indices);
        copy_batch(*this, schema, rows, twin->device(), *twin, [&](void* to, const void* from, Index bytes) {
            copy_part(to, from, bytes, cudaMemcpyDeviceToDevice);
        });
        return twin;
    }

    /// Copies the first `rows` rows to host memory, and waits for the consumer's stream.
    std::unique_ptr<Buffers> to_host(const Schema& schema, Index rows) const {
        const DeviceScope scope(consumer_.device);
        complete_indices();
        auto result = std::make_unique<HostCopy>(*this, schema, rows, [&](void* to, const void* from, Index bytes) {
            copy_part(to, from, bytes, cudaMemcpyDeviceToHost);
        });
        check(cudaStreamSynchronize(consumer_.stream), {"copying a batch to the host"});
        return result;
    }

protected:
    BatchUsers& users() { return users_; }

private:
    /// Copies on the consumer's stream, so the copy has whatever the caller has written to the batch there.
    void copy_part(void* to, const void* from, Index bytes, cudaMemcpyKind kind) const try {
        copy(to, from, bytes, kind, consumer_.stream);
    } catch (const Error&) {
        tolerate(cudaStreamSynchronize(consumer_.stream)); // The target of the parts before is about to be freed.
        throw;
    }

    Consumer consumer_;
    std::shared_ptr<const void> kernel_inputs_;
    PinnedMemory pinned_;
    DeviceMemory device_;
    BatchUsers users_; ///< It is last, so that it waits for the device before any memory is freed.
};

} // namespace tensorloader::detail::cuda
