// One array of an HDF5 file, which the library calls a dataset, and how it is stored.
#pragma once

#include <tensorloader/core/schema.hpp>
#include <tensorloader/io/hdf5/library.hpp>

#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <vector>

namespace tensorloader::detail::hdf5 {

/// The paths of all arrays in a file, in the order of their names.
inline std::vector<std::string> list_arrays(hid_t file) {
    std::vector<std::string> links;
    const auto add = [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* list) -> herr_t {
        try {
            if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(list)->emplace_back(name);
        } catch (...) {
            return -1; // An exception must not pass through the library.
        }
        return 0;
    };
    checked(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, add, &links));
    std::erase_if(links, [&](const std::string& name) {
        return H5Iget_type(Handle(H5Oopen(file, name.c_str(), H5P_DEFAULT))) != H5I_DATASET;
    });
    return links;
}

[[noreturn]] TENSORLOADER_COLD inline void fail_no_array(hid_t file, const std::string& name) {
    constexpr std::size_t most_listed = 40;
    const std::vector<std::string> all = list_arrays(file);
    std::string names;
    for (std::size_t i = 0; i < std::min(all.size(), most_listed); ++i)
        names += join({i == 0 ? "\"" : ", \"", all[i], "\""});
    fail({"it has no array \"", name, "\". It has ", all.empty() ? "none" : names,
          all.size() > most_listed ? " and more." : "."});
}

/// Its errors leave it to the caller to name the file. It is made while there are Calls.
struct Array {
    Array(hid_t file, const std::string& name) : path(name) {
        if (H5Oexists_by_name(file, name.c_str(), H5P_DEFAULT) <= 0) fail_no_array(file, name);
        const Handle array(H5Oopen(file, name.c_str(), H5P_DEFAULT));
        if (H5Iget_type(array) != H5I_DATASET)
            fail({"\"", name, "\" is a group. Name the arrays in it, as \"", name, "/x\"."});
        find_type(Handle(H5Dget_type(array)));
        find_extents(Handle(H5Dget_space(array)));
        const Handle creation(H5Dget_create_plist(array));
        const H5D_layout_t layout = H5Pget_layout(creation);
        if (layout == H5D_CHUNKED) find_chunks(creation);
        if (layout == H5D_VIRTUAL)
            fail({"the array \"", name, "\" is virtual, which is not supported. Open the files behind it."});
        if (layout == H5D_CONTIGUOUS && H5Pget_external_count(creation) == 0) find_offset(file, array);
    }

    Index samples() const { return static_cast<Index>(extents[0]); }

    std::string path;
    Field field;
    std::endian byte_order = std::endian::native;
    std::vector<hsize_t> extents;
    std::optional<Index> offset;        ///< Where it lies in the file, if it does so in one piece.
    std::vector<hsize_t> chunk_extents; ///< It is empty unless the array is chunked.
    std::vector<H5Z_filter_t> filters;  ///< In the order in which they were applied.
    bool has_own_filters = false;       ///< Whether we can undo them without the library, and so on many threads.

private:
    [[noreturn]] void fail_type(const char* type) const {
        fail({"the array \"", path, "\" holds ", type, ", which is not supported. Name the arrays that you need."});
    }

    void find_type(const Handle& type) {
        field.name = path.substr(path.starts_with('/') ? 1 : 0);
        const H5T_class_t kind = H5Tget_class(type);
        if (kind == H5T_ENUM) {
            find_type(Handle(H5Tget_super(type)));
            // This is how h5py writes bool.
            if (field.dtype == DType::i8 && H5Tget_member_index(type, "TRUE") >= 0) field.dtype = DType::u8;
            return;
        }
        if (kind == H5T_STRING) fail_type("strings");
        if (kind == H5T_COMPOUND) fail_type("a compound type");
        if (kind == H5T_VLEN) fail_type("lists that vary in length");
        if (kind != H5T_INTEGER && kind != H5T_FLOAT) fail_type("something other than integers or floats");
        const std::size_t bytes = H5Tget_size(type);
        if (H5Tget_precision(type) != 8 * bytes) fail_type("numbers that are padded");
        byte_order = H5Tget_order(type) == H5T_ORDER_BE ? std::endian::big : std::endian::little;
        for (int number = 0; number <= static_cast<int>(DType::f64); ++number) {
            field.dtype = static_cast<DType>(number);
            if (size_of(field.dtype) == static_cast<Index>(bytes) && is_like(type, field.dtype)) return;
        }
        fail_type("numbers of an unusual size");
    }

