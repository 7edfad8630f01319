// Defines the entry points of datarepo.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/progress.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/core/system/replacement.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/records.hpp>
#include <tensorloader/io/datarepo.hpp>
#include <tensorloader/io/mapped_records.hpp>
#include <tensorloader/io/tensor_caps.hpp>
#include <tensorloader/loader/data_loader.hpp>

#include <nlohmann/json.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader {
namespace detail {

inline constexpr const char* sample_endings[] = {".data", ".dat", ".bin", ".raw"};

/// Returns the one file of samples that has the JSON file's name with another ending.
inline std::filesystem::path samples_beside(const std::filesystem::path& json) {
    std::vector<std::filesystem::path> found;
    for (const char* ending : sample_endings) {
        const auto path = std::filesystem::path(json).replace_extension(ending);
        if (path != json && std::filesystem::exists(path)) found.push_back(path);
    }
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

/// Parses the JSON file. The result has a text under "gst_caps".
inline nlohmann::json read_description(const std::filesystem::path& json) {
    constexpr Index max_json_bytes = 64 << 20;
    // JSON opens with ASCII, so in UTF-16 or UTF-32 there is a zero byte this early, even after a byte order mark.
    constexpr std::size_t encoding_probe_bytes = 4;
    const OpenFile file(json.c_str());
    if (file.size() > max_json_bytes)
        fail({"it has ", file.size(), " bytes, over the limit of 64 MiB. Give the JSON file of a static repo."});
    const std::string text = file.read_all();
    if (text.substr(0, encoding_probe_bytes).find('\0') != std::string_view::npos)
        fail({"it is binary, or UTF-16 text. Give the JSON file, in UTF-8."});
    // Nested values are not needed. A long list of them takes memory to destroy, and a lack of it would end the
    // program.
    const auto is_kept = [](int depth, nlohmann::json::parse_event_t, const nlohmann::json&) { return depth <= 1; };
    nlohmann::json root = nlohmann::json::parse(text, is_kept);
    if (!root.contains("gst_caps") || !root["gst_caps"].is_string())
        fail({"it has no \"gst_caps\" text, so it does not describe a datarepo."});
    return root;
}

inline AnyDataset read_datarepo(const std::filesystem::path& json, const DatarepoOptions& options) {
    const nlohmann::json root = read_description(json);
    Schema schema = parse_caps(root["gst_caps"].get_ref<const std::string&>());
    if (!options.names.empty() && options.names.size() != schema.size())
        fail({"it has ", schema.size(), " tensors, but ", options.names.size(), " names are given."});
    for (std::size_t i = 0; i < options.names.size(); ++i) schema[i].name = options.names[i];

    const std::vector<Index> offsets = record_offsets(schema);
    const Index count = json_count(root, "total_samples");
    const Index size = json_count(root, "sample_size");
    if (size != offsets.back())
        fail({"sample_size is ", size, ", but the caps' tensors take ", offsets.back(), " bytes."});
    const std::filesystem::path path = options.data.empty() ? samples_beside(json) : options.data;
    try {
        const OpenFile samples(path.c_str());
        const Index bytes = samples.size();
        if (bytes % size != 0 || bytes / size != count)
            fail({"it has ", bytes, " bytes, which are not ", count, " samples of ", size, "."});
        return make_dataset<MappedRecords>(samples, 0, count, schema, offsets);
    } catch (const Error&) {
        fail_nested({path.string()});
    }
}

/// Writes each sample as its fields one after another, which take `sample_bytes` together.
inline void write_samples(const AnyDataset& data, Index sample_bytes, Replacement& file) {
    constexpr Index bytes_per_write = 1 << 20;
    const Schema schema = data.schema();
    std::string rows;
    ProgressReport report("save_datarepo", "samples", data.size());
    for (auto& batch : DataLoader(data, {.batch_size = 1 + bytes_per_write / sample_bytes, .workers = 0, .slots = 1})) {
        rows.clear();
        for (Index row = 0; row < batch.size(); ++row) {
            for (std::size_t field = 0; field < schema.size(); ++field) {
                const Index bytes = bytes_of(schema[field]);
                const auto* column = reinterpret_cast<const char*>(detail_lease(batch).buffers().outputs[field]);
                rows.append(column + row * bytes, bytes);
            }
        }
        file.write(rows);
        report.advance(batch.size());
    }
    report.finish();
}

} // namespace detail

TENSORLOADER_ENTRY AnyDataset open_datarepo(const std::filesystem::path& json, const DatarepoOptions& options) try {
    return detail::read_datarepo(json, options);
} catch (...) {
    detail::fail_nested({json.string()});
}

TENSORLOADER_ENTRY void save_datarepo(const AnyDataset& data, const std::filesystem::path& json) try {
    const Schema schema = data.schema();
    for (const Field& field : schema) detail::require_fixed(field, "save_datarepo");
    const Index size = detail::record_offsets(schema).back();
    const std::filesystem::path path = std::filesystem::path(json).replace_extension(".data");
    if (detail::lower_case(json.extension().string()) != ".json" || data.size() == 0)
        detail::fail({json.string(), ": save_datarepo needs at least one sample, and a path that ends in .json."});
    for (const char* ending : detail::sample_endings) {
        const auto other = std::filesystem::path(json).replace_extension(ending);
        if (other != path && std::filesystem::exists(other))
            detail::fail(
                {json.string(), ": ", other.string(), " could be taken for its samples. Choose another name."});
    }
    const nlohmann::ordered_json root{
        {"gst_caps", detail::format_caps(schema)}, {"total_samples", data.size()}, {"sample_size", size}};
    detail::Replacement description(json);
    detail::Replacement samples(path);
    description.write(root.dump(2) + '\n');
    detail::write_samples(data, size, samples);
    samples.commit();
    description.commit();
} catch (...) {
    detail::rethrow_as_error(json.c_str());
}

} // namespace tensorloader
