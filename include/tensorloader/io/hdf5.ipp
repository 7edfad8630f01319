// Defines the entry point of hdf5.hpp.
#pragma once

#include <tensorloader/dataset/concat.hpp>
#include <tensorloader/dataset/zip.hpp>
#include <tensorloader/io/hdf5.hpp>
#include <tensorloader/io/hdf5/chunked_array.hpp>
#include <tensorloader/io/list_shards.hpp>
#include <tensorloader/io/mapped_records.hpp>
#include <tensorloader/io/other_format.hpp>

#include <string>
#include <utility>
#include <vector>

namespace tensorloader {
namespace detail::hdf5 {

inline Body open_array(const OpenFile& file, const KnownFile& known, const Array& array, const ChunkCache& cache) {
    if (!array.offset) return std::make_shared<const ChunkedArray>(known, array, cache);
    const Schema schema{array.field};
    if (*array.offset > file.size() - array.samples() * bytes_of(array.field))
        fail({"it is cut short: the array \"", array.path, "\" goes past its end. Download it again."});
    const AnyDataset mapped =
        make_dataset<MappedRecords>(file, *array.offset, array.samples(), schema, record_offsets(schema));
    return detail_body(stored_in(array.byte_order, mapped));
}

/// The named arrays of one file side by side, or all of them if there are no names.
inline Body open_file(const std::string& path, const std::vector<std::string>& names, const ChunkCache& cache) {
    const OpenFile file(path.c_str());
    const KnownFile known(path, file);
    const Calls calls;
    const hid_t opened = open_for_reading(known.path);
    const char* other = opened < 0 ? other_format(file.read_part(0, format_probe_bytes)) : nullptr;
    if (other != nullptr) fail({other});
    const Handle handle(opened);
    std::vector<Body> arrays;
    for (const std::string& name : names.empty() ? list_arrays(handle) : names)
        arrays.push_back(open_array(file, known, Array(handle, name), cache));
    if (arrays.empty()) fail({"it has no arrays."});
    for (const Body& array : arrays)
        if (array->size != arrays[0]->size)
            fail({"the array ", list_names(arrays[0]->schema), " has ", arrays[0]->size, " samples, but ",
                  list_names(array->schema), " has ", array->size, ". Name arrays that are equally long."});
    return arrays.size() == 1 ? arrays[0] : detail_body(make_zip(std::move(arrays)));
}

inline void check_same_fields(const Schema& found, const Schema& first) {
    if (found.size() != first.size())
        fail({"it has the arrays ", list_names(found), ", but the first file has ", list_names(first),
              ". Name those that you need."});
    for (std::size_t i = 0; i < found.size(); ++i)
        if (found[i] != first[i])
            fail({"it has ", describe(found[i]), ", but the first file has ", describe(first[i]),
                  ". Files that are opened together must have the same arrays."});
}

} // namespace detail::hdf5

TENSORLOADER_ENTRY AnyDataset open_hdf5(const PathList& files, const std::vector<std::string>& names,
                                        const Hdf5Options& options) try {
    std::vector<detail::Body> parts;
    for (const std::string& path : detail::list_shards(files, {".h5", ".hdf5"}, "open_hdf5")) {
        try {
            parts.push_back(detail::hdf5::open_file(path, names, options.cache));
            detail::hdf5::check_same_fields(parts.back()->schema, parts[0]->schema);
        } catch (...) {
            detail::fail_in_file(path);
        }
    }
    return parts.size() == 1 ? AnyDataset(parts[0]) : detail::make_concat(parts);
} catch (...) {
    detail::rethrow_as_error("open_hdf5");
}

} // namespace tensorloader
