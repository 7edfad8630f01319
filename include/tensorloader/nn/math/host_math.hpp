// What the math of every host architecture shares: memory and labels.
#pragma once

#include <tensorloader/arch/source.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/nn/math/math.hpp>

#include <cstring>

namespace tensorloader::nn::detail {

class HostMath : public Math {
public:
    std::shared_ptr<void> allocate(Index bytes) final {
        const auto memory = std::make_shared<HostMemory>(bytes);
        return {memory, memory->data()};
    }
    void upload(const void* host, void* to, Index bytes) final { std::memcpy(to, host, bytes); }
    void download(const void* from, void* host, Index bytes) final { std::memcpy(host, from, bytes); }
    void zero(void* to, Index bytes) final { std::memset(to, 0, bytes); }

    void read_labels(const void* stored, DType type, Index* labels, Index count, Index classes) final {
        const LabelReader read = label_reader(type);
        for (Index row = 0; row < count; ++row) {
            const double label = read(static_cast<const std::byte*>(stored), row);
            if (label < 0 || label >= static_cast<double>(classes))
                fail({"row ", row, " of the batch has the label ", label, ", but the graph has ", classes,
                      " outputs. Labels count from 0."});
            labels[row] = static_cast<Index>(label);
        }
    }
};

} // namespace tensorloader::nn::detail
