#include "support/check.hpp"
#include "support/scratch_folder.hpp"

#include <tensorloader/core/system/cores.hpp>

using tl::detail::quota_cores;

TEST_CASE("the tightest version 2 quota on the way to the root counts, rounded up") {
    const ScratchFolder root;
    CHECK(quota_cores(root.path) == tl::detail::max_size);
    root.write("proc/self/cgroup", "0::/pods/one\n");
    root.write("sys/fs/cgroup/pods/one/cpu.max", "max 100000\n");
    CHECK(quota_cores(root.path) == tl::detail::max_size);
    root.write("sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
    CHECK(quota_cores(root.path) == 3);
    root.write("sys/fs/cgroup/cpu.max", "50000 100000\n");
    CHECK(tl::detail::usable_cores(root.path) == 1);
}

TEST_CASE("a version 1 quota counts where a container sees its group as the root") {
    const ScratchFolder root;
    root.write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/abc\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    CHECK(quota_cores(root.path) == tl::detail::max_size);
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    CHECK(quota_cores(root.path) == 4);
}

TEST_CASE("affinity limits the usable cores") {
    int cores = 0;
    std::thread([&] {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(sched_getcpu(), &one);
        if (sched_setaffinity(0, sizeof one, &one) == 0) cores = tl::detail::usable_cores();
    }).join();
    CHECK(cores == 1);
}
