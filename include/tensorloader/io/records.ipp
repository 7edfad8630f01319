// Defines the entry points of records.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/records.hpp>
#include <tensorloader/io/byte_order.hpp>
#include <tensorloader/io/mapped_records.hpp>
#include <tensorloader/io/raw_bytes.hpp>
#include <tensorloader/io/record_files.hpp>
#include <tensorloader/io/records.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace tensorloader {
namespace detail {

/// Throws if the file is in another format. Returns a doubt if it is text, unless all the fields are bytes.
inline std::string judge_records(const OpenFile& file, const Schema& schema, Index skip) {
    const std::string start = file.read_part(skip, raw_probe_bytes);
    if (skip == 0) require_raw(start);
    if (!seems_text(start)) return "";
    for (const Field& field : schema)
        if (size_of(field.dtype) > 1)
            return join(
                {"it seems to be text, but is read as binary numbers. Open a table with open_csv.", raw_advice});
    return "";
}

} // namespace detail

TENSORLOADER_ENTRY AnyDataset open_records(const PathList& files, const Schema& schema,
                                           const RecordOptions& options) try {
    for (const Field& field : schema) detail::require_fixed(field, "open_records");
    const std::vector<Index> offsets = detail::record_offsets(schema);
    const Index size = offsets.back();
    if (size == 0) detail::fail({"open_records: the schema's samples have no bytes. Check its shapes."});
    const auto map_file = [&](const detail::OpenFile& file, const std::filesystem::path& /*path*/) -> detail::FilePart {
        const std::string doubt = options.raw ? "" : detail::judge_records(file, schema, options.skip);
        const Index length = file.size() - options.skip;
        if (length % size != 0)
            detail::fail({"after a header of ", options.skip, " bytes it has ", length / size, " samples of ", size,
                          " bytes, and ", length % size,
                          " bytes more. It is cut short, or the schema or skip is wrong."});
        return {detail::make_dataset<detail::MappedRecords>(file, options.skip, length / size, schema, offsets), doubt};
    };
    return detail::stored_in(options.byte_order,
                             detail::join_files(files, options.skip, /*samples_overlap=*/false, map_file));
} catch (...) {
    detail::rethrow_as_error("open_records");
}

} // namespace tensorloader
