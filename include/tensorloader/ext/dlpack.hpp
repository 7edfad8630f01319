// Batches to, and datasets from, any library that speaks DLPack. Needs its header, of version 0.6 or later.
#pragma once

#include <tensorloader/dataset/strided.hpp>
#include <tensorloader/loader/shared_field.hpp>

#include <dlpack/dlpack.h>

namespace tensorloader {
namespace detail {

inline DLDataType dlpack_type(DType type) {
    const DLDataTypeCode code = type == DType::bf16     ? kDLBfloat
                                : is_float(type)        ? kDLFloat
                                : facts(type).is_signed ? kDLInt
                                                        : kDLUInt;
    return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(type)), 1};
}

inline DType from_dlpack_type(DLDataType given) {
    constexpr std::uint8_t boolean = 6; // kDLBool, from version 0.8 on.
    if (given.code == boolean) given.code = kDLUInt;
    for (int i = 0; i <= static_cast<int>(DType::f64); ++i)
        if (const DLDataType own = dlpack_type(static_cast<DType>(i));
            own.code == given.code && own.bits == given.bits && given.lanes == 1)
            return static_cast<DType>(i);
    fail({"its type has the code ", given.code, ", ", given.bits, " bits and ", given.lanes,
          " lanes. Convert it to integers or floats of 8 to 64 bits."});
}

struct DlpackExport {
    explicit DlpackExport(SharedField shared) : field(std::move(shared)), layout(field.data, field.dtype, field.shape) {
        std::copy(field.shape.begin(), field.shape.end(), extents);
        const DLDevice device{field.gpu < 0 ? kDLCPU : kDLCUDA, std::max(field.gpu, 0)};
        tensor = {{field.data, device, field.shape.rank(), dlpack_type(field.dtype), extents, layout.strides, 0},
                  this,
                  [](DLManagedTensor* self) { delete static_cast<DlpackExport*>(self->manager_ctx); }};
    }

    SharedField field;
    Strided layout;
    Index extents[Shape::max_rank] = {};
    DLManagedTensor tensor{};
};

inline AnyDataset import_dlpack(const DLTensor& tensor, const std::string& name, std::string layout,
                                std::shared_ptr<const void> owner) try {
    if (const DLDeviceType type = tensor.device.device_type;
        type != kDLCPU && type != kDLCUDAHost && type != kDLROCMHost)
        fail({"it is on a device of type ", static_cast<int>(type), ". Copy it to the host first."});
    const Shape shape(std::span<const Index>(tensor.shape, std::max(tensor.ndim, 0)));
    const auto* start = static_cast<const std::byte*>(tensor.data);
    Strided array(start == nullptr ? nullptr : start + tensor.byte_offset, from_dlpack_type(tensor.dtype), shape);
    if (tensor.strides != nullptr) std::copy_n(tensor.strides, shape.rank(), array.strides);
    return array.dataset(name, std::move(layout), std::move(owner));
} catch (const Error&) {
    fail_nested({"from_dlpack \"", name, "\""});
}

} // namespace detail

/// A field with the rows as its first axis, without a copy. The batch's slot stays leased until the tensor's `deleter`
/// is called, which any thread may do. On a GPU, the data is ready in the order of the loader's stream.
template <Architecture Arch> [[nodiscard]] DLManagedTensor* to_dlpack(const Batch<Arch>& batch, std::string_view name) {
    return &(new detail::DlpackExport({detail_lease(batch), name, "to_dlpack"}))->tensor;
}

/// A dataset of one field, with the first axis as its samples. It takes the tensor over, also if it throws. Samples
/// that each lie in C's order are used in place, and must not be changed; others are copied once.
inline AnyDataset from_dlpack(DLManagedTensor* tensor, const std::string& name, std::string layout = "") {
    if (tensor == nullptr) detail::fail({"from_dlpack \"", name, "\": the tensor is null."});
    const std::shared_ptr<DLManagedTensor> owner(tensor, [](DLManagedTensor* self) {
        if (self->deleter != nullptr) self->deleter(self);
    });
    return detail::import_dlpack(tensor->dl_tensor, name, std::move(layout), owner);
}

/// The same, but the data is borrowed and must outlive every loader over it.
inline AnyDataset from_dlpack(const DLTensor& tensor, const std::string& name, std::string layout = "") {
    return detail::import_dlpack(tensor, name, std::move(layout), nullptr);
}

} // namespace tensorloader
