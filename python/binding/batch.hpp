// Turns a leased slot into Python objects.
#pragma once

#include "arrays.hpp"
#include "callback.hpp"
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

inline nb::object take_indices(const detail::Lease& lease) {
    detail::Buffers& buffers = lease.buffers();
    const Index count = lease.info().valid;
    buffers.complete_indices();
    if (buffers.gpu >= 0) return array_of(std::vector(buffers.indices, buffers.indices + count));
    const FieldView view{buffers.indices, DType::i64, {count}};
    return array_of(view, capsule_of(static_cast<SeparateBuffers&>(buffers).take_indices()));
}

/// Returns the (size, epoch, indices, rejections) that the package's Batch keeps.
inline nb::tuple facts_of(const detail::Lease& lease) {
    nb::list rejected;
    for (const Rejection& row : lease.rejected()) rejected.append(nb::make_tuple(row.row, row.index, row.reason));
    const detail::BatchInfo& info = lease.info();
    return nb::make_tuple(info.size, info.epoch, take_indices(lease), rejected);
}

/// Fills the package's Batch, which is a dict. A loop in Python would take longer than some batches do to make.
class BatchWriter {
public:
    /// Each converter is None, or a function that is given the array. `for_numbers` is that of offsets and lengths.
    BatchWriter(nb::list names, nb::list converters, nb::object for_numbers)
        : names_(std::move(names)), converters_(std::move(converters)), for_numbers_(std::move(for_numbers)) {}

    void write(const detail::Lease& lease, nb::dict& batch) const {
        for (std::size_t field = 0; field < lease.schema().size(); ++field)
            batch[names_[field]] = converted(take_part(lease, field, FieldPart::values), converters_[field]);
        nb::setattr(batch, facts_name_, facts_of(lease));
        if (!lease.buffers().sequences.empty()) nb::setattr(batch, "_sequences", sequences_of(lease));
    }

private:
    static nb::object converted(nb::object array, const nb::object& converter) {
        return converter.is_none() ? std::move(array) : call(converter.ptr(), array);
    }

    /// A dict with the offsets and the lengths of each variable field.
    nb::dict sequences_of(const detail::Lease& lease) const {
        nb::dict sequences;
        for (std::size_t field = 0; field < lease.schema().size(); ++field) {
            if (lease.buffers().sequences_of(field) == nullptr) continue;
            const nb::object offsets = converted(take_part(lease, field, FieldPart::offsets), for_numbers_);
            const nb::object lengths = converted(take_part(lease, field, FieldPart::lengths), for_numbers_);
            sequences[names_[field]] = nb::make_tuple(offsets, lengths);
        }
        return sequences;
    }

    nb::list names_;
    nb::list converters_;
    nb::object for_numbers_;
    nb::object facts_name_ = nb::steal(PyUnicode_InternFromString("_facts"));
};

} // namespace tensorloader::python
