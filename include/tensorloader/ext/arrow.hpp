// Tables in memory that come through Arrow's C stream, as those of pyarrow, polars and DuckDB do. Needs no library.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/table/arrow_abi.hpp>
#include <tensorloader/io/table_options.hpp>

namespace tensorloader {

/// Takes the stream over, reads it to its end and releases it, also if it throws. The dataset keeps the record batches
/// that it needs. A field of one column is used where it lies, unless it has nulls or changes its type.
AnyDataset from_arrow(ArrowArrayStream* stream, const TableOptions& options = {});

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/ext/arrow.ipp>
#endif