    static bool is_like(hid_t type, DType ours) {
        if (H5Tget_class(type) == H5T_INTEGER)
            return !is_float(ours) && facts(ours).is_signed == (H5Tget_sign(type) == H5T_SGN_2);
        std::size_t fraction_bits = 0;
        checked(H5Tget_fields(type, nullptr, nullptr, nullptr, nullptr, &fraction_bits));
        return is_float(ours) && facts(ours).digits == static_cast<int>(fraction_bits) + 1;
    }

    void find_extents(const Handle& space) {
        const int rank = checked(H5Sget_simple_extent_ndims(space));
        if (rank == 0)
            fail({"the array \"", path, "\" is a scalar, which has no samples. Name the arrays that you need."});
        if (rank > Shape::max_rank) fail({"the array \"", path, "\" has ", rank, " axes, over the limit of 8."});
        extents.resize(rank);
        checked(H5Sget_simple_extent_dims(space, extents.data(), nullptr));
        const std::vector<Index> whole(extents.begin(), extents.end());
        field.shape = without_first_axis(Shape(whole));
        check_field(field);
        if (samples() > max_size / std::max<Index>(bytes_of(field), 1))
            fail({"the array \"", path, "\" is over the limit of 2^62 bytes."});
    }

    void find_chunks(const Handle& creation) {
        chunk_extents.resize(extents.size());
        const int rank = checked(H5Pget_chunk(creation, static_cast<int>(extents.size()), chunk_extents.data()));
        if (rank != std::ssize(extents) ||
            std::find(chunk_extents.begin(), chunk_extents.end(), 0) != chunk_extents.end())
            fail({"the chunks of the array \"", path, "\" have no valid shape. It is damaged."});
        unsigned options = 0;
        checked(H5Pget_chunk_opts(creation, &options));
        for (int i = 0; i < checked(H5Pget_nfilters(creation)); ++i) {
            char name[64] = "";
            std::size_t no_values = 0;
            filters.push_back(
                checked(H5Pget_filter2(creation, i, nullptr, &no_values, nullptr, sizeof name, name, nullptr)));
            if (H5Zfilter_avail(filters.back()) > 0) continue;
            fail({"the array \"", path, "\" needs the filter ", filters.back(), " (", static_cast<const char*>(name),
                  "), which this HDF5 lacks. Put its plugin in HDF5_PLUGIN_PATH, or write the array with gzip."});
        }
        using List = std::vector<H5Z_filter_t>;
        const bool are_known = filters.empty() || filters == List{H5Z_FILTER_DEFLATE} ||
                               filters == List{H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE};
        has_own_filters = are_known && options == 0;
    }

    void find_offset(hid_t file, hid_t array) {
        // An array that was never written may still be given an offset.
        H5D_space_status_t status = H5D_SPACE_STATUS_ERROR;
        checked(H5Dget_space_status(array, &status));
        if (status != H5D_SPACE_STATUS_ALLOCATED || samples() == 0 || bytes_of(field) == 0) return;
        // A link may have led into another file.
        if (name_of_file(array) != name_of_file(file)) return;
        const haddr_t address = H5Dget_offset(array);
        if (address <= static_cast<haddr_t>(max_size)) offset = static_cast<Index>(address);
    }

    static std::string name_of_file(hid_t object) {
        std::string name(checked(H5Fget_name(object, nullptr, 0)) + 1, '\0');
        checked(H5Fget_name(object, name.data(), name.size()));
        return name;
    }
};

} // namespace tensorloader::detail::hdf5
