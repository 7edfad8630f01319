// Defines the entry points of replace_file.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/system/replacement.hpp>
#include <tensorloader/io/replace_file.hpp>

#include <filesystem>
#include <string_view>

namespace tensorloader {

TENSORLOADER_ENTRY void replace_file(const std::filesystem::path& path, std::string_view bytes) try {
    detail::Replacement file(path);
    file.write(bytes);
    file.commit();
} catch (...) {
    detail::rethrow_as_error(path.c_str());
}

} // namespace tensorloader
