// Defines the entry point of filter_rows.hpp.
#pragma once

#include <tensorloader/core/progress.hpp>
#include <tensorloader/dataset/split.hpp>
#include <tensorloader/dataset/subset.hpp>
#include <tensorloader/prepare/filter_rows.hpp>
#include <tensorloader/prepare/row_pass.hpp>

#include <vector>

namespace tensorloader::detail {

TENSORLOADER_ENTRY AnyDataset make_filtered(const Body& source, const std::function<bool(ConstRow&)>& keeps) try {
    check_listed(source->size, "filter_rows");
    RowPass pass(source);
    std::vector<Index> kept;
    ProgressReport report("filter_rows", "samples", source->size);
    for (Index index = 0; index < source->size; ++index) {
        ConstRow row = pass.row(index);
        if (keeps(row)) kept.push_back(index);
        report.advance(1);
    }
    report.finish();
    return make_subset(source, std::move(kept));
} catch (...) {
    rethrow_as_error("filter_rows");
}

} // namespace tensorloader::detail
