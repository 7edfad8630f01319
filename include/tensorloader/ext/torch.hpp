// Batches as libtorch's tensors, and its tensors as datasets. Link with libtorch.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/shape.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/strided.hpp>
#include <tensorloader/loader/batch.hpp>
#include <tensorloader/loader/shared_field.hpp>

#include <torch/types.h>
#include <torch/version.h>

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace tensorloader {
namespace detail {

/// Our types beside libtorch's. A search takes the first match, so u8 goes out as kUInt8, and kBool comes in as u8.
inline constexpr std::pair<DType, torch::Dtype> torch_types[] = {
    {DType::u8, torch::kUInt8},      {DType::i8, torch::kInt8},     {DType::i16, torch::kInt16},
    {DType::i32, torch::kInt32},     {DType::i64, torch::kInt64},   {DType::f16, torch::kFloat16},
    {DType::bf16, torch::kBFloat16}, {DType::f32, torch::kFloat32}, {DType::f64, torch::kFloat64},
    {DType::u8, torch::kBool},
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 203
    {DType::u16, at::kUInt16},       {DType::u32, at::kUInt32},     {DType::u64, at::kUInt64},
#endif
};

inline torch::Tensor export_to_torch(const Lease& lease, std::string_view name, FieldPart part) {
    const auto field = std::make_shared<const SharedField>(lease, name, part, "to_torch");
    const torch::Device device = field->device < 0
                                     ? torch::Device(torch::kCPU)
                                     : torch::Device(torch::kCUDA, static_cast<c10::DeviceIndex>(field->device));
    for (const auto& [ours, theirs] : torch_types) {
        if (ours != field->dtype) continue;
        // The deleter frees nothing. It holds the field, so the lease ends when libtorch destroys the deleter.
        return torch::from_blob(
            field->data, torch::IntArrayRef(field->shape.begin(), field->shape.end()), [field](void* /*data*/) {},
            torch::dtype(theirs).device(device));
    }
    fail({"to_torch: the field \"", name, "\" is ", to_string(field->dtype),
          ", which libtorch lacks before 2.3. Add on(\"", name, "\", cast(DType::i64))."});
}

} // namespace detail

/// A field as `batch.get` has it, or its offsets or lengths, without a copy. The batch's slot stays leased while the
/// tensor, a view of it or an autograd graph that saved it lives. On a GPU, use it on the loader's stream, or on one
/// that `batch.use_on` has added: `record_stream` does nothing for memory that is not libtorch's own.
template <Architecture Arch>
torch::Tensor to_torch(const Batch<Arch>& batch, std::string_view name, FieldPart part = FieldPart::values) {
    return detail::export_to_torch(detail_lease(batch), name, part);
}

/// A dataset of one field, with the first axis as its samples. It shares the tensor, which must not be changed, unless
/// that is on a GPU or its samples are not each in C's order: then it is copied once.
inline AnyDataset from_torch(const torch::Tensor& tensor, const std::string& name, std::string layout = "") try {
    if (!tensor.defined() || tensor.is_meta() || tensor.layout() != torch::kStrided)
        detail::fail({"the tensor is undefined, meta or sparse. Give a dense one."});
    // A tensor may be negated by a flag alone. resolve_neg() then gives one whose memory holds the real values.
    const auto held = std::make_shared<const torch::Tensor>(tensor.detach().cpu().resolve_neg());
    for (const auto& [ours, theirs] : detail::torch_types) {
        if (theirs != held->scalar_type()) continue;
        detail::Strided array(held->data_ptr(), ours, Shape(std::span<const Index>(held->sizes().data(), held->dim())));
        std::copy_n(held->strides().data(), held->dim(), array.strides);
        return array.dataset(name, std::move(layout), held);
    }
    detail::fail({"the tensor is of ", c10::toString(held->scalar_type()), ". Convert it to integers or floats."});
} catch (const Error&) {
    detail::fail_nested({"from_torch \"", name, "\""});
}

} // namespace tensorloader
