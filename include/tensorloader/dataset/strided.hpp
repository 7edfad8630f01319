// Arrays whose elements lie at any strides, as other libraries and Fortran keep them.
#pragma once

#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/dataset/records.hpp>

#include <algorithm>
#include <utility>

namespace tensorloader::detail {

struct Strided {
    /// It starts with the strides of C's order.
    Strided(const void* first, DType type, const Shape& extents)
        : data(static_cast<const std::byte*>(first)), dtype(type), shape(extents) {
        if (shape.rank() == 0) fail({"it is a scalar, which has no samples. The first axis counts them."});
        if (first == nullptr && shape.elements() > 0) fail({"it has a shape, but no memory."});
        for (int axis = 0; axis < shape.rank(); ++axis) strides[axis] = packed_stride(axis);
    }

    Index packed_stride(int axis) const { return Shape(std::span(shape.begin() + axis + 1, shape.end())).elements(); }

    /// Whether each sample is in C's order, and after the one before it.
    bool has_packed_rows() const {
        for (int axis = 1; axis < shape.rank(); ++axis)
            if (shape[axis] > 1 && strides[axis] != packed_stride(axis)) return false;
        return shape[0] <= 1 || strides[0] >= packed_stride(0);
    }

    /// Samples may lie side by side, so this moves a band of them at a time, whose rows stay in cache.
    template <std::size_t size> void pack_elements(std::byte* to) const {
        const Index samples = shape[0], elements = packed_stride(0), step = strides[0], band = 64;
        for (Index first = 0; first < samples; first += band) {
            Index at[Shape::max_rank] = {}, offset = first * step;
            for (Index element = 0; element < elements; ++element) {
                for (Index i = 0, count = std::min(band, samples - first); i < count; ++i)
                    std::memcpy(to + ((first + i) * elements + element) * size,
                                data + (offset + i * step) * Index{size}, size);
                for (int axis = shape.rank() - 1; axis > 0; --axis) {
                    offset += strides[axis];
                    if (++at[axis] < shape[axis]) break;
                    offset -= std::exchange(at[axis], 0) * strides[axis];
                }
            }
        }
    }

    /// A copy in C's order.
    std::shared_ptr<const HostMemory> pack() const {
        const Index size = size_of(dtype);
        if (shape.elements() > max_size / size) fail({"its shape ", to_string(shape), " is too large to copy."});
        auto memory = std::make_shared<const HostMemory>(shape.elements() * size);
        const auto move = size == 1   ? &Strided::pack_elements<1>
                          : size == 2 ? &Strided::pack_elements<2>
                          : size == 4 ? &Strided::pack_elements<4>
                                      : &Strided::pack_elements<8>;
        (this->*move)(memory->data());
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
