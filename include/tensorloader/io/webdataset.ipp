// Defines the entry point of webdataset.hpp.
#pragma once

#include <tensorloader/dataset/concat.hpp>
#include <tensorloader/io/in_parallel.hpp>
#include <tensorloader/io/list_shards.hpp>
#include <tensorloader/io/webdataset.hpp>
#include <tensorloader/io/webdataset/shard_dataset.hpp>

#include <algorithm>
#include <memory>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader {
namespace detail::webdataset {

/// The options' fields, each a list of extensions between semicolons.
struct WantedFields {
    explicit WantedFields(const std::vector<std::string>& given) {
        for (const std::string& choices : given) {
            std::istringstream list(lower_case(choices));
            std::string name;
            for (std::string extension; std::getline(list, extension, ';');) {
                if (extension.starts_with('.')) extension.erase(0, 1);
                if (name.empty()) name = extension;
                if (!by_extension.emplace(extension, name).second)
                    fail({"open_webdataset: the extension \"", extension, "\" is listed twice. Give it to one field."});
                if (is_class(extension) != is_class(name))
                    fail({"open_webdataset: in \"", choices,
                          "\", only one extension is a class. Give them a field each."});
            }
            if (name.empty())
                fail({"open_webdataset: one of the fields is empty. Give an extension, such as \"jpg\"."});
            names.push_back(name);
        }
    }

    std::vector<std::string> names;
    FieldsByExtension by_extension;
};

inline Index count_present(const std::vector<ShardIndex>& shards, const std::string& name) {
    Index count = 0;
    for (const ShardIndex& shard : shards) {
        const auto found = shard.fields.find(name);
        if (found == shard.fields.end()) continue;
        for (const Member& member : found->second) count += member.state != Member::State::absent ? 1 : 0;
    }
    return count;
}

/// The names of all fields, as they are first met. A field that most samples lack is probably a stray file.
inline std::vector<std::string> found_names(const std::vector<ShardIndex>& shards, Index samples) {
    std::vector<std::string> names;
    std::string doubt;
    for (const ShardIndex& shard : shards) {
        for (const std::string& name : shard.field_order) {
            if (std::find(names.begin(), names.end(), name) != names.end()) continue;
            names.push_back(name);
            const Index present = count_present(shards, name);
            if (doubt.empty() && present < samples - present)
                doubt =
                    join({shard.file.path, ": only ", present, " of the ", samples, " samples have a member .", name});
        }
    }
    if (!doubt.empty())
        warn({doubt, ", and the others are rejected when that field is read. List the extensions that you need in the ",
              "options' `fields`, as in {\"jpg;png\", \"cls\"}."});
    return names;
}

inline Schema schema_of(const std::vector<ShardIndex>& shards, const WantedFields& wanted) {
    Index samples = 0;
    for (const ShardIndex& shard : shards) samples += shard.samples();
    const char* others = shards.size() > 1 ? ", nor has any other of the shards" : "";
    for (const std::string& name : wanted.names)
        if (count_present(shards, name) == 0) fail({shards[0].file.path, ": it has no member .", name, others, "."});
    if (samples == 0) fail({shards[0].file.path, ": it has no member with an extension", others, "."});
    Schema schema;
    for (const std::string& name : wanted.names.empty() ? found_names(shards, samples) : wanted.names)
        schema.push_back(is_class(name) ? Field{name, DType::i64, {}} : Field{name, DType::u8, {variable}});
    return schema;
}

/// Each stretch of plain shards is one dataset, and so is each stretch of gzipped ones.
inline AnyDataset join_shards(std::vector<ShardIndex> indices, const Schema& schema, const ChunkCache& cache) {
    std::erase_if(indices, [](const ShardIndex& index) { return index.samples() == 0; });
    std::vector<Body> parts;
    std::size_t next = 0;
    while (next < indices.size()) {
        const bool is_gzipped = indices[next].is_gzipped;
        const auto shards = std::make_shared<Shards>(Shards{.schema = schema});
        for (; next < indices.size() && indices[next].is_gzipped == is_gzipped; ++next)
            shards->add(std::move(indices[next]));
        const Body inflated = is_gzipped ? std::make_shared<const InflatedShards>(shards, cache) : nullptr;
        parts.push_back(std::make_shared<const ShardDataset>(shards, inflated));
    }
    return parts.size() == 1 ? AnyDataset(parts[0]) : make_concat(parts);
}

} // namespace detail::webdataset

TENSORLOADER_ENTRY AnyDataset open_webdataset(const PathList& files, const WebDatasetOptions& options) try {
    using namespace detail::webdataset;
    const WantedFields wanted(options.fields);
    const std::vector<std::string> paths = detail::list_shards(files, {".tar", ".tar.gz", ".tgz"}, "open_webdataset");
    std::vector<ShardIndex> indices(paths.size());
    detail::in_parallel("open_webdataset", "files", std::ssize(paths),
                        [&](Index shard) { indices[shard] = ShardIndex(paths[shard], wanted.by_extension); });
    const Schema schema = schema_of(indices, wanted);
    return join_shards(std::move(indices), schema, options.cache);
} catch (...) {
    detail::rethrow_as_error("open_webdataset");
}

} // namespace tensorloader
