// Reads consecutive samples of an HDF5 array that cannot be mapped.
#pragma once

#include <tensorloader/io/hdf5/array.hpp>
#include <tensorloader/io/idle_files.hpp>

#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <new>
#include <string>
#include <vector>

namespace tensorloader::detail::hdf5 {

/// A *band* is the samples of one chunk of the file. An array that is also cut along its other axes has several of the
/// file's chunks side by side in each. The library only fetches their stored bytes, and they are inflated without its
/// lock.
class BandReader final : public OpenedFile {
public:
    /// It is made while there are Calls. `array` must outlive it.
    BandReader(const std::string& path, const Array& array)
        : array_(array), file_(open_for_reading(path)), opened_(H5Dopen2(file_, array.path.c_str(), H5P_DEFAULT)) {}

    /// Writes the samples in the file's byte order.
    void read(Index first, Index count, std::byte* to) const {
        if (bytes_of(array_.field) == 0) return;
        if (!array_.has_own_filters || !read_chunks(first, to)) read_through_library(first, count, to);
    }

    /// The size of one of the file's chunks, when it is inflated.
    static double chunk_bytes(const Array& array) {
        auto bytes = static_cast<double>(size_of(array.field.dtype));
        for (const hsize_t extent : array.chunk_extents) bytes *= static_cast<double>(extent);
        return bytes;
    }

private:
    using Point = std::vector<hsize_t>;
    using Bytes = std::vector<std::byte>;

    void read_through_library(Index first, Index count, std::byte* to) const {
        const Calls calls;
        Point start(array_.extents.size());
        Point extents = array_.extents;
        start[0] = first;
        extents[0] = count;
        const Handle in_file(H5Dget_space(opened_));
        const Handle in_memory(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
        checked(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, extents.data(), nullptr));
        std::memset(to, 0,
                    count * bytes_of(array_.field)); // An array with no fill value leaves what was never written.
        checked(H5Dread(opened_, Handle(H5Dget_type(opened_)), in_memory, in_file, H5P_DEFAULT, to));
    }

    /// Counts a point on by `steps`, over the axes from `first_axis` to before `end_axis`, as an odometer does. It
    /// returns false when it has passed the last point below `limits`.
    static bool advance(Point& point, const Point& steps, const Point& limits, int first_axis, int end_axis) {
        for (int axis = end_axis - 1; axis >= first_axis; --axis) {
            point[axis] += steps[axis];
            if (point[axis] < limits[axis]) return true;
            point[axis] = 0;
        }
        return false;
    }

    /// Returns false if a chunk was never written, or was written without a filter. The library then has to read it.
    bool read_chunks(Index first, std::byte* to) const {
        Point corner(array_.extents.size());
        corner[0] = first;
        Bytes bytes;
        Bytes spare;
        do {
            if (!fetch(corner, bytes)) return false;
            if (!array_.filters.empty()) inflate(bytes, spare);
            if (std::ssize(bytes) != static_cast<Index>(chunk_bytes(array_))) fail_as_damaged();
            if (array_.filters.size() == 2) unshuffle(bytes, spare);
            place(bytes, corner, to);
        } while (advance(corner, array_.chunk_extents, array_.extents, 1, static_cast<int>(corner.size())));
        return true;
    }

    bool fetch(const Point& corner, Bytes& stored) const {
        constexpr double most_growth = 1024;
        const Calls calls;
        hsize_t size = 0;
        if (H5Dget_chunk_storage_size(opened_, corner.data(), &size) < 0 || size == 0) return false;
        if (static_cast<double>(size) > 2 * chunk_bytes(array_) + most_growth) fail_as_damaged();
        stored.resize(size);
        std::uint32_t skipped_filters = 0;
#if H5_VERS_MAJOR >= 2
        std::size_t room = stored.size();
        checked(H5Dread_chunk2(opened_, H5P_DEFAULT, corner.data(), &skipped_filters, stored.data(), &room));
#else
        checked(H5Dread_chunk(opened_, H5P_DEFAULT, corner.data(), &skipped_filters, stored.data()));
#endif
        return skipped_filters == 0;
    }

    // These two leave their result in `bytes`.

    void inflate(Bytes& bytes, Bytes& spare) const {
        spare.resize(static_cast<std::size_t>(chunk_bytes(array_)));
        uLongf size = spare.size();
        const int status = uncompress(reinterpret_cast<Bytef*>(spare.data()), &size,
                                      reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
        if (status == Z_MEM_ERROR) throw std::bad_alloc();
        if (status != Z_OK) fail_as_damaged();
        spare.resize(size);
        bytes.swap(spare);
    }

    /// The filter has put the first bytes of all elements first, then their second bytes, and so on.
    void unshuffle(Bytes& bytes, Bytes& spare) const {
        const Index size = size_of(array_.field.dtype);
        const Index elements = std::ssize(bytes) / size;
        if (size == 1) return;
        spare.resize(bytes.size());
        const std::byte* from = bytes.data();
        std::byte* to = spare.data();
        for (Index byte = 0; byte < size; ++byte)
            for (Index element = 0; element < elements; ++element)
                to[element * size + byte] = from[byte * elements + element];
        bytes.swap(spare);
    }

    /// Copies the part of a chunk that lies inside the array to its place in the band.
    void place(const Bytes& chunk, const Point& corner, std::byte* band) const {
        const Point& chunk_extents = array_.chunk_extents;
        Point inside(corner.size());
        for (std::size_t axis = 0; axis < corner.size(); ++axis)
            inside[axis] = std::min(chunk_extents[axis], array_.extents[axis] - corner[axis]);

        // One copy takes a line along `line_axis`, with all later axes, which the chunk covers exactly.
        int line_axis = static_cast<int>(corner.size()) - 1;
        std::size_t unit_bytes = size_of(array_.field.dtype);
        while (line_axis > 0 && chunk_extents[line_axis] == array_.extents[line_axis]) {
            unit_bytes *= chunk_extents[line_axis];
            --line_axis;
        }
        const Point ones(corner.size(), 1);
        Point point(corner.size());
        do {
            hsize_t from = point[0];
            hsize_t to = point[0];
            for (int axis = 1; axis <= line_axis; ++axis) {
                from = from * chunk_extents[axis] + point[axis];
                to = to * array_.extents[axis] + corner[axis] + point[axis];
            }
            std::memcpy(band + to * unit_bytes, chunk.data() + from * unit_bytes, inside[line_axis] * unit_bytes);
        } while (advance(point, ones, inside, 0, line_axis));
    }

    [[noreturn]] void fail_as_damaged() const {
        fail(
            {"a chunk of the array \"", array_.path, "\" is damaged, or fails its checksum. Download the file again."});
    }

    const Array& array_;
    Handle file_;
    Handle opened_;
};

} // namespace tensorloader::detail::hdf5
