// A view of a contiguous, row-major tensor in device memory.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/shape.hpp>

namespace tensorloader {
namespace detail {

/// A device backend defines this, with the iterator as `Type`.
template <class T> struct DeviceIterator;

} // namespace detail

/// The twin of TensorView for a device. It has no subscripts, because the host cannot read what it points to.
template <Element T> class DeviceView {
public:
    using value_type = std::remove_const_t<T>;

    DeviceView() = default;
    DeviceView(T* data, const Shape& shape) : data_(data), shape_(shape), size_(shape.elements()) {}

    template <Element Writable>
    DeviceView(const DeviceView<Writable>& other) requires std::same_as<const Writable, T>
        : data_(other.data()), shape_(other.shape()), size_(other.size()) {}

    TENSORLOADER_HOST_DEVICE T* data() const { return data_; }
    const Shape& shape() const { return shape_; }
    /// The number of elements.
    TENSORLOADER_HOST_DEVICE Index size() const { return size_; }

    /// With <tensorloader/cuda.cuh>, these are thrust::device_ptr<T>.
    template <std::same_as<T> U = T> typename detail::DeviceIterator<U>::Type begin() const {
        return typename detail::DeviceIterator<U>::Type(data_);
    }
    template <std::same_as<T> U = T> typename detail::DeviceIterator<U>::Type end() const { return begin<U>() + size_; }

private:
    T* data_ = nullptr;
    Shape shape_{0};
    Index size_ = 0;
};

} // namespace tensorloader
