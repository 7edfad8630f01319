// The check that `one_hot` has a class for each label that it is given.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/core/convert.hpp>
#include <tensorloader/transform/plan.hpp>

namespace tensorloader::detail {

/// The first element of a stored row that `one_hot` has no class for, even one that a crop would hide, or -1.
inline Index find_bad_label(const Plan& plan, const std::byte* stored) {
    const Index count = plan.geometry.source_height * plan.geometry.source_width;
    for (Index i = 0; i < count; ++i) {
        const double label = read_number(stored, plan.source.dtype, i);
        const bool is_in_range = !is_nan(label) && label >= 0 && label < static_cast<double>(plan.classes);
        if (!is_in_range || label != static_cast<double>(static_cast<Index>(label))) return i;
    }
    return -1;
}

inline void check_labels(const Plan& plan, const BatchJob& job, Index row, const std::byte* stored) {
    const Index bad = find_bad_label(plan, stored);
    if (bad < 0) return;
    fail({job.describe(row), ": \"", plan.source.name, "\" holds the label ",
          read_number(stored, plan.source.dtype, bad), ", but one_hot(", plan.classes,
          ") takes whole numbers from 0 to ", plan.classes - 1, ". Fix the data, or give more classes."});
}

} // namespace tensorloader::detail
