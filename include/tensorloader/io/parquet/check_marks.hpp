// Tells why a file is not Parquet. Arrow has one message for all the causes.
#pragma once

#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/io/other_format.hpp>

#include <algorithm>
#include <string>

namespace tensorloader::detail::table {

/// Throws unless the file ends as Parquet does. The error leaves it to the caller to name the file.
inline void check_parquet_marks(const OpenFile& file) {
    constexpr Index mark_bytes = 4;
    const std::string start = file.read_part(0, format_probe_bytes);
    const std::string end = file.read_part(std::max<Index>(file.size() - mark_bytes, 0), mark_bytes);
    if (end == "PAR1") return;
    if (end == "PARE") fail({"it is encrypted, which is not supported."});
    if (start.starts_with("PAR1"))
        fail({"it is cut short: it starts as Parquet does, but has no footer. Download it again."});
    fail({other_format(start, "it is not a Parquet file, which starts and ends with PAR1.")});
}

} // namespace tensorloader::detail::table
