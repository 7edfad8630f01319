// The bytes of .npy and .npz files, written without the library.
#pragma once

#include "support/files.hpp"

#include <zip.h>

namespace numpy_files {

using namespace std::string_literals;

inline std::string with_header(const std::string& text, const std::string& data, char version = 1) {
    std::string length = raw<std::uint32_t>({static_cast<std::uint32_t>(text.size() + 1)});
    return "\x93NUMPY"s + version + '\0' + length.substr(0, version == 1 ? 2 : 4) + text + '\n' + data;
}

inline std::string npy(const std::string& type, const std::string& shape, const std::string& data, bool fortran = false,
                       char version = 1) {
    return with_header("{'descr': " + type + ", 'fortran_order': " + (fortran ? "True" : "False") + ", 'shape': (" +
                           shape + "), }",
                       data, version);
}

inline std::string archive(const std::vector<std::pair<std::string, std::string>>& members,
                           int method = ZIP_CM_DEFLATE) {
    const ScratchFolder folder;
    zip_t* zip = zip_open((folder.path / "a").c_str(), ZIP_CREATE, nullptr);
    for (const auto& [name, bytes] : members)
        zip_set_file_compression(
            zip, zip_file_add(zip, name.c_str(), zip_source_buffer(zip, bytes.data(), bytes.size(), 0), 0), method, 0);
    zip_close(zip);
    return folder.read("a");
}

} // namespace numpy_files
