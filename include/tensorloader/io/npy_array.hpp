// Turns the elements of a .npy file into an array in memory, in C's order and this machine's byte order.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/dataset/array.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/strided.hpp>
#include <tensorloader/io/byte_order.hpp>
#include <tensorloader/io/inflated.hpp>
#include <tensorloader/io/npy_header.hpp>

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

namespace tensorloader::detail {

/// Wraps elements in C's order, and swaps their bytes in place if need be. `owner` keeps `data` alive.
inline AnyDataset owned_npy(const NpyHeader& header, const std::string& name, std::byte* data,
                            std::shared_ptr<const void> owner) {
    if (needs_swap(header.order, header.dtype)) swap_bytes(data, header.bytes(), size_of(header.dtype));
    return make_dataset<ArrayDataset>(data, header.shape[0], header.field(name), std::move(owner));
}

/// Copies elements that are stored in Fortran's order, where the first axis varies fastest.
inline AnyDataset transposed_npy(const NpyHeader& header, const std::string& name, const void* stored) {
    if (header.bytes() > max_inflated_bytes)
        fail({"it is in Fortran order and has ", header.bytes(),
              " bytes, over the limit of 16 GiB. Save numpy.ascontiguousarray of it: that is mapped."});
    Strided array(stored, header.dtype, header.shape);
    for (int axis = 0; axis < header.shape.rank(); ++axis)
        array.strides[axis] = axis == 0 ? 1 : array.strides[axis - 1] * header.shape[axis - 1];
    const std::shared_ptr<const HostMemory> memory = array.pack();
    return owned_npy(header, name, memory->data(), memory);
}

} // namespace tensorloader::detail
