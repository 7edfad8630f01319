// Turns the elements of a .npy file into an array in memory, in C's order and this machine's byte order.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/dataset/array.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/strided.hpp>
#include <tensorloader/io/byte_order.hpp>
#include <tensorloader/io/inflated.hpp>
#include <tensorloader/io/npy_header.hpp>

#include <algorithm>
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

/// Copies elements from Fortran's order, where the first axis varies fastest, to C's.
inline void copy_in_c_order(const void* from, DType dtype, const Shape& shape, std::byte* to) {
    Strided array(from, dtype, shape);
    for (int axis = 0; axis < shape.rank(); ++axis)
        array.strides[axis] = axis == 0 ? 1 : array.strides[axis - 1] * shape[axis - 1];
    switch (size_of(dtype)) {
    case 1: array.pack_elements<1>(to); break;
    case 2: array.pack_elements<2>(to); break;
    case 4: array.pack_elements<4>(to); break;
    default: array.pack_elements<8>(to);
    }
}

/// For elements in Fortran's order that are in memory.
inline AnyDataset transposed_npy(const NpyHeader& header, const std::string& name, const void* stored) {
    const auto memory = std::make_shared<const HostMemory>(header.bytes());
    copy_in_c_order(stored, header.dtype, header.shape, memory->data());
    return owned_npy(header, name, memory->data(), memory);
}

/// For a file in Fortran's order. It is read a band of samples at a time, so that it is not in memory twice.
inline AnyDataset read_transposed_npy(const NpyHeader& header, const std::string& name, const OpenFile& file) {
    constexpr Index usual_band_bytes = 4 << 20;
    constexpr Index least_read_bytes = 4096;
    if (header.bytes() > max_inflated_bytes)
        fail({"it is in Fortran order and has ", header.bytes(),
              " bytes, over the limit of 16 GiB. Save numpy.ascontiguousarray of it: that is mapped."});
    const Index samples = header.shape[0];
    const Shape sample = without_first_axis(header.shape);
    const Index size = size_of(header.dtype);
    const Index row_bytes = sample.elements() * size;
    const Index band = std::min(samples, std::max(usual_band_bytes / row_bytes, least_read_bytes / size));
    const HostMemory stored(band * row_bytes);
    const auto memory = std::make_shared<const HostMemory>(header.bytes());
    for (Index first = 0; first < samples; first += band) {
        // A band is one run of the file for each element of a sample. If it has all the samples, the runs touch.
        const Index count = std::min(band, samples - first);
        const Index runs = count == samples ? 1 : sample.elements();
        const Index run_bytes = count * row_bytes / runs;
        for (Index run = 0; run < runs; ++run)
            file.read_exactly(stored.data() + run * run_bytes, header.length + (run * samples + first) * size,
                              run_bytes);
        copy_in_c_order(stored.data(), header.dtype, with_first_axis(count, sample),
                        memory->data() + first * row_bytes);
    }
    file.require_unchanged();
    return owned_npy(header, name, memory->data(), memory);
}

} // namespace tensorloader::detail
