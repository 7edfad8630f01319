// The classes and image files of a folder.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/io/image/folder_tree.hpp>
#include <tensorloader/io/image/options.hpp>
#include <tensorloader/io/image/other_images.hpp>
#include <tensorloader/io/in_parallel.hpp>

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
        FolderTree top(more_formats_);
        std::vector<std::string> folders = top.add_folder(root);
        passed_over = std::move(top.passed_over);
        if (!options.only.empty()) folders = choose(folders, options.only);
        if (folders.empty()) {
            if (top.images.empty()) fail({"it has no subfolders, and no JPEG or PNG files."});
            for (std::string& path : top.images) files.push_back({std::move(path), -1});
            classes.clear();
            return;
        }
        refuse_splits(folders);
        passed_over.insert(passed_over.end(), top.images.begin(), top.images.end());
        if (classes.empty()) doubt = doubt_about_classes(folders);
        add_classes(root, folders, !options.only.empty());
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

    /// `are_chosen` tells that the option `only` named the folders.
    void add_classes(const std::filesystem::path& root, const std::vector<std::string>& folders, bool are_chosen) {
        const bool own_classes = classes.empty();
        if (own_classes) classes = folders;
        std::map<std::string_view, Index> labels;
        for (const std::string& name : classes)
            if (!labels.emplace(name, labels.size()).second) fail({"classes has \"", name, "\" twice."});

        const std::filesystem::path real_root = std::filesystem::canonical(root);
        std::vector<FolderTree> trees(folders.size(), FolderTree(more_formats_));
        in_parallel("open_images: listing", "folders", std::ssize(folders), [&](Index i) {
            const std::string& name = folders[i];
            trees[i].add_tree(root / name, {real_root});
            const bool is_empty = trees[i].images.empty();
            if (is_empty && are_chosen)
                fail({"the subfolder \"", name, "\" has no JPEG or PNG files. Take it out of only."});
            if (is_empty && own_classes)
                fail({"the subfolder \"", name,
                      "\" has no JPEG or PNG files, and would shift the labels after it. Remove it, or give classes."});
            if (!is_empty && !labels.contains(name))
                fail({"the subfolder \"", name,
                      "\" is not among classes. Add it there, or name the subfolders to read in only."});
        });
        for (std::size_t i = 0; i < trees.size(); ++i) {
            passed_over.insert(passed_over.end(), trees[i].passed_over.begin(), trees[i].passed_over.end());
            if (trees[i].images.empty()) continue;
            const Index label = labels.at(folders[i]);
            for (std::string& path : trees[i].images) files.push_back({std::move(path), label});
        }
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

    const MoreFormats* more_formats_; ///< It is null unless the options ask for them.
};

} // namespace tensorloader::detail::image
