#include "counts.hpp"

#include <algorithm>
#include <mutex>

namespace ptx {
namespace {

struct Totals {
    std::mutex mutex;
    bool counting = false;
    std::vector<KernelCounts> kernels;
};

Totals& totals() {
    static Totals& instance = *new Totals; // A static loader may run kernels while the program ends.
    return instance;
}

} // namespace

void reset_counts() {
    const std::lock_guard lock(totals().mutex);
    totals().counting = true;
    totals().kernels.clear();
}

std::vector<KernelCounts> counts() {
    const std::lock_guard lock(totals().mutex);
    return totals().kernels;
}

bool is_counting() {
    const std::lock_guard lock(totals().mutex);
    return totals().counting;
}

void add_counts(const KernelCounts& launch) {
    const std::lock_guard lock(totals().mutex);
    std::vector<KernelCounts>& kernels = totals().kernels;
    const auto total = std::find_if(kernels.begin(), kernels.end(),
                                    [&](const KernelCounts& kernel) { return kernel.name == launch.name; });
    if (total == kernels.end()) {
        kernels.push_back(launch);
        return;
    }
    total->launches += launch.launches;
    total->threads += launch.threads;
    total->instructions += launch.instructions;
    total->issued += launch.issued;
    total->global_bytes_loaded += launch.global_bytes_loaded;
    total->global_bytes_stored += launch.global_bytes_stored;
    total->global_stores += launch.global_stores;
}

} // namespace ptx
