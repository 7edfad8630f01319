// Arrays whose elements lie at any strides, as other libraries and Fortran keep them.
#pragma once

#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/dataset/records.hpp>

#include <algorithm>
#include <utility>

namespace tensorloader::detail {

/// A view of such an array, whose first axis counts the samples.
struct Strided {
    /// The strides start as those of C's order, and the caller may then set others.
    Strided(const void* first, DType type, const Shape& extents)
        : data(static_cast<const std::byte*>(first)), dtype(type), shape(extents) {
        if (shape.rank() == 0) fail({"it is a scalar, which has no samples. The first axis counts them."});
        if (first == nullptr && shape.elements() > 0) fail({"it has a shape, but no memory."});
        for (int axis = 0; axis < shape.rank(); ++axis) strides[axis] = packed_stride(axis);
    }

    Index packed_stride(int axis) const { return elements_after(shape, axis); }

    /// Whether each sample is in C's order, and after the one before it.
    bool has_packed_rows() const {
        for (int axis = 1; axis < shape.rank(); ++axis)
            if (shape[axis] > 1 && strides[axis] != packed_stride(axis)) return false;
        return shape[0] <= 1 || strides[0] >= packed_stride(0);
    }

    /// Copies the array, whose elements have `Size` bytes, in C's order. The same element of neighbouring samples may
    /// be adjacent, so this copies a band of samples at a time, whose output rows stay in the cache.
    template <Index Size> void pack_elements(std::byte* to) const {
        constexpr Index band = 64;
        const Index samples = shape[0];
        const Index elements = packed_stride(0);
        const Index sample_stride = strides[0];
        for (Index first = 0; first < samples; first += band) {
            const Index count = std::min(band, samples - first);
            Index subscripts[Shape::max_rank] = {};
            Index offset = first * sample_stride;
            for (Index element = 0; element < elements; ++element) {
                for (Index i = 0; i < count; ++i)
                    std::memcpy(to + ((first + i) * elements + element) * Size,
                                data + (offset + i * sample_stride) * Size, Size);
                offset += next_element(subscripts);
            }
        }
    }

    /// Counts the subscripts of a sample's element on by one, as an odometer does, and returns how far that goes in
    /// memory.
    Index next_element(Index* subscripts) const {
        Index distance = 0;
        for (int axis = shape.rank() - 1; axis > 0; --axis) {
            distance += strides[axis];
            ++subscripts[axis];
            if (subscripts[axis] < shape[axis]) break;
            distance -= subscripts[axis] * strides[axis];
            subscripts[axis] = 0;
        }
        return distance;
    }

    /// A copy in C's order.
    std::shared_ptr<const HostMemory> pack() const {
        const Index size = size_of(dtype);
        if (shape.elements() > max_size / size) fail({"its shape ", to_string(shape), " is too large to copy."});
        auto memory = std::make_shared<const HostMemory>(shape.elements() * size);
        switch (size) {
        case 1: pack_elements<1>(memory->data()); break;
        case 2: pack_elements<2>(memory->data()); break;
        case 4: pack_elements<4>(memory->data()); break;
        default: pack_elements<8>(memory->data());
        }
        return memory;
    }

    /// Packed rows are used where they lie, and `owner`, if there is one, keeps them alive. Others are copied once.
    AnyDataset dataset(std::string name, std::string layout, std::shared_ptr<const void> owner) const {
        const Schema schema(1, {std::move(name), dtype, without_first_axis(shape), std::move(layout)});
        std::vector<Index> offsets = record_offsets(schema);
        if (!has_packed_rows()) {
            const std::shared_ptr<const HostMemory> copy = pack();
            return make_dataset<RecordDataset>(copy->data(), shape[0], schema, offsets, copy);
        }
        if (shape[0] > 1) offsets.back() = strides[0] * size_of(dtype);
        return make_dataset<RecordDataset>(data, shape[0], schema, offsets, std::move(owner));
    }

    const std::byte* data;
    DType dtype;
    Shape shape;
    Index strides[Shape::max_rank] = {}; ///< In elements.
};

} // namespace tensorloader::detail
