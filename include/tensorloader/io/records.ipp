// Defines the entry points of records.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/records.hpp>
#include <tensorloader/io/byte_order.hpp>
#include <tensorloader/io/record_files.hpp>
#include <tensorloader/io/records.hpp>

#include <string_view>
#include <vector>

namespace tensorloader {

TENSORLOADER_ENTRY AnyDataset open_records(const PathList& files, const Schema& schema, const RecordOptions& options) {
    const std::vector<Index> offsets = detail::record_offsets(schema);
    const Index size = offsets.back();
    if (size == 0) detail::fail({"open_records: the schema's samples have no bytes. Check its shapes."});
    const auto count_samples = [&](std::string_view bytes) {
        const Index length = std::ssize(bytes);
        if (length % size != 0)
            detail::fail({"after a header of ", options.skip, " bytes it has ", length / size, " samples of ", size,
                          " bytes, and ", length % size,
                          " bytes more. It is cut short, or the schema or skip is wrong."});
        return length / size;
    };
    return detail::stored_in(options.byte_order,
                             detail::map_files(files, schema, offsets, options.skip, count_samples));
}

} // namespace tensorloader
