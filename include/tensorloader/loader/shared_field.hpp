// One field of a batch, for another library's tensor to hold.
#pragma once

#include <tensorloader/loader/batch.hpp>

namespace tensorloader::detail {

/// It has a lease of its own, so the batch's slot stays held for as long as the tensor lives.
struct SharedField : FieldView {
    /// `caller` is named in errors.
    SharedField(const Lease& batch, std::string_view name, FieldPart part, const char* caller)
        : FieldView(view_field(batch, name, part, caller)), lease(batch.second_lease()) {}

    Lease lease;
};

} // namespace tensorloader::detail
