// How many cores this process may use.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/this_process.hpp>

#include <sched.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace tensorloader::detail {

/// The CPU quota of the control group in `folder`, in cores rounded up, or `max_size` if it has none.
inline Index quota_of_group(const std::string& folder, bool is_version_2) {
    // In both versions this gives the time that the group may run, and then the period in which it may.
    std::string limit = read_system_file(join({folder, is_version_2 ? "/cpu.max" : "/cpu.cfs_quota_us"}));
    if (!is_version_2) limit += read_system_file(join({folder, "/cpu.cfs_period_us"}));
    char* rest = nullptr;
    const Index quota = std::strtoll(limit.c_str(), &rest, 10);
    const Index period = std::strtoll(rest, nullptr, 10);
    return quota > 0 && period > 0 ? divide_up(quota, period) : max_size;
}

/// The tightest quota on the group that a line of /proc/self/cgroup names, and on its parents. The line is
/// "id:controllers:path", and version 2 lists no controllers.
inline Index quota_of_line(const std::string& root, std::string_view line) {
    const std::size_t first_colon = line.find(':');
    const std::size_t second_colon = line.find(':', first_colon + 1);
    if (second_colon == std::string_view::npos) return max_size;
    const std::string_view controllers = line.substr(first_colon + 1, second_colon - first_colon - 1);
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && join({",", controllers, ","}).find(",cpu,") == std::string::npos) return max_size;

    Index cores = max_size;
    std::string_view path = line.substr(second_colon + 1);
    while (true) {
        const std::string folder = join({root, "/sys/fs/cgroup", is_version_2 ? "" : "/cpu", path});
        cores = std::min(cores, quota_of_group(folder, is_version_2));
        const std::size_t last_slash = path.rfind('/');
        if (last_slash == std::string_view::npos) return cores;
        path = path.substr(0, last_slash);
    }
}

/// The tightest CPU quota on this process's control groups and their parents, in cores rounded up, or `max_size` if
/// there is none. `root` stands for "/".
inline Index quota_cores(const std::string& root = "") {
    const std::string groups = read_system_file(join({root, "/proc/self/cgroup"}));
    std::string_view rest = groups;
    Index cores = max_size;
    while (rest.find('\n') != std::string_view::npos) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        cores = std::min(cores, quota_of_line(root, line));
        rest.remove_prefix(line.size() + 1);
    }
    return cores;
}

/// The cores that this process may use, given its affinity and its quota.
inline int usable_cores(const std::string& root = "") {
    Index cores = std::thread::hardware_concurrency();
#ifdef __linux__
    cpu_set_t allowed[8]; // This has room for 8,192 processors, the most that Linux supports.
    if (sched_getaffinity(0, sizeof allowed, allowed) == 0) cores = CPU_COUNT_S(sizeof allowed, allowed);
#endif
    return static_cast<int>(std::clamp<Index>(cores, 1, quota_cores(root)));
}

} // namespace tensorloader::detail
