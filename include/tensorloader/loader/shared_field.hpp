// One field of a batch, for another library's tensor to hold.
#pragma once

#include <tensorloader/loader/batch.hpp>

namespace tensorloader::detail {

/// It keeps the batch's slot leased.
struct SharedField {
    /// `caller` is named in errors.
    SharedField(const Lease& batch, std::string_view name, const char* caller)
        : lease(batch.second_lease()), gpu(batch.buffers().gpu) {
        const Index number = find_field(lease.schema(), name);
        if (number < 0)
            fail({caller, ": there is no field \"", name, "\". The batch has ", list_names(lease.schema()), "."});
        dtype = lease.schema()[number].dtype;
        data = find_output(lease, name, dtype, shape);
    }

    Lease lease;
    int gpu;
    DType dtype{};
    Shape shape{};
    std::byte* data = nullptr;
};

} // namespace tensorloader::detail
