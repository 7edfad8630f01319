// NNStreamer's static datarepo: a file of fixed-size samples, and a JSON file that describes them. Needs nlohmann-json.
#pragma once

#include <tensorloader/io/mapped_records.hpp>
#include <tensorloader/io/replace_file.hpp>
#include <tensorloader/io/tensor_caps.hpp>
#include <tensorloader/loader/data_loader.hpp>

#include <nlohmann/json.hpp>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct DatarepoOptions {
    /// One for each tensor. By default "tensor0", "tensor1" and so on.
    std::vector<std::string> names{};
    /// The file of samples, which the JSON file does not name. By default it is beside that, with the ending .data,
    /// .dat, .bin or .raw.
    std::filesystem::path data{};
};

namespace detail {

inline constexpr const char* sample_endings[] = {".data", ".dat", ".bin", ".raw"};

inline std::filesystem::path samples_beside(const std::filesystem::path& json) {
    std::vector<std::filesystem::path> found;
    for (const char* ending : sample_endings)
        if (const auto path = std::filesystem::path(json).replace_extension(ending);
            path != json && std::filesystem::exists(path))
            found.push_back(path);
    if (found.empty())
        fail({"there is no ", json.stem().string(), ".data beside it. Put the samples there, or name their file."});
    if (found.size() > 1)
        fail({"the samples may be in ", found[0].string(), " or in ", found[1].string(), ". Name their file."});
    return found[0];
}

inline Index json_count(const nlohmann::json& root, const char* key) {
    if (!root.contains(key) || !root[key].is_number_unsigned() || root[key].get<std::uint64_t>() > max_size)
        fail({"\"", key, "\" is missing, or is not a whole number from 0 to 2^62."});
    return root[key].get<Index>();
}

inline AnyDataset read_datarepo(const std::filesystem::path& json, const DatarepoOptions& options) {
    const MappedFile file(json.c_str());
    if (file.bytes().size() > 1 << 26)
        fail(
            {"it has ", file.bytes().size(), " bytes, over the limit of 64 MiB. Give the JSON file of a static repo."});
    if (file.bytes().substr(0, 4).find('\0') != std::string_view::npos)
        fail({"it is binary, or UTF-16 text. Give the JSON file, in UTF-8."});
    const nlohmann::json root = nlohmann::json::parse(file.bytes());
    if (!root.contains("gst_caps") || !root["gst_caps"].is_string())
        fail({"it has no \"gst_caps\" text, so it does not describe a datarepo."});
    Schema schema = parse_caps(root["gst_caps"].get_ref<const std::string&>());
    if (!options.names.empty() && options.names.size() != schema.size())
        fail({"it has ", schema.size(), " tensors, but ", options.names.size(), " names are given."});
    for (std::size_t i = 0; i < options.names.size(); ++i) schema[i].name = options.names[i];

    const std::vector<Index> offsets = record_offsets(schema);
    const Index count = json_count(root, "total_samples"), size = json_count(root, "sample_size");
    if (size != offsets.back())
        fail({"sample_size is ", size, ", but the caps' tensors take ", offsets.back(), " bytes."});
    const std::filesystem::path path = options.data.empty() ? samples_beside(json) : options.data;
    try {
        const auto samples = std::make_shared<const MappedFile>(path.c_str());
        const Index bytes = std::ssize(samples->bytes());
        if (bytes % size != 0 || bytes / size != count)
            fail({"it has ", bytes, " bytes, which are not ", count, " samples of ", size, "."});
        return make_dataset<MappedRecords>(samples, 0, count, schema, offsets);
    } catch (const Error&) {
        fail_nested({path.string()});
    }
}

} // namespace detail

/// A field for each tensor, with its dimensions outermost first. The samples are mapped, and must not be changed while
/// the dataset lives.
inline AnyDataset open_datarepo(const std::filesystem::path& json, const DatarepoOptions& options = {}) try {
    return detail::read_datarepo(json, options);
} catch (...) {
    detail::fail_nested({json.string()});
}

/// Writes the JSON file, and the samples beside it with the ending .data. Both are complete before either is replaced.
/// The fields' names are not kept.
inline void save_datarepo(const AnyDataset& data, const std::filesystem::path& json) {
    const Schema schema = data.schema();
    const Index size = detail::record_offsets(schema).back();
    const std::filesystem::path path = std::filesystem::path(json).replace_extension(".data");
    if (detail::lower_case(json.extension().string()) != ".json" || data.size() == 0)
        detail::fail({json.string(), ": save_datarepo needs at least one sample, and a path that ends in .json."});
    for (const char* ending : detail::sample_endings)
        if (const auto other = std::filesystem::path(json).replace_extension(ending);
            other != path && std::filesystem::exists(other))
            detail::fail(
                {json.string(), ": ", other.string(), " could be taken for its samples. Choose another name."});
    const nlohmann::ordered_json root{
        {"gst_caps", detail::format_caps(schema)}, {"total_samples", data.size()}, {"sample_size", size}};
    detail::Replacement description(json), samples(path);
    description.write(root.dump(2) + '\n');
    std::string rows;
    for (auto& batch : DataLoader(data, {.batch_size = 1 + (1 << 20) / size, .workers = 0, .slots = 1})) {
        rows.clear();
        for (Index row = 0; row < batch.size(); ++row)
            for (std::size_t field = 0; field < schema.size(); ++field) {
                const Index bytes = detail::bytes_of(schema[field]);
                rows.append(reinterpret_cast<const char*>(detail_lease(batch).buffers().outputs[field]) + row * bytes,
                            bytes);
            }
        samples.write(rows);
    }
    samples.commit(), description.commit();
}

} // namespace tensorloader
