// The classes and image files of a folder.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/text.hpp>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <system_error>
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

    /// `given` has the classes of another folder. If it is empty, the subfolders are the classes.
    Listing(const std::filesystem::path& root, std::vector<std::string> given) : classes(std::move(given)) {
        if (std::filesystem::is_regular_file(root))
            fail({"it is a file, not a folder. Open one image with open_image."});
        const Entries top = read(root);
        if (top.folders.empty()) {
            if (top.images.empty()) fail({"it has no subfolders, and no JPEG or PNG files."});
            for (const std::string& name : top.images) files.push_back({root / name, -1});
            classes.clear();
            return;
        }
        refuse_splits(top.folders);
        for (const std::string& name : top.images) passed_over.push_back(root / name);
        add_classes(root, top.folders);
        if (files.empty()) fail({"its subfolders have no JPEG or PNG files."});
        if (top.images.size() > files.size())
            fail({"it has ", top.images.size(), " images beside its subfolders, and only ", files.size(),
                  " in them. Move those into classes, or the subfolders away."});
    }

    std::vector<std::string> classes;
    std::vector<File> files;
    std::vector<std::filesystem::path> passed_over;

private:
    /// The names that lie directly in one folder.
    struct Entries {
        std::vector<std::string> images;
        std::vector<std::string> folders;
    };

    static bool is_hidden(const std::string& name) {
        return name.starts_with('.') || name == "__MACOSX" || name == "@eaDir";
    }

    static bool is_image_ending(const std::string& ending) {
        return ending == ".jpg" || ending == ".jpeg" || ending == ".jpe" || ending == ".jfif" || ending == ".png";
    }

    /// Lists one folder, and adds its other files to `passed_over`.
    Entries read(const std::filesystem::path& path) {
        Entries folder;
        const std::size_t before = passed_over.size();
        std::error_code error;
        std::error_code ignored;
        for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
            std::string name = entry.path().filename();
            const std::string ending = lower_case(entry.path().extension().native());
            if (is_hidden(name)) continue;
            if (entry.is_directory(ignored))
                folder.folders.push_back(std::move(name));
            else if (is_image_ending(ending))
                folder.images.push_back(std::move(name));
            else
                passed_over.push_back(entry.path());
        }
        if (error) fail({"the folder ", path.native(), " cannot be listed: ", error.message(), "."});
        std::sort(folder.images.begin(), folder.images.end());
        std::sort(folder.folders.begin(), folder.folders.end());
        std::sort(passed_over.begin() + before, passed_over.end());
        return folder;
    }

    void add_classes(const std::filesystem::path& root, const std::vector<std::string>& folders) {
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
            if (files.size() == before && own_classes)
                fail({"the subfolder \"", name,
                      "\" has no JPEG or PNG files, and would shift the labels after it. Remove it, or give classes."});
            if (files.size() > before && label == labels.end())
                fail({"the subfolder \"", name, "\" is not among classes. Add it there, or move it away."});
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

    /// Throws if the subfolders seem to be the splits of a dataset, such as "train" and "val".
    void refuse_splits(const std::vector<std::string>& folders) const {
        Index training = 0;
        Index testing = 0;
        Index others = 0;
        for (const std::string& folder : folders) {
            if (has_word(folder, {"_train_", "_training_"}))
                ++training;
            else if (has_word(folder, {"_val_", "_valid_", "_validation_", "_test_", "_testing_"}))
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
};

} // namespace tensorloader::detail::image
