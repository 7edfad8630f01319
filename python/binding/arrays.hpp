// Memory of the library's, as an array for Python.
#pragma once

#include "common.hpp"

#include <climits>
#include <memory>
#include <utility>

namespace tensorloader::python {

/// The capsule deletes `owned` when the last array that refers to it has gone.
template <std::destructible T> nb::capsule capsule_of(std::unique_ptr<T> owned) {
    const nb::capsule capsule(owned.get(), [](void* held) noexcept { delete static_cast<T*>(held); });
    [[maybe_unused]] const T* now_the_capsules = owned.release();
    return capsule;
}

/// NumPy has no bf16, so there it is u16, and the package changes the type.
inline nb::dlpack::dtype element_type(DType type, bool has_bf16) {
    using Code = nb::dlpack::dtype_code;
    Code code = detail::facts(type).is_signed ? Code::Int : Code::UInt;
    if (detail::is_float(type)) code = Code::Float;
    if (type == DType::bf16) code = has_bf16 ? Code::Bfloat : Code::UInt;
    return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(CHAR_BIT * size_of(type)), 1};
}

/// A NumPy array or, for memory on a GPU, an object that speaks DLPack. It keeps `owner` alive.
inline nb::object array_of(const FieldView& view, const nb::capsule& owner) {
    std::size_t extents[Shape::max_rank] = {};
    std::copy(view.shape.begin(), view.shape.end(), extents);
    const auto rank = static_cast<std::size_t>(view.shape.rank());
    const bool is_on_gpu = view.device >= 0;
    const nb::dlpack::dtype type = element_type(view.dtype, is_on_gpu);
    if (!is_on_gpu) return nb::ndarray<nb::numpy>(view.data, rank, extents, owner, nullptr, type).cast();
    const int cuda = nb::device::cuda::value;
    return nb::ndarray<nb::array_api>(view.data, rank, extents, owner, nullptr, type, cuda, view.device).cast();
}

/// A NumPy array of one axis, which takes the vector over.
template <Element T> nb::object array_of(std::vector<T> values) {
    values.reserve(1); // Even an empty array needs an address.
    auto owned = std::make_unique<std::vector<T>>(std::move(values));
    const FieldView view{owned->data(), dtype_of<T>, {owned->size()}};
    return array_of(view, capsule_of(std::move(owned)));
}

} // namespace tensorloader::python
