// Defines the entry points of stage_builder.hpp.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/transform/stage_builder.hpp>

#include <cmath>
#include <limits>
#include <utility>

namespace tensorloader::detail {

TENSORLOADER_COLD TENSORLOADER_ENTRY void StageBuilder::start_plan(const Field& source) {
    plan = {.source = source, .output = source};
    plan.geometry.source_width = source.shape.elements();
    plan.geometry.width = source.shape.elements();
    notes = {.exact = source.dtype};
}

TENSORLOADER_COLD TENSORLOADER_ENTRY void StageBuilder::end_plan() {
    const double most = plan.wide() ? std::numeric_limits<double>::max() : std::numeric_limits<float>::max();
    for (const Coefficients& c : plan.coefficients) {
        const bool underflows = (plan.wide() ? c.a : static_cast<float>(c.a)) == 0;
        const bool are_finite = is_finite(c.a) && is_finite(c.b) && is_finite(c.fill);
        const bool is_in_range =
            are_finite && std::fabs(c.a) <= most && std::fabs(c.b) <= most && std::fabs(c.fill) <= most;
        if (is_in_range && !underflows) continue;
        step_name_ = "scale or normalize";
        refuse({"the steps come to x * ", c.a, " + ", c.b,
                ", which overflows or underflows. Check the factors and deviations."});
    }
    stages_.plans.push_back(std::move(plan));
}

} // namespace tensorloader::detail
