// The part of a slot whose size is known only when a batch has been read.
#pragma once

#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/core/schema.hpp>

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

namespace tensorloader::detail {

/// One block that only grows. Growing loses its contents.
class GrowingMemory {
public:
    using Allocate = std::function<std::shared_ptr<std::byte>(Index bytes)>;

    explicit GrowingMemory(Allocate allocate = on_host) : allocate_(std::move(allocate)) {}

    std::byte* data() const { return block_.get(); }
    /// What the last call of `resize` asked for.
    Index size() const { return size_; }

    bool must_grow_for(Index bytes) const { return !block_ || bytes > capacity_; }

    void resize(Index bytes) {
        if (must_grow_for(bytes)) {
            block_ = nullptr; // The old block and the new one are never there together.
            capacity_ = with_room_to_grow(bytes);
            block_ = allocate_(capacity_);
        }
        size_ = bytes;
    }

private:
    static std::shared_ptr<std::byte> on_host(Index bytes) {
        const auto memory = std::make_shared<HostMemory>(bytes);
        return {memory, memory->data()};
    }

    Allocate allocate_;
    std::shared_ptr<std::byte> block_;
    Index capacity_ = 0;
    Index size_ = 0;
};

} // namespace tensorloader::detail
