// Files that another library has opened, kept for a while because opening them is slow.
#pragma once

#include <tensorloader/core/system/per_process.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

namespace tensorloader::detail {

/// The base of what is kept.
class OpenedFile {
public:
    virtual ~OpenedFile() = default;
};

/// One dataset's share of a list that the whole process has. That list is short, so any number of datasets together
/// hold only a few descriptors.
class IdleFiles {
public:
    IdleFiles() : shared_(shared()) {}
    IdleFiles(const IdleFiles&) = delete;
    IdleFiles& operator=(const IdleFiles&) = delete;
    ~IdleFiles() {
        Shared* all = shared_.get_if_made();
        while (all != nullptr && take(*all, [](const Idle& /*idle*/) { return true; })) {
        }
    }

    /// Calls `use` with the dataset's file of that number, which no other thread has meanwhile. `open` makes one if
    /// none is idle. If `use` throws, the file is closed.
    template <std::derived_from<OpenedFile> File, std::invocable Open, std::invocable<File&> Use>
    void with_file(std::size_t number, Open open, Use use) const {
        Shared& all = shared_.get();
        std::unique_ptr<OpenedFile> file = take(all, [&](const Idle& idle) { return idle.number == number; });
        if (!file) file = open();
        use(static_cast<File&>(*file));

        std::list<Idle> closed; // It is destroyed after the lock has ended.
        const std::lock_guard lock(all.mutex);
        all.files.push_back({this, number, std::move(file)});
        if (all.files.size() > most_idle) closed.splice(closed.end(), all.files, all.files.begin());
    }

private:
    static constexpr std::size_t most_idle = 32;

    struct Idle {
        const IdleFiles* owner;
        std::size_t number;
        std::unique_ptr<OpenedFile> file;
    };

    struct Shared {
        std::mutex mutex;
        std::list<Idle> files; ///< The one that has been idle longest is first.
    };

    /// It is never destroyed, because a dataset that is itself a static may outlive it.
    static PerProcess<Shared>& shared() {
        static auto* const all = new PerProcess<Shared>;
        return *all;
    }

    template <std::predicate<const Idle&> Wanted>
    std::unique_ptr<OpenedFile> take(Shared& all, Wanted is_wanted) const {
        const std::lock_guard lock(all.mutex);
        const auto found = std::find_if(all.files.begin(), all.files.end(),
                                        [&](const Idle& idle) { return idle.owner == this && is_wanted(idle); });
        if (found == all.files.end()) return nullptr;
        std::unique_ptr<OpenedFile> file = std::move(found->file);
        all.files.erase(found);
        return file;
    }

    PerProcess<Shared>& shared_;
};

} // namespace tensorloader::detail
