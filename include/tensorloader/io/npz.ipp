// Defines the entry points of npz.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/with_origin.hpp>
#include <tensorloader/dataset/zip.hpp>
#include <tensorloader/io/inflated.hpp>
#include <tensorloader/io/npz.hpp>
#include <tensorloader/io/npz_archive.hpp>
#include <tensorloader/io/packed_if_faster.hpp>

#include <cstddef>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader {
namespace detail {

/// Checks all the headers before it reads any array.
inline AnyDataset read_npz(const char* path, std::vector<std::string> names) {
    const NpzArchive archive(path);
    if (names.empty()) names = archive.names();
    if (names.empty()) fail({"it has no .npy files in it."});
    if (std::ssize(names) > NpzArchive::max_arrays)
        fail({names.size(), " arrays are over the limit of ", NpzArchive::max_arrays, " fields. Stack them into one."});
    std::vector<NpyHeader> headers;
    Index bytes = 0;
    for (const std::string& name : names) {
        headers.push_back(archive.header(name));
        if (headers.back().shape[0] != headers[0].shape[0])
            fail({"\"", names[0], "\" has ", headers[0].shape[0], " samples, but \"", name, "\" has ",
                  headers.back().shape[0], ". Choose equally long arrays from ", archive.list(), "."});
        bytes += headers.back().bytes();
        if (bytes > max_inflated_bytes)
            fail({"the arrays have over ", bytes - 1,
                  " bytes, and the limit is 16 GiB. Unzip it: .npy files are mapped."});
    }
    std::vector<Body> parts;
    for (std::size_t i = 0; i < names.size(); ++i) parts.push_back(detail_body(archive.read(names[i], headers[i])));
    return packed_if_faster(with_origin(make_zip(std::move(parts)), {.files = archive.hashes()}));
}

} // namespace detail

TENSORLOADER_ENTRY AnyDataset open_npz(const std::filesystem::path& path, const std::vector<std::string>& arrays) try {
    return detail::read_npz(path.c_str(), arrays);
} catch (const Error&) {
    detail::fail_nested({path.string()});
} catch (...) {
    detail::rethrow_as_error(path.c_str());
}

} // namespace tensorloader
