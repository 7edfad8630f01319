// Opens what a request names, and writes one epoch of each field to files in the request's folder.
#include "dump.hpp"

#include <tensorloader/ext/arrow.hpp>
#include <tensorloader/tensorloader.hpp>
#ifdef WITH_PARQUET
#include <tensorloader/io/parquet.hpp>
#endif
#ifdef WITH_WEBDATASET
#include <tensorloader/io/webdataset.hpp>
#endif
#ifdef WITH_HDF5
#include <tensorloader/io/hdf5.hpp>
#endif
#ifdef WITH_ROOT
#include <tensorloader/ext/root.hpp>
#endif

#include <nlohmann/json.hpp>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace tl = tensorloader;
using Json = nlohmann::json;
using Names = std::vector<std::string>;

namespace {

tl::TableOptions table_options(const Json& request, const tl::ChunkCache& cache) {
    tl::TableOptions options{.missing = request.value("missing", tl::Missing::keep),
                             .fill = request.value("fill", 0.0),
                             .categories = request.value("categories", tl::Categories()),
                             .cache = cache};
    for (const Json& field : request.value("fields", Json::array())) {
        options.fields.push_back({.name = field[0], .dtype = field[2]});
        for (const Json& column : field[1]) {
            if (column.is_number())
                options.fields.back().columns.emplace_back(column.get<int>());
            else
                options.fields.back().columns.emplace_back(column.get<std::string>());
        }
    }
    return options;
}

tl::AnyDataset open_data(const Json& request, const tl::ChunkCache& cache, ArrowArrayStream* stream) {
    const std::string format = request["format"];
    const Names files = request.value("files", Names());
    const Names names = request.value("names", Names());
    if (format == "arrow") return tl::from_arrow(stream, table_options(request, cache));
#ifdef WITH_PARQUET
    if (format == "parquet") return tl::open_parquet(files, table_options(request, cache));
#endif
#ifdef WITH_WEBDATASET
    if (format == "webdataset") return tl::open_webdataset(files, {.fields = names, .cache = cache});
#endif
#ifdef WITH_HDF5
    if (format == "hdf5") return tl::open_hdf5(files, names, {.cache = cache});
#endif
#ifdef WITH_ROOT
    if (format == "root") return tl::open_root(files, names.at(0), table_options(request, cache));
#endif
    throw std::logic_error("this was built without " + format);
}

Json describe(const tl::AnyDataset& data) {
    Json fields = Json::array();
    const tl::Schema schema = data.schema();
    for (std::size_t i = 0; i < schema.size(); ++i) {
        const tl::detail::FieldInMemory place = detail_body(data)->in_memory(i);
        fields.push_back(
            {{"name", schema[i].name},
             {"dtype", tl::to_string(schema[i].dtype)},
             {"shape", std::vector<tl::Index>(schema[i].shape.begin(), schema[i].shape.end())},
             {"address", place && data.size() > 0 ? reinterpret_cast<std::uintptr_t>(place.address_of(0)) : 0}});
    }
    return fields;
}

tl::LoaderOptions loader_options(const Json& request, const tl::AnyDataset& data) {
    constexpr tl::Index batch_size = 100;
    tl::LoaderOptions options{.batch_size = batch_size, .shard = tl::Shard::from_environment(), .workers = 3};
    if (request.value("shuffle", false))
        options.sampler =
            tl::ChunkShuffle{.chunks = tl::chunks(data), .window = 4, .lanes = options.shard.world, .run = batch_size};
    if (request.value("replace", false)) options.bad_samples = tl::BadSamples::replace;
    return options;
}

/// A request's `command` runs after the data has been opened, and before it is read.
void write_batches(const Json& request, const tl::AnyDataset& data, Json& answer) {
    const tl::LoaderOptions options = loader_options(request, data);
    const std::string start = request["folder"].get<std::string>() + "/" + std::to_string(options.shard.rank) + ".";
    const tl::Schema schema = data.schema();
    std::vector<std::string> values(schema.size());
    std::vector<std::string> lengths(schema.size());
    if (request.contains("command") && std::system(request["command"].get<std::string>().c_str()) != 0)
        throw std::logic_error("the command failed");
    for (auto& batch : tl::DataLoader(data, options)) {
        for (std::size_t i = 0; i < schema.size(); ++i) {
            const tl::FieldView view = batch.field(schema[i].name);
            values[i].append(static_cast<const char*>(view.data), view.shape.elements() * tl::size_of(schema[i].dtype));
            if (!schema[i].shape.is_variable()) continue;
            lengths[i].append(reinterpret_cast<const char*>(batch.lengths(schema[i].name).data()),
                              batch.size() * sizeof(std::int32_t));
        }
        for (const tl::Index index : batch.indices()) answer["indices"].push_back(index);
        for (const tl::Rejection& rejection : batch.rejected())
            answer["rejected"].push_back({rejection.index, rejection.reason});
    }
    for (std::size_t i = 0; i < schema.size(); ++i) {
        std::ofstream(start + std::to_string(i) + ".values") << values[i];
        std::ofstream(start + std::to_string(i) + ".lengths") << lengths[i];
    }
    answer["rank"] = options.shard.rank;
}

} // namespace

const char* dump(const char* request_text, ArrowArrayStream* stream) {
    const Json request = Json::parse(request_text);
    const Json none = Json::array();
    Json answer{{"warnings", none}, {"indices", none}, {"rejected", none}, {"is_open", false}};
    tl::set_warning_handler([&](std::string_view warning) { answer["warnings"].push_back(warning); });
    try {
        const tl::ChunkCache cache(request.value("cache", tl::Index{1} << 30));
        tl::AnyDataset data = open_data(request, cache, stream);
        answer["is_open"] = true;
        if (request.contains("select")) data = tl::select(data, request["select"].get<Names>());
        answer["fields"] = describe(data);
        answer["chunks"] = tl::chunks(data);
        answer["categories"] = tl::categories(data);
        write_batches(request, data, answer);
        answer["decodes"] = cache.stats().decodes;
        answer["most_bytes"] = cache.stats().most_bytes;
    } catch (const tl::Error& error) {
        answer["error"] = error.what();
    }
    tl::set_warning_handler({});
    static std::string text;
    text = answer.dump(-1, ' ', false, Json::error_handler_t::replace);
    if (request.contains("answer_files"))
        std::ofstream(request["folder"].get<std::string>() + "/" + answer["rank"].dump() + ".json") << text;
    return text.c_str();
}
