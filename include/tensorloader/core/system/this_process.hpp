// What the system tells a process about itself.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

namespace tensorloader::detail {

inline long long process_id() { return ::getpid(); }

/// The start of a small system file, or nothing if it cannot be read.
inline std::string read_system_file(const std::string& path) {
    std::FILE* file = std::fopen(path.c_str(), "re");
    if (file == nullptr) return {};
    char text[8192];
    const std::size_t length = std::fread(text, 1, sizeof text, file);
    std::fclose(file);
    return {text, length};
}

} // namespace tensorloader::detail
