// The classes and image files of a folder.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/open_folder.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/io/image/options.hpp>
#include <tensorloader/io/image/other_images.hpp>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorloader::detail::image {

/// Walks a folder whose subfolders are classes. Names are sorted by their bytes, whatever the locale and the file
/// system.
class Listing {
public:
    struct File {
        std::string path;
        Index label;
    };

    /// Of the options, it reads `classes`, `only` and `formats`.
    Listing(const std::filesystem::path& root, const ImageOptions& options)
        : classes(options.classes.empty() ? options.only : options.classes),
          more_formats_(options.formats.detail_more) {
        if (std::filesystem::is_regular_file(root))
            fail({"it is a file, not a folder. Open one image with open_image."});
        Entries top = read(root);
        if (!options.only.empty()) top.folders = choose(top.folders, options.only);
        if (top.folders.empty()) {
            if (top.images.empty()) fail({"it has no subfolders, and no JPEG or PNG files."});
            for (const std::string& name : top.images) files.push_back({root / name, -1});
            classes.clear();
            return;
        }
        refuse_splits(top.folders);
        for (const std::string& name : top.images) passed_over.push_back(root / name);
        if (classes.empty()) doubt = doubt_about_classes(top.folders);
        add_classes(root, top.folders, !options.only.empty());
        if (files.empty()) fail({"its subfolders have no JPEG or PNG files."});
        if (top.images.size() > files.size() && options.only.empty())
            fail({"it has ", top.images.size(), " images beside its subfolders, and only ", files.size(),
                  " in them. Move those into classes, or the subfolders away."});
    }

    std::vector<std::string> classes;
    std::vector<File> files;
    std::vector<std::filesystem::path> passed_over;
    std::string doubt; ///< Why the subfolders are probably not classes, if there is a reason.

private:
    /// The names that lie directly in one folder.
    struct Entries {
        std::vector<std::string> images;
        std::vector<std::string> folders;
    };

    /// macOS's archives and Synology's disks add these folders.
    static bool is_made_by_a_system(const std::string& name) { return name == "__MACOSX" || name == "@eaDir"; }

    /// Returns those of the sorted `folders` that are wanted.
    static std::vector<std::string> choose(const std::vector<std::string>& folders, std::vector<std::string> wanted) {
        std::sort(wanted.begin(), wanted.end());
        const auto twice = std::adjacent_find(wanted.begin(), wanted.end());
        if (twice != wanted.end()) fail({"only has \"", *twice, "\" twice."});
        for (const std::string& name : wanted)
            if (!std::binary_search(folders.begin(), folders.end(), name))
                fail({"only has \"", name, "\", but there is no such subfolder. Check its spelling."});
        return wanted;
    }

    /// Lists one folder, and adds its other files to `passed_over`.
    Entries read(const std::filesystem::path& path) {
        Entries folder;
        const std::size_t before = passed_over.size();
        for (FolderEntry& entry : OpenFolder(path.c_str()).visible_entries()) {
            if (is_made_by_a_system(entry.name)) continue;
            const std::string ending = lower_case(std::filesystem::path(entry.name).extension().native());
            if (entry.is_folder)
                folder.folders.push_back(std::move(entry.name));
            else if (is_jpeg_or_png_ending(ending) || (more_formats_ != nullptr && more_formats_->has_ending(ending)))
                folder.images.push_back(std::move(entry.name));
            else
                passed_over.push_back(path / entry.name);
        }
        std::sort(folder.images.begin(), folder.images.end());
        std::sort(folder.folders.begin(), folder.folders.end());
        std::sort(passed_over.begin() + before, passed_over.end());
        return folder;
    }

