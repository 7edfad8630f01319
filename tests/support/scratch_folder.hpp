// A temporary folder that removes itself.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>

class ScratchFolder {
public:
    ScratchFolder() {
        std::string name = std::filesystem::temp_directory_path() / "tensorloader-XXXXXX";
        if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
        path = name;
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder() { std::filesystem::remove_all(path); }

    std::filesystem::path write(const std::string& name, const std::string& bytes) const {
        std::filesystem::create_directories((path / name).parent_path());
        std::ofstream(path / name, std::ios::binary) << bytes;
        return path / name;
    }

    std::string read(const std::string& name) const {
        std::string bytes(std::filesystem::file_size(path / name), '\0');
        std::ifstream(path / name, std::ios::binary).read(bytes.data(), std::ssize(bytes));
        return bytes;
    }

    std::filesystem::path path;
};
