// Many files of fixed-size samples as one dataset.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/system/mapped_file.hpp>
#include <tensorloader/dataset/concat.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/mapped_records.hpp>
#include <tensorloader/io/other_format.hpp>
#include <tensorloader/io/path_list.hpp>
#include <tensorloader/io/signatures.hpp>

#include <concepts>
#include <filesystem>
#include <memory>
#include <string_view>
#include <vector>

namespace tensorloader::detail {

/// Throws if the bytes are in a known format. Raw bytes have no magic string, but other formats give themselves away.
inline void require_raw(std::string_view bytes) {
    if (bytes.starts_with(npy_magic)) fail({"it is a .npy file. Open it with open_npy, or skip its header."});
    // These starts are too long to be met by chance.
    using namespace std::string_view_literals;
    for (const auto start : {"\x1f\x8b\x08\x00"sv, "\x1f\x8b\x08\x08"sv, "PK\3\4"sv, "<!DOCTYPE"sv, "<!doctype"sv,
                             "<html"sv, "version https://git-lfs"sv})
        if (bytes.starts_with(start)) fail({other_format(start)});
}

/// Maps the files and joins them end to end. `count_samples(bytes)` checks what follows a file's header of `skip`
/// bytes, and returns how many samples it holds. `offsets` has each field's start in a sample, and then the stride.
template <std::invocable<std::string_view> CountSamples>
AnyDataset map_files(const PathList& files, const Schema& schema, const std::vector<Index>& offsets, Index skip,
                     CountSamples count_samples) {
    if (files.paths().empty()) fail({"the list of files is empty. Give at least one."});
    if (skip < 0) fail({"skip is ", skip, ". It counts the bytes of each file's header, so it cannot be negative."});
    std::vector<Body> parts;
    for (const std::filesystem::path& path : files.paths()) {
        try {
            const auto file = std::make_shared<const MappedFile>(path.c_str());
            const std::string_view bytes = file->bytes();
            if (skip == 0) require_raw(bytes);
            if (skip > std::ssize(bytes))
                fail({"it has ", bytes.size(), " bytes, fewer than its header of ", skip, "."});
            const Index count = count_samples(bytes.substr(skip));
            parts.push_back(std::make_shared<const MappedRecords>(file, skip, count, schema, offsets));
        } catch (const Error&) {
            fail_nested({path.string()});
        }
    }
    return parts.size() == 1 ? AnyDataset(parts[0]) : make_concat(parts);
}

} // namespace tensorloader::detail