    /// `are_chosen` tells that the option `only` named the folders.
    void add_classes(const std::filesystem::path& root, const std::vector<std::string>& folders, bool are_chosen) {
        const bool own_classes = classes.empty();
        if (own_classes) classes = folders;
        std::map<std::string_view, Index> labels;
        for (const std::string& name : classes)
            if (!labels.emplace(name, labels.size()).second) fail({"classes has \"", name, "\" twice."});
        for (const std::string& name : folders) {
            const std::size_t before = files.size();
            const auto label = labels.find(name);
            ancestors_.assign(1, std::filesystem::canonical(root));
            add(root / name, label == labels.end() ? -1 : label->second);
            if (files.size() == before && are_chosen)
                fail({"the subfolder \"", name, "\" has no JPEG or PNG files. Take it out of only."});
            if (files.size() == before && own_classes)
                fail({"the subfolder \"", name,
                      "\" has no JPEG or PNG files, and would shift the labels after it. Remove it, or give classes."});
            if (files.size() > before && label == labels.end())
                fail({"the subfolder \"", name,
                      "\" is not among classes. Add it there, or name the subfolders to read in only."});
        }
    }

    /// Adds the images at any depth under `path`.
    void add(const std::filesystem::path& path, Index label) {
        std::filesystem::path real = std::filesystem::canonical(path);
        if (std::find(ancestors_.begin(), ancestors_.end(), real) != ancestors_.end())
            fail({path.native(), " is a link to a folder that holds it. Remove the link."});
        ancestors_.push_back(std::move(real));
        const Entries folder = read(path);
        for (const std::string& name : folder.images) files.push_back({path / name, label});
        for (const std::string& name : folder.folders) add(path / name, label);
        ancestors_.pop_back();
    }

    /// Whether any of `words`, each written between underscores, is a whole word of the name.
    static bool has_word(const std::string& name, std::initializer_list<const char*> words) {
        std::string spaced = "_" + lower_case(name) + "_";
        for (char& letter : spaced)
            if (letter < 'a' || letter > 'z') letter = '_';
        return std::any_of(words.begin(), words.end(),
                           [&](const char* word) { return spaced.find(word) != std::string::npos; });
    }

    static bool names_a_test_set(const std::string& folder) {
        return has_word(folder, {"_val_", "_valid_", "_validation_", "_test_", "_testing_"});
    }

    /// Returns a warning if the subfolders seem to sort the files by something other than their class.
    static std::string doubt_about_classes(const std::vector<std::string>& folders) {
        const char* advice = " Open a subfolder, which gives no labels, or name the classes in the option classes.";
        if (folders.size() == 1)
            return join({"its only subfolder is \"", folders[0], "\", so every image has the label 0.", advice});
        if (std::all_of(folders.begin(), folders.end(), names_a_test_set))
            return join({"its subfolders seem to be test sets, not classes.", advice});
        for (const std::string& folder : folders)
            for (const char* general : {"images", "imgs", "jpegimages"})
                if (lower_case(folder) == general)
                    return join(
                        {"the subfolder \"", folder, "\" is taken for a class, but is not named like one.", advice});
        return "";
    }

    /// Throws if the subfolders seem to be the splits of a dataset, such as "train" and "val".
    void refuse_splits(const std::vector<std::string>& folders) const {
        Index training = 0;
        Index testing = 0;
        Index others = 0;
        for (const std::string& folder : folders) {
            if (has_word(folder, {"_train_", "_training_"}))
                ++training;
            else if (names_a_test_set(folder))
                ++testing;
            else
                ++others;
        }
        // A class may be named "train" or "test tube" too, but then there are more subfolders with other names.
        const Index most_others = testing > 0 ? 2 : 0;
        if (training > 0 && others <= most_others && classes.empty())
            fail({"its subfolders seem to be a training set or a test set, not classes. Open one of them, or give "
                  "classes."});
    }

    std::vector<std::filesystem::path> ancestors_; ///< The real paths of the folders that `add` is inside.
    const MoreFormats* more_formats_;              ///< It is null unless the options ask for them.
};

} // namespace tensorloader::detail::image
