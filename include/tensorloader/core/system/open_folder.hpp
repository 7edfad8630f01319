// Lists a folder. std::filesystem's iterators are not used, because libstdc++'s end the program if an allocation fails.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/system/machine_error.hpp>

#include <dirent.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>
#include <string>
#include <system_error>
#include <vector>

namespace tensorloader::detail {

struct FolderEntry {
    std::string name;
    bool is_folder; ///< A link counts as what it leads to.
};

class OpenFolder {
public:
    /// `path` must outlive this.
    explicit OpenFolder(const char* path) : path_(path), folder_(::opendir(path)) {
        if (folder_ == nullptr) fail_to_list();
    }
    OpenFolder(const OpenFolder&) = delete;
    OpenFolder& operator=(const OpenFolder&) = delete;
    ~OpenFolder() { ::closedir(folder_); }

    /// Returns the entries whose names do not start with a dot, in no particular order. Call it once.
    TENSORLOADER_COLD std::vector<FolderEntry> visible_entries() {
        std::vector<FolderEntry> entries;
        while (true) {
            errno = 0;
            const dirent* entry = ::readdir(folder_);
            if (entry == nullptr && errno != 0) fail_to_list();
            if (entry == nullptr) return entries;
            if (entry->d_name[0] != '.') entries.push_back({entry->d_name, is_folder(*entry)});
        }
    }

private:
    [[noreturn]] void fail_to_list() const {
        fail({"the folder ", path_, " cannot be listed: ", std::strerror(errno), "."});
    }

    bool is_folder(const dirent& entry) const {
        if (entry.d_type != DT_LNK && entry.d_type != DT_UNKNOWN) return entry.d_type == DT_DIR;
        const std::string path = join({path_, "/", entry.d_name});
        struct stat status {};
        if (::stat(path.c_str(), &status) == 0) return S_ISDIR(status.st_mode);
        refuse_machine_trouble(std::error_code(errno, std::generic_category()), path.c_str());
        return false;
    }

    const char* path_;
    DIR* folder_;
};

} // namespace tensorloader::detail
