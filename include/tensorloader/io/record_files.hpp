// Many files of fixed-size samples as one dataset.
#pragma once

#include <tensorloader/dataset/concat.hpp>
#include <tensorloader/io/byte_order.hpp>
#include <tensorloader/io/mapped_records.hpp>
#include <tensorloader/io/npy_header.hpp>

#include <filesystem>

namespace tensorloader::detail {

template <class T>
concept PathLike = std::convertible_to<const T&, std::filesystem::path>;

/// One path, a braced list of them, or a vector.
struct PathList {
    template <PathLike Path> PathList(const Path& path) : paths(1, path) {}
    template <PathLike Path> PathList(const std::vector<Path>& list) : paths(list.begin(), list.end()) {}
    PathList(std::initializer_list<std::filesystem::path> list) : paths(list) {}

    std::vector<std::filesystem::path> paths;
};

/// Raw bytes have no magic string of their own, but other formats give themselves away.
inline void require_raw(std::string_view bytes) {
    if (bytes.starts_with(npy_magic)) fail({"it is a .npy file. Open it with open_npy, or skip its header."});
    // Only starts that are too long to be met by chance.
    using namespace std::string_view_literals;
    for (const auto start : {"\x1f\x8b\x08\x00"sv, "\x1f\x8b\x08\x08"sv, "PK\3\4"sv, "<!DOCTYPE"sv, "<!doctype"sv,
                             "<html"sv, "version https://git-lfs"sv})
        if (bytes.starts_with(start)) fail({other_format(start)});
}

/// `count(bytes)` tells the samples in what follows a file's header. The files hold no descriptors.
template <std::invocable<std::string_view> Count>
AnyDataset map_files(const PathList& files, const Schema& schema, const std::vector<Index>& offsets, Index skip,
                     Count count) {
    if (files.paths.empty()) fail({"the list of files is empty. Give at least one."});
    if (skip < 0) fail({"skip is ", skip, ". It counts the bytes of each file's header, so it cannot be negative."});
    std::vector<Body> parts;
    for (const std::filesystem::path& path : files.paths) {
        try {
            const auto file = std::make_shared<const MappedFile>(path.c_str());
            const std::string_view bytes = file->bytes();
            if (skip == 0) require_raw(bytes);
            if (skip > std::ssize(bytes))
                fail({"it has ", bytes.size(), " bytes, fewer than its header of ", skip, "."});
            parts.emplace_back(new MappedRecords(file, skip, count(bytes.substr(skip)), schema, offsets));
        } catch (const Error&) {
            fail_nested({path.string()});
        }
    }
    return parts.size() == 1 ? AnyDataset(parts[0]) : make_dataset<ConcatDataset>(parts);
}

} // namespace tensorloader::detail
