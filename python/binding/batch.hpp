// Turns a leased slot into Python objects.
#pragma once

#include "arrays.hpp"
#include "separate_fields.hpp"

#include <tensorloader/loader/shared_field.hpp>

namespace tensorloader::python {

/// On a GPU, each part is a DeviceField, which holds the slot. On the host it is a NumPy array, which does not.
inline nb::object take_part(const detail::Lease& lease, std::size_t field, FieldPart part) {
    const std::string& name = lease.schema()[field].name;
    if (lease.buffers().gpu >= 0) return nb::cast(detail::SharedField(lease, name, part, "DataLoader"));
    const FieldView view = detail::view_field(lease, name, part, "DataLoader");
    if (part == FieldPart::values)
        return array_of(view, capsule_of(std::move(static_cast<SeparateBuffers&>(lease.buffers()).blocks[field])));
    const auto* numbers = static_cast<const std::int32_t*>(view.data);
    return array_of(std::vector(numbers, numbers + view.shape[0]));
}

/// Returns (values, sequences, facts). The first is a list with each field's. The second is a dict with the offsets and
/// lengths of each variable field, and the third is what the package's Batch keeps.
inline nb::tuple take_batch(const detail::Lease& lease) {
    nb::list values;
    nb::dict sequences;
    for (std::size_t field = 0; field < lease.schema().size(); ++field) {
        values.append(take_part(lease, field, FieldPart::values));
        if (lease.buffers().sequences_of(field) == nullptr) continue;
        sequences[nb::cast(lease.schema()[field].name)] =
            nb::make_tuple(take_part(lease, field, FieldPart::offsets), take_part(lease, field, FieldPart::lengths));
    }
    nb::list rejected;
    for (const Rejection& row : lease.rejected()) rejected.append(nb::make_tuple(row.row, row.index, row.reason));
    const detail::BatchInfo& info = lease.info();
    lease.buffers().complete_indices();
    const nb::bytes indices(lease.buffers().indices, info.valid * sizeof(Index));
    return nb::make_tuple(values, sequences, nb::make_tuple(info.size, info.epoch, indices, rejected));
}

} // namespace tensorloader::python
