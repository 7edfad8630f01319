// Batches to, and datasets from, any library that speaks DLPack. Needs its header, of version 0.6 or later.
// The functions for DLManagedTensorVersioned are there from version 1.0 on.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/shape.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/strided.hpp>
#include <tensorloader/loader/batch.hpp>
#include <tensorloader/loader/shared_field.hpp>

#include <dlpack/dlpack.h>

#include <algorithm>
#include <climits>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace tensorloader {
namespace detail {

inline DLDataTypeCode dlpack_code(DType type) {
    if (type == DType::bf16) return kDLBfloat;
    if (is_float(type)) return kDLFloat;
    return facts(type).is_signed ? kDLInt : kDLUInt;
}

inline DLDataType dlpack_type(DType type) {
    return {.code = static_cast<std::uint8_t>(dlpack_code(type)),
            .bits = static_cast<std::uint8_t>(CHAR_BIT * size_of(type)),
            .lanes = 1};
}

/// Booleans are taken as unsigned integers.
inline DType from_dlpack_type(DLDataType given) {
    constexpr std::uint8_t boolean_code = 6; // DLPack names it kDLBool from version 0.8 on.
    if (given.code == boolean_code) given.code = kDLUInt;
    for (int i = 0; i <= static_cast<int>(DType::f64); ++i) {
        const auto type = static_cast<DType>(i);
        const DLDataType candidate = dlpack_type(type);
        if (candidate.code == given.code && candidate.bits == given.bits && given.lanes == 1) return type;
    }
    fail({"its type has the code ", given.code, ", ", given.bits, " bits and ", given.lanes,
          " lanes. Convert it to integers or floats of 8 to 64 bits."});
}

/// DLManagedTensor or DLManagedTensorVersioned.
template <class T>
concept ManagedTensor = requires(T tensor) {
    tensor.dl_tensor;
    tensor.deleter(&tensor);
};

/// An exported tensor with all that it points to: the lease on its data, its extents and its strides. The tensor's
/// deleter destroys the whole of it.
template <ManagedTensor Managed> struct DlpackExport {
    explicit DlpackExport(SharedField shared) : field(std::move(shared)), layout(field.data, field.dtype, field.shape) {
        std::copy(field.shape.begin(), field.shape.end(), extents);
        const bool on_host = field.device < 0;
        tensor.dl_tensor = {.data = field.data,
                            .device = on_host ? DLDevice{kDLCPU, 0} : DLDevice{kDLCUDA, field.device},
                            .ndim = field.shape.rank(),
                            .dtype = dlpack_type(field.dtype),
                            .shape = extents,
                            .strides = layout.strides,
                            .byte_offset = 0};
        tensor.manager_ctx = this;
        tensor.deleter = [](Managed* self) { delete static_cast<DlpackExport*>(self->manager_ctx); };
    }

    SharedField field;
    Strided layout;
    Index extents[Shape::max_rank] = {};
    Managed tensor{};
};

/// `caller` is named in errors.
template <ManagedTensor Managed>
Managed* export_dlpack(const Lease& batch, std::string_view name, FieldPart part, const char* caller) {
    auto exported = std::make_unique<DlpackExport<Managed>>(SharedField(batch, name, part, caller));
    return &exported.release()->tensor; // From here on, the tensor's deleter owns it.
}

/// The last copy of the result calls the tensor's deleter.
template <ManagedTensor Managed> std::shared_ptr<Managed> take_over(Managed* tensor, const std::string& name) {
    if (tensor == nullptr) fail({"from_dlpack \"", name, "\": the tensor is null."});
    return {tensor, [](Managed* self) {
                if (self->deleter != nullptr) self->deleter(self);
            }};
}

/// `owner` keeps the tensor's data alive, or is null if the data is borrowed.
inline AnyDataset import_dlpack(const DLTensor& tensor, const std::string& name, std::string layout,
                                std::shared_ptr<const void> owner) try {
    const DLDeviceType device = tensor.device.device_type;
    if (device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost)
        fail({"it is on a device of type ", static_cast<int>(device), ". Copy it to the host first."});
    const Shape shape(std::span<const Index>(tensor.shape, std::max(tensor.ndim, 0)));
    const auto* first = static_cast<const std::byte*>(tensor.data);
    if (first != nullptr) first += tensor.byte_offset;
    Strided array(first, from_dlpack_type(tensor.dtype), shape);
    // A tensor without strides is in C's order, as the array is to begin with.
    if (tensor.strides != nullptr) std::copy_n(tensor.strides, shape.rank(), array.strides);
    return array.dataset(name, std::move(layout), std::move(owner));
} catch (const Error&) {
    fail_nested({"from_dlpack \"", name, "\""});
}

} // namespace detail

/// A field as `batch.get` has it, or its offsets or lengths, without a copy. The batch's slot stays leased until the
/// tensor's `deleter` is called, which any thread may do. On a GPU, the data is ready in the order of the loader's
/// stream.
template <Architecture Arch>
[[nodiscard]] DLManagedTensor* to_dlpack(const Batch<Arch>& batch, std::string_view name,
                                         FieldPart part = FieldPart::values) {
    return detail::export_dlpack<DLManagedTensor>(detail_lease(batch), name, part, "to_dlpack");
}

/// A dataset of one field, with the first axis as its samples. It takes the tensor over, also if it throws. Samples
/// that each lie in C's order are used in place, and must not be changed; others are copied once.
inline AnyDataset from_dlpack(DLManagedTensor* tensor, const std::string& name, std::string layout = "") {
    const auto owner = detail::take_over(tensor, name);
    return detail::import_dlpack(tensor->dl_tensor, name, std::move(layout), owner);
}

/// Like the overload above, but the data is borrowed and must outlive every loader over it.
inline AnyDataset from_dlpack(const DLTensor& tensor, const std::string& name, std::string layout = "") {
    return detail::import_dlpack(tensor, name, std::move(layout), nullptr);
}

#ifdef DLPACK_MAJOR_VERSION // DLPack defines it from version 1.0 on.

/// Like `to_dlpack`. The tensor has the version of DLPack's header, and no flags: it is writable and not a copy.
template <Architecture Arch>
[[nodiscard]] DLManagedTensorVersioned* to_dlpack_versioned(const Batch<Arch>& batch, std::string_view name,
                                                            FieldPart part = FieldPart::values) {
    auto* tensor =
        detail::export_dlpack<DLManagedTensorVersioned>(detail_lease(batch), name, part, "to_dlpack_versioned");
    tensor->version = {.major = DLPACK_MAJOR_VERSION, .minor = DLPACK_MINOR_VERSION};
    return tensor;
}

/// Takes the tensor over, as the overload for a DLManagedTensor does. It may be read-only, and of any minor version.
/// This is a template so that a call with `nullptr` is not ambiguous.
template <std::same_as<DLManagedTensorVersioned> Versioned>
AnyDataset from_dlpack(Versioned* tensor, const std::string& name, std::string layout = "") {
    const auto owner = detail::take_over(tensor, name);
    // Under another major version, DLPack allows only reading the version and calling the deleter.
    const DLPackVersion version = tensor->version;
    if (version.major != DLPACK_MAJOR_VERSION)
        detail::fail({"from_dlpack \"", name, "\": the tensor is of DLPack ", version.major, ".", version.minor,
                      ", but this program was compiled for the major version ", DLPACK_MAJOR_VERSION,
                      ". Ask its producer for that version."});
    return detail::import_dlpack(tensor->dl_tensor, name, std::move(layout), owner);
}

#endif

} // namespace tensorloader
