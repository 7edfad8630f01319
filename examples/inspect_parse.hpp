// How inspect reads its arguments: a type, a field of a record, and the format that a file's name suggests.
#pragma once

#include <tensorloader/tensorloader.hpp>

#include <CLI/CLI.hpp>

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace tl = tensorloader;

inline std::string to_lower(const std::string& text) { return CLI::detail::to_lower(text); }

inline tl::DType parse_dtype(const std::string& name) {
    for (int i = 0; i <= static_cast<int>(tl::DType::f64); ++i) {
        const auto dtype = static_cast<tl::DType>(i);
        if (tl::to_string(dtype) == to_lower(name)) return dtype;
    }
    throw tl::Error("\"" + name + "\" is not a type. Give one such as u8, i32 or f32.");
}

/// Parses name:type:shape:layout, such as "image:u8:3x32x32:CHW". The layout, or both of the last two, may be left out.
inline tl::Field parse_field(const std::string& text) {
    const std::string malformed =
        "--records: \"" + text + "\" is not name:type, name:type:3x32x32 or name:type:3x32x32:CHW.";
    const std::vector<std::string> parts = CLI::detail::split(text, ':');
    if (parts.size() < 2 || parts.size() > 4) throw tl::Error(malformed);

    std::vector<tl::Index> extents;
    if (parts.size() > 2) {
        for (const std::string& digits : CLI::detail::split(parts[2], 'x')) {
            tl::Index extent = 0;
            if (digits.empty() || !CLI::detail::lexical_cast(digits, extent)) throw tl::Error(malformed);
            extents.push_back(extent);
        }
    }
    return {.name = parts[0],
            .dtype = parse_dtype(parts[1]),
            .shape = tl::Shape(std::span<const tl::Index>(extents)),
            .layout = parts.size() > 3 ? parts[3] : ""};
}

inline bool is_cifar_folder(const std::filesystem::path& folder) {
    for (const char* name : {"data_batch_1.bin", "test_batch.bin", "fine_label_names.txt", "cifar-10-batches-bin",
                             "cifar-100-binary", "data_batch_1"})
        if (std::filesystem::exists(folder / name)) return true;
    return false;
}

/// Whether the path is the prefix of a .bin and an .idx file, or is one of such a pair.
inline bool is_megatron_pair(std::filesystem::path path) {
    if (path.extension() == ".bin" || path.extension() == ".idx")
        path.replace_extension();
    else if (std::filesystem::is_regular_file(path))
        return false;
    return std::filesystem::exists(path.string() + ".bin") && std::filesystem::exists(path.string() + ".idx");
}

inline bool is_sharded(const std::string& format) {
    return format == "parquet" || format == "webdataset" || format == "hdf5" || format == "root";
}

/// The format of shards that a file's name suggests. It is empty for any other name.
inline std::string format_of_shard(const std::filesystem::path& path) {
    const std::map<std::string, std::string> formats{
        {".parquet", "parquet"}, {".parq", "parquet"},      {".pq", "parquet"},
        {".tar", "webdataset"},  {".tar.gz", "webdataset"}, {".tgz", "webdataset"},
        {".h5", "hdf5"},         {".hdf5", "hdf5"},         {".root", "root"}};
    for (const auto& [ending, format] : formats)
        if (to_lower(path.filename()).ends_with(ending)) return format;
    return "";
}

/// A folder holds shards if there is one among its first files, and no image.
inline std::string format_of_folder(const std::filesystem::path& folder) {
    constexpr int most_examined = 100;
    if (is_cifar_folder(folder)) return "cifar";
    std::string shards;
    int examined = 0;
    const auto options = std::filesystem::directory_options::skip_permission_denied;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder, options)) {
        const std::string ending = to_lower(entry.path().extension());
        if (ending == ".jpg" || ending == ".jpeg" || ending == ".png") return "images";
        const std::string format = format_of_shard(entry.path());
        if (!format.empty()) shards = format;
        ++examined;
        if (examined == most_examined) break;
    }
    return shards.empty() ? "images" : shards;
}

/// Returns one of the values of --format. IDX files have no ending of their own, so any unknown ending means IDX.
inline std::string guess_format(const std::filesystem::path& path) {
    if (std::filesystem::is_directory(path)) return format_of_folder(path);
    if (!format_of_shard(path).empty()) return format_of_shard(path);
    if (is_megatron_pair(path)) return "megatron";

    std::filesystem::path name = to_lower(path.filename());
    if (name.extension() == ".gz") name = name.stem();
    const std::string ending = name.extension();
    if (ending == ".bin")
        throw tl::Error(path.string() +
                        ": raw bytes do not tell what they are. Give --records, --tokens, --end-token or --format.");
    const std::map<std::string, std::string> formats{{".npy", "npy"},    {".npz", "npz"},       {".csv", "csv"},
                                                     {".tsv", "csv"},    {".txt", "csv"},       {".data", "csv"},
                                                     {".test", "csv"},   {".json", "datarepo"}, {".jpg", "image"},
                                                     {".jpeg", "image"}, {".jfif", "image"},    {".png", "image"}};
    return formats.contains(ending) ? formats.at(ending) : "idx";
}
