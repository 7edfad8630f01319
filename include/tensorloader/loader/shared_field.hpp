// One field of a batch, for another library's tensor to hold.
#pragma once

#include <tensorloader/loader/batch.hpp>

namespace tensorloader::detail {

/// It has a lease of its own, so the batch's slot stays held for as long as the tensor lives.
struct SharedField {
    /// `caller` is named in errors.
    SharedField(const Lease& batch, std::string_view name, const char* caller)
        : lease(batch.second_lease()), gpu(batch.buffers().gpu) {
        const Index field = find_field(lease.schema(), name);
        if (field < 0)
            fail({caller, ": there is no field \"", name, "\". The batch has ", list_names(lease.schema()), "."});
        dtype = lease.schema()[field].dtype;
        data = find_output(lease, name, dtype, shape);
    }

    Lease lease;
    int gpu;
    DType dtype{};
    Shape shape{};
    std::byte* data = nullptr;
};

} // namespace tensorloader::detail
