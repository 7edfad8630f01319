// Writes a file so that a reader, or a crash, meets either the old one or the new one, whole.
#pragma once

#include <tensorloader/core/error.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

namespace tensorloader {

/// Writes a temporary beside `path`, flushes it to the disk and renames it. A link is followed, and a file keeps its
/// permissions. Only a process that is killed meanwhile leaves the temporary, named *.part, behind.
TENSORLOADER_SETUP inline void replace_file(const std::filesystem::path& path, std::string_view bytes) {
    namespace fs = std::filesystem;
    std::error_code missing;
    const fs::file_status old = fs::status(path, missing);
    if (fs::exists(old) && !fs::is_regular_file(old))
        detail::fail({path.string(), ": it cannot be written: it is not a regular file."});
    const std::string target = fs::exists(old) ? fs::canonical(path).string() : path.string();

    std::string temporary;
    int file = -1;
    for (int attempt = 0; attempt == 0 || (file < 0 && errno == EEXIST); ++attempt) {
        temporary = detail::join({target, ".", ::getpid(), "-", attempt, ".part"});
        file = ::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    int error = file < 0 ? errno : 0;
    if (error == 0 && fs::exists(old)) fs::permissions(temporary, old.permissions(), missing);
    while (error == 0 && !bytes.empty()) {
        const ssize_t written = ::write(file, bytes.data(), bytes.size());
        if (written >= 0) bytes.remove_prefix(static_cast<std::size_t>(written));
        if (written < 0 && errno != EINTR) error = errno;
    }
    if (error == 0 && ::fsync(file) != 0) error = errno;
    if (file >= 0 && ::close(file) != 0 && error == 0) error = errno;
    if (error == 0 && std::rename(temporary.c_str(), target.c_str()) != 0) error = errno;
    if (error == 0) return;
    if (file >= 0) ::unlink(temporary.c_str());
    detail::fail({path.string(), ": it cannot be written: ", std::strerror(error), "."});
}

} // namespace tensorloader
