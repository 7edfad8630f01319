// What the loader asks of the operating system: cores, huge pages and news of a fork.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <thread>

namespace tensorloader::detail {

/// The start of a small system file, or nothing if it cannot be read.
inline std::string read_system_file(const std::string& path) {
    std::FILE* file = std::fopen(path.c_str(), "re");
    if (file == nullptr) return {};
    char text[8192];
    const std::size_t length = std::fread(text, 1, sizeof text, file);
    std::fclose(file);
    return {text, length};
}

/// The tightest CPU quota on this process's control groups and their parents, in cores rounded up, or `max_size` if
/// there is none. `root` stands for "/".
inline Index quota_cores(const std::string& root = "") {
    Index cores = max_size;
    const std::string groups = read_system_file(root + "/proc/self/cgroup");
    // Each line is "id:controllers:path". Version 2 lists no controllers.
    for (std::size_t start = 0, end = 0; (end = groups.find('\n', start)) != std::string::npos; start = end + 1) {
        const std::size_t first = groups.find(':', start), second = groups.find(':', first + 1);
        if (first > end || second > end) continue;
        const std::string controllers = groups.substr(first + 1, second - first - 1);
        if (!controllers.empty() && join({",", controllers, ","}).find(",cpu,") == std::string::npos) continue;
        for (std::string path = groups.substr(second + 1, end - second - 1);; path.resize(path.rfind('/'))) {
            const std::string folder = join({root, "/sys/fs/cgroup", controllers.empty() ? "" : "/cpu", path, "/"});
            const std::string limit = controllers.empty() ? read_system_file(folder + "cpu.max")
                                                          : read_system_file(folder + "cpu.cfs_quota_us") +
                                                                read_system_file(folder + "cpu.cfs_period_us");
            char* rest = nullptr;
            const Index quota = std::strtoll(limit.c_str(), &rest, 10), period = std::strtoll(rest, nullptr, 10);
            if (quota > 0 && period > 0 && divide_up(quota, period) < cores) cores = divide_up(quota, period);
            if (path.find('/') == std::string::npos) break;
        }
    }
    return cores;
}

/// The cores that this process may use, given its affinity and its quota.
inline int usable_cores(const std::string& root = "") {
    Index cores = std::thread::hardware_concurrency();
#ifdef __linux__
    cpu_set_t allowed[8]; // 8,192 processors, the most that Linux supports.
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0) cores = CPU_COUNT_S(sizeof allowed, allowed);
#endif
    const Index quota = quota_cores(root);
    return static_cast<int>(cores < 1 ? 1 : quota < cores ? quota : cores);
}

inline constexpr Index huge_page = Index{2} << 20;

/// A hint: the memory works the same if it is refused.
inline void advise_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] Index bytes) {
#ifdef MADV_HUGEPAGE
    madvise(memory, static_cast<std::size_t>(bytes), MADV_HUGEPAGE);
#endif
}

/// Tells, without a system call, whether this process is a forked child of the one that made the object.
class ForkDetector {
public:
    ForkDetector() {
        static std::atomic<unsigned> forks{0};
        [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { ++forks; });
        forks_ = &forks;
        seen_ = forks;
    }

    bool forked() const { return forks_->load(std::memory_order_relaxed) != seen_; }

private:
    const std::atomic<unsigned>* forks_; // A pointer, because each shared library may have a counter of its own.
    unsigned seen_;
};

} // namespace tensorloader::detail
