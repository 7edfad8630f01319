// Many files of records or tokens as one dataset.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/dataset/concat.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/origin.hpp>
#include <tensorloader/dataset/with_origin.hpp>
#include <tensorloader/io/path_list.hpp>

#include <concepts>
#include <filesystem>
#include <string>
#include <vector>

namespace tensorloader::detail {

/// One file's samples.
struct FilePart {
    AnyDataset data;
    std::string doubt{}; ///< Why the file is probably not what it was taken for, if there is a reason.
};

/// The mean over all samples of the size that the parts' origins state. It is 0 for fixed records, which state none.
inline double mean_stored_row_bytes(const std::vector<Body>& parts) {
    double bytes = 0;
    double samples = 0;
    for (const Body& part : parts) {
        bytes += part->origin.stored_row_bytes * static_cast<double>(part->size);
        samples += static_cast<double>(part->size);
    }
    return samples > 0 ? bytes / samples : 0;
}

/// Opens the files one at a time, and joins end to end what `map_file(file, path)` makes of each. Every file has at
/// least `skip` bytes. However many files are in doubt, there is one warning.
template <std::invocable<const OpenFile&, const std::filesystem::path&> MapFile>
AnyDataset join_files(const PathList& files, Index skip, bool samples_overlap, MapFile map_file) {
    if (files.paths().empty()) fail({"the list of files is empty. Give at least one."});
    if (skip < 0) fail({"skip is ", skip, ". It counts the bytes of each file's header, so it cannot be negative."});
    std::vector<Body> parts;
    Origin origin{.samples_overlap = samples_overlap};
    std::string first_doubt;
    for (const std::filesystem::path& path : files.paths()) {
        try {
            const OpenFile file(path.c_str());
            if (skip > file.size()) fail({"it has ", file.size(), " bytes, fewer than its header of ", skip, "."});
            const FilePart part = map_file(file, path);
            parts.push_back(detail_body(part.data));
            origin.files.append(parts.back()->origin.files);
            if (first_doubt.empty() && !part.doubt.empty()) first_doubt = join({path.string(), ": ", part.doubt});
        } catch (const Error&) {
            fail_nested({path.string()});
        }
    }
    if (!first_doubt.empty()) warn({first_doubt});
    origin.stored_row_bytes = mean_stored_row_bytes(parts);
    return with_origin(parts.size() == 1 ? AnyDataset(parts[0]) : make_concat(parts), origin);
}

} // namespace tensorloader::detail
