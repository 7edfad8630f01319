// Finds the files of an MNIST-like set under the names that downloads and other tools give them.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/text.hpp>

#include <algorithm>
#include <filesystem>
#include <vector>

namespace tensorloader::detail {

class MnistFolder {
public:
    struct Set {
        std::string name; ///< The subfolders and prefix before the usual file name, such as "emnist/raw/emnist-digits".
        std::filesystem::path images{}, labels{};
    };

    MnistFolder(std::filesystem::path folder, bool training) : folder_(std::move(folder)), training_(training) {
        try {
            scan(folder_, "", 0);
        } catch (const std::filesystem::filesystem_error& error) {
            fail({error.path1().string(), ": the folder cannot be read: ", error.code().message(), "."});
        }
    }

    /// The set whose whole name is `wanted` or, failing that, the only one that fits it.
    Set choose(const std::string& wanted) const {
        std::vector<Set> best;
        for (const Set& set : sets_) {
            if (set.name == lower_case(wanted)) {
                best = {set};
                break;
            }
            if (wanted.empty() || is_called(set.name, lower_case(wanted))) best.push_back(set);
        }
        const std::string where = folder_.string(), part = training_ ? "train" : "t10k";
        if (sets_.empty())
            fail({where, ": there is no ", part,
                  "-images-idx3-ubyte here, with or without .gz. Give the folder that holds "
                  "MNIST's four files."});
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

    void scan(const std::filesystem::path& folder, const std::string& inside, int depth) {
        for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder)) {
            const std::string name = lower_case(entry.path().filename().string());
            if (name.starts_with('.')) continue;
            std::error_code broken_link;
            if (!entry.is_directory(broken_link)) consider(entry.path(), name, inside);
            // Some unpackers put each file into a folder of the same name.
            else if (name.ends_with("-ubyte") && !folder.string().ends_with("-ubyte"))
                scan(entry.path(), inside, depth);
            else if (depth < 3 && (name == "raw" || name == "gzip" || name.find("mnist") != std::string::npos))
                scan(entry.path(), inside + name + "/", depth + 1);
        }
    }

    void consider(const std::filesystem::path& file, std::string name, const std::string& inside) {
        const bool zipped = cut(name, ".gz");
        std::replace_if(
            name.begin(), name.end(), [](char c) { return c == '.' || c == '_'; }, '-');
        const bool images = cut(name, "-images-idx3-ubyte");
        if (!images && !cut(name, "-labels-idx1-ubyte")) return;
        if (!(training_ ? cut(name, "train") : cut(name, "t10k") || cut(name, "test"))) return;
        name = inside + name;
        if (!cut(name, "-")) cut(name, "/");

        auto set = std::find_if(sets_.begin(), sets_.end(), [&](const Set& known) { return known.name >= name; });
        if (set == sets_.end() || set->name != name) set = sets_.insert(set, {name});
        // A plain file is preferred, because it is mapped. Otherwise the choice must not depend on the listing's order.
        std::filesystem::path& place = images ? set->images : set->labels;
        const bool place_zipped = lower_case(place.string()).ends_with(".gz");
        if (place.empty() || (zipped == place_zipped ? file < place : place_zipped)) place = file;
    }

    std::filesystem::path folder_;
    bool training_;
    std::vector<Set> sets_; ///< Sorted by name.
};

} // namespace tensorloader::detail
