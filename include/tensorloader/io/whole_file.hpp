// Reads a file as one sample of a variable field.
#pragma once

#include <tensorloader/core/system/machine_error.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/dataset/row_set.hpp>
#include <tensorloader/dataset/sequence.hpp>

#include <cstddef>
#include <string>

namespace tensorloader::detail {

/// Makes the file's bytes row `k` of `field`. A file that cannot be read rejects the sample, unless the machine is at
/// fault. It is copied and not mapped, because unmapping each file would interrupt every other thread.
inline void read_whole_file(const std::string& path, const RowSet& rows, std::size_t field, std::size_t k) try {
    rows.sequence(field, k) = {};
    if (rows.context->files_read != nullptr) rows.context->files_read->append(path).append(": ");
    const OpenFile file(path.c_str());
    if (file.size() > max_entries) fail({"it has ", file.size(), " bytes, over the limit of 2^31 - 1."});
    std::byte* bytes = rows.context->allocate_sequence(file.size());
    file.read_exactly(bytes, 0, file.size());
    rows.sequence(field, k) = {.data = bytes, .length = file.size(), .is_writable = true};
} catch (const MachineError& error) {
    fail_in_machine({path, ": ", error.what()});
} catch (const Error& error) {
    rows.context->rejected.add(rows.target(k).batch_row, join({path, ": ", error.what()}));
}

} // namespace tensorloader::detail
