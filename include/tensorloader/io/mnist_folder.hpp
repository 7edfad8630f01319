// Finds the files of an MNIST-like set under the names that downloads and other tools give them.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/system/open_folder.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/io/signatures.hpp>

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// Scans a folder for the training files or the test files of every set in it, and then chooses one set by its name.
class MnistFolder {
public:
    struct Set {
        std::string name; ///< The subfolders and prefix before the usual file name, such as "emnist/raw/emnist-digits".
        std::filesystem::path images{};
        std::filesystem::path labels{};
    };

    MnistFolder(std::filesystem::path folder, bool training) : folder_(std::move(folder)), training_(training) {
        try {
            scan(folder_, "", 0);
        } catch (const Error&) {
            fail_nested({folder_.native(), ": it cannot be read"});
        }
    }

    /// The set whose whole name is `wanted` or, failing that, the only one that fits it.
    Set choose(const std::string& wanted) const {
        const std::vector<Set> best = candidates(lower_case(wanted));
        const std::string where = folder_.string();
        if (sets_.empty())
            fail({where, ": there is no ", training_ ? "train" : "t10k",
                  "-images-idx3-ubyte here, with or without .gz. Give the folder that holds MNIST's four files."});
        if (best.empty()) fail({where, ": there is no set \"", wanted, "\" here, only ", list(sets_), "."});
        if (best.size() > 1)
            fail({where, ": there are several sets here: ", list(best),
                  ". Name one, or give a folder that holds only one."});
        const Set& set = best[0];
        if (set.images.empty() || set.labels.empty())
            fail({(set.images.empty() ? set.labels : set.images).string(), ": its ",
                  set.images.empty() ? "images-idx3" : "labels-idx1",
                  "-ubyte file is not beside it. Download that too."});
        return set;
    }

private:
    /// The deepest known layout is torchvision's "EMNIST/raw/gzip".
    static constexpr int max_depth = 3;

    std::vector<Set> candidates(const std::string& wanted) const {
        std::vector<Set> fitting;
        for (const Set& set : sets_) {
            if (set.name == wanted) return {set};
            if (wanted.empty() || is_called(set.name, wanted)) fitting.push_back(set);
        }
        return fitting;
    }

    /// Whether `wanted` is one or more whole parts of `name`, between its slashes.
    static bool is_called(const std::string& name, const std::string& wanted) {
        return join({"/", name, "/"}).find(join({"/", wanted, "/"})) != std::string::npos;
    }

    static std::string list(const std::vector<Set>& sets) {
        std::string text;
        for (const Set& set : sets) text += join({text.empty() ? "\"" : ", \"", set.name, "\""});
        return text;
    }

    /// Removes `ending` from `text` if it is there.
    static bool cut(std::string& text, std::string_view ending) {
        if (!text.ends_with(ending)) return false;
        text.resize(text.size() - ending.size());
        return true;
    }

    /// `inside` has the subfolders that lead to `folder`, each with a slash after it.
    void scan(const std::filesystem::path& folder, const std::string& inside, int depth) {
        for (const FolderEntry& entry : OpenFolder(folder.c_str()).visible_entries()) {
            const std::string name = lower_case(entry.name);
            const std::filesystem::path path = folder / entry.name;
            if (!entry.is_folder) {
                consider(path, name, inside);
            } else if (name.ends_with("-ubyte") && !folder.string().ends_with("-ubyte")) {
                // Some unpackers put each file into a folder of the same name.
                scan(path, inside, depth);
            } else if (depth < max_depth && may_hold_a_set(name)) {
                scan(path, inside + name + "/", depth + 1);
            }
        }
    }

    static bool may_hold_a_set(const std::string& subfolder) {
        return subfolder == "raw" || subfolder == "gzip" || subfolder.find("mnist") != std::string::npos;
    }

    /// Adds `file` to its set if it is named as images or labels of the wanted part. The known endings are cut from
    /// `name` one by one, and what is left names the set.
    void consider(const std::filesystem::path& file, std::string name, const std::string& inside) {
        const bool zipped = cut(name, ".gz");
        for (char& letter : name)
            if (letter == '.' || letter == '_') letter = '-';
        const bool images = cut(name, "-images-idx3-ubyte");
        if (!images && !cut(name, "-labels-idx1-ubyte")) return;
        const bool is_wanted_part = training_ ? cut(name, "train") : cut(name, "t10k") || cut(name, "test");
        if (!is_wanted_part) return;
        name = inside + name;
        if (!cut(name, "-")) cut(name, "/");

        Set& set = find_or_add(name);
        std::filesystem::path& chosen = images ? set.images : set.labels;
        // A plain file is preferred, because it is mapped. Otherwise the choice must not depend on the listing's order.
        const bool chosen_is_zipped = lower_case(chosen.string()).ends_with(".gz");
        const bool is_better = zipped == chosen_is_zipped ? file < chosen : chosen_is_zipped;
        if (chosen.empty() || is_better) chosen = file;
    }

    Set& find_or_add(const std::string& name) {
        auto set = sets_.begin();
        while (set != sets_.end() && set->name < name) ++set;
        if (set == sets_.end() || set->name != name) set = sets_.insert(set, {name});
        return *set;
    }

    std::filesystem::path folder_;
    bool training_;
    std::vector<Set> sets_; ///< Sorted by name.
};

} // namespace tensorloader::detail
