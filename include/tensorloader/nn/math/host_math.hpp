// What the math of every host architecture shares: its memory.
#pragma once

#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/nn/math/math.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>

namespace tensorloader::nn::detail {

class HostMath : public Math {
public:
    std::shared_ptr<void> allocate(Index bytes) final {
        const auto memory = std::make_shared<HostMemory>(bytes);
        return {memory, memory->data()};
    }
    void upload(const void* host, void* to, Index bytes) final { download(host, to, bytes); }
    void download(const void* from, void* host, Index bytes) final {
        std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(host));
    }
    bool on_host() const final { return true; }
};

/// Clears a target that is to be replaced, so that the parts of a sum can be added to it.
inline void prepare_sum(Target target, Index count) {
    if (target.data != nullptr && !target.add) std::fill_n(target.data, count, 0.F);
}

} // namespace tensorloader::nn::detail
