// What split and kfold are told.
#pragma once

#include <tensorloader/core/error.hpp>

#include <cstdint>
#include <string>

namespace tensorloader {

/// Set at most one of `stratify`, `group` and `ordered`. The order of the members is part of the interface: new ones go
/// last.
struct SplitOptions {
    std::uint64_t seed = 0;
    std::string stratify{}; ///< A field of one value a sample. Each part gets its share of the samples of each value.
    std::string group{};    ///< A field of one value a sample. All samples of one value go to the same part.
    bool ordered = false;   ///< Whether the parts are stretches of the dataset, and nothing is drawn.
};

namespace detail {

inline void check_split_options(const SplitOptions& options, const char* caller) {
    const int ways = (options.stratify.empty() ? 0 : 1) + (options.group.empty() ? 0 : 1) + (options.ordered ? 1 : 0);
    if (ways > 1) fail({caller, ": stratify, group and ordered each divide the data in another way. Set only one."});
}

} // namespace detail
} // namespace tensorloader
