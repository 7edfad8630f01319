// Defines the entry point of megatron.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/io/megatron.hpp>
#include <tensorloader/io/megatron_dataset.hpp>
#include <tensorloader/io/megatron_index.hpp>
#include <tensorloader/io/record_files.hpp>
#include <tensorloader/io/token_file.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

namespace tensorloader {
namespace detail {

/// The .bin file of a prefix. A prefix that itself ends in ".bin" is told from a file's name by the index beside it.
inline std::filesystem::path megatron_data_path(std::filesystem::path prefix) {
    const bool has_ending = prefix.extension() == ".bin" || prefix.extension() == ".idx";
    std::error_code ignored;
    if (has_ending && !std::filesystem::exists(prefix.string() + ".idx", ignored))
        return prefix.replace_extension(".bin");
    return prefix.string() + ".bin";
}

inline FilePart map_megatron_pair(const OpenFile& data, const std::filesystem::path& index_path,
                                  const MegatronOptions& options) try {
    const OpenFile index(index_path.c_str());
    const MegatronIndex layout(index);
    if (options.modes && !layout.has_modes()) fail({"it is not multimodal, so it has no modes. Leave modes out."});
    const auto body = std::make_shared<const MegatronDataset>(data, index, layout, options.modes, index_path.string());
    const Index end = body->check_some_entries(index);
    FilePart part{AnyDataset(Body(body))};
    if (end < data.size())
        part.doubt = join({"it has ", data.size(), " bytes, but the samples of its index end after ", end,
                           ". Check that the two files were written together."});
    return part;
} catch (const Error&) {
    fail_nested({"its index ", index_path.filename().string()});
}

} // namespace detail

TENSORLOADER_ENTRY AnyDataset open_megatron(const PathList& prefixes, const MegatronOptions& options) try {
    std::vector<std::filesystem::path> data_paths;
    for (const std::filesystem::path& prefix : prefixes.paths())
        data_paths.push_back(detail::megatron_data_path(prefix));

    const PathList files(data_paths);
    detail::SameTokenType same_type(files);
    const auto map_file = [&](const detail::OpenFile& data, std::filesystem::path path) {
        detail::FilePart part = detail::map_megatron_pair(data, path.replace_extension(".idx"), options);
        same_type.check(part.data.schema()[0].dtype);
        return part;
    };
    return detail::join_files(files, /*skip=*/0, /*samples_overlap=*/false, map_file);
} catch (...) {
    detail::rethrow_as_error("open_megatron");
}

} // namespace tensorloader
