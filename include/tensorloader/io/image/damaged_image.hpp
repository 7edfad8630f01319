// What open_images tells about a file that it left out.
#pragma once

#include <filesystem>
#include <string>

namespace tensorloader {

struct DamagedImage {
    std::filesystem::path path{};
    std::string cause{};
};

} // namespace tensorloader
