// Writes a file so that a reader, or a crash, meets either the old one or the new one, whole.
#pragma once

#include <tensorloader/core/error.hpp>

#include <filesystem>
#include <string_view>

namespace tensorloader {

/// Writes a temporary beside `path`, flushes it to the disk and renames it. A link is followed, even to a file that
/// is not there yet, and a file keeps its permissions. Only a process that is killed meanwhile leaves the temporary,
/// named *.part, behind.
void replace_file(const std::filesystem::path& path, std::string_view bytes);

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/replace_file.ipp>
#endif
