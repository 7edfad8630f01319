// Defines the entry point of files.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/io/files.hpp>
#include <tensorloader/io/whole_file.hpp>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace tensorloader {
namespace detail {

class FileList final : public DatasetBody {
public:
    FileList(std::vector<std::string> paths, const std::string& field, const Origin& from)
        : DatasetBody(std::ssize(paths), {{field, DType::u8, {variable}}}, from), paths_(std::move(paths)) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        if (!rows.wants(0)) return;
        for (std::size_t k = 0; k < indices.size(); ++k) {
            try {
                read_whole_file(paths_[indices[k]], rows, 0, k);
            } catch (...) {
                rows.note_failure(k, indices[k]);
                throw;
            }
        }
    }

private:
    std::vector<std::string> paths_;
};

/// Returns the mean size of some files from all over the list. If none of them is there, the list is probably for
/// another folder, and it throws.
inline double mean_file_bytes(const std::vector<std::string>& paths) {
    constexpr std::size_t most_examined = 32;
    const std::size_t examined = std::min(paths.size(), most_examined);
    double bytes = 0;
    int found = 0;
    for (std::size_t i = 0; i < examined; ++i) {
        const std::string& path = paths[i * paths.size() / examined];
        std::error_code error;
        const std::uintmax_t size = std::filesystem::file_size(path, error);
        if (error) continue;
        bytes += static_cast<double>(size);
        ++found;
    }
    if (found == 0)
        fail({"open_files: ", paths[0], " is not a file", examined > 1 ? ", nor is any other that was tried" : "",
              ". A relative path starts at the working folder, so put the files' folder before each name."});
    return bytes / found;
}

/// The files are known by their paths below the folder that holds them all, so that it may move.
inline FileHashes hashes_of_names(const std::vector<std::string>& paths) {
    std::string_view shared = paths[0];
    for (const std::string& path : paths)
        shared = shared.substr(0, std::mismatch(shared.begin(), shared.end(), path.begin(), path.end()).first -
                                      shared.begin());
    const std::size_t folder_bytes = shared.rfind('/') + 1;
    FileHashes hashes;
    for (const std::string& path : paths)
        hashes.append(FileHashes::of_file(std::string_view(path).substr(folder_bytes)));
    return hashes;
}

} // namespace detail

TENSORLOADER_ENTRY AnyDataset open_files(const PathList& paths, const std::string& field) try {
    if (paths.paths().empty()) detail::fail({"open_files: the list is empty. Give at least one file."});
    std::vector<std::string> absolute;
    absolute.reserve(paths.paths().size());
    const std::filesystem::path folder = std::filesystem::current_path();
    for (const std::filesystem::path& path : paths.paths()) absolute.push_back(folder / path);
    detail::Origin origin{.files = detail::hashes_of_names(absolute)};
    origin.stored_row_bytes = detail::mean_file_bytes(absolute);
    return detail::make_dataset<detail::FileList>(std::move(absolute), field, origin);
} catch (...) {
    detail::rethrow_as_error("open_files");
}

} // namespace tensorloader
