// The image files in one folder, or at any depth under it.
#pragma once

#include <tensorloader/core/system/open_folder.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/io/image/options.hpp>
#include <tensorloader/io/image/other_images.hpp>

#include <algorithm>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::detail::image {

/// Names are sorted by their bytes, whatever the locale and the file system. One thread uses a tree at a time.
class FolderTree {
public:
    /// `more_formats` is null unless the options ask for them.
    explicit FolderTree(const MoreFormats* more_formats) : more_formats_(more_formats) {}

    /// Adds the files that lie directly in a folder, and returns the names of its subfolders.
    std::vector<std::string> add_folder(const std::filesystem::path& path) {
        // Joining texts is several times as fast as joining paths, which parses them.
        const std::string prefix = path / "";
        std::vector<std::string> folders;
        std::vector<std::string> names;
        for (FolderEntry& entry : OpenFolder(path.c_str()).visible_entries()) {
            if (is_made_by_a_system(entry.name)) continue;
            (entry.is_folder ? folders : names).push_back(std::move(entry.name));
        }
        std::sort(folders.begin(), folders.end());
        std::sort(names.begin(), names.end());
        for (const std::string& name : names) {
            if (is_named_as_image(name))
                images.push_back(prefix + name);
            else
                passed_over.emplace_back(prefix + name);
        }
        return folders;
    }

    /// Adds the files at any depth under `path`. `ancestors` has the real paths of the folders that hold it.
    void add_tree(const std::filesystem::path& path, std::vector<std::filesystem::path> ancestors) {
        std::filesystem::path real = std::filesystem::canonical(path);
        if (std::find(ancestors.begin(), ancestors.end(), real) != ancestors.end())
            fail({path.native(), " is a link to a folder that holds it. Remove the link."});
        ancestors.push_back(std::move(real));
        for (const std::string& name : add_folder(path)) add_tree(path / name, ancestors);
    }

    std::vector<std::string> images;
    std::vector<std::filesystem::path> passed_over;

private:
    /// macOS's archives and Synology's disks add these folders.
    static bool is_made_by_a_system(const std::string& name) { return name == "__MACOSX" || name == "@eaDir"; }

    bool is_named_as_image(const std::string& name) const {
        const std::size_t dot = name.rfind('.');
        if (dot == std::string::npos) return false;
        const std::string ending = lower_case(name.substr(dot));
        return is_jpeg_or_png_ending(ending) || (more_formats_ != nullptr && more_formats_->has_ending(ending));
    }

    const MoreFormats* more_formats_;
};

} // namespace tensorloader::detail::image
