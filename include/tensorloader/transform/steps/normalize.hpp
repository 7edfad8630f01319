// The step that subtracts means and divides by deviations.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/number_list.hpp>
#include <tensorloader/transform/stage_builder.hpp>

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader {
namespace detail {

class NormalizeStep final : public StepBody {
public:
    NormalizeStep(std::vector<double> means, std::vector<double> deviations)
        : StepBody("normalize", Takes::any), means_(std::move(means)), deviations_(std::move(deviations)) {}

    void add_to(StageBuilder& builder) const override {
        builder.begin_arithmetic();
        const Index count = std::max(std::ssize(means_), std::ssize(deviations_));
        if (count > 1) {
            builder.spread_over_channels(count);
            builder.begin_arithmetic(); // The spreading may have begun a stage.
        }
        for (std::size_t i = 0; i < builder.plan.coefficients.size(); ++i) {
            const double mean = means_[i % means_.size()];
            const double deviation = deviations_[i % deviations_.size()];
            Coefficients& c = builder.plan.coefficients[i];
            c = {c.a / deviation, (c.b - mean) / deviation, (c.fill - mean) / deviation, (c.erased - mean) / deviation};
        }
    }

private:
    std::vector<double> means_;
    std::vector<double> deviations_;
};

} // namespace detail

/// Gives (x - mean) / deviation. Each argument has one value, one a channel or, for a rank-1 field, one a column.
inline Step normalize(NumberList means, NumberList deviations) {
    const std::size_t mean_count = means.values.size();
    const std::size_t deviation_count = deviations.values.size();
    const bool counts_fit = mean_count == deviation_count || mean_count == 1 || deviation_count == 1;
    if (mean_count == 0 || deviation_count == 0 || !counts_fit)
        detail::fail({"normalize: there are ", mean_count, " means and ", deviation_count,
                      " deviations. Give one of each, or one a channel."});
    for (std::size_t i = 0; i < mean_count; ++i)
        if (!detail::is_finite(means.values[i]))
            detail::fail({"normalize: mean ", i, " is ", means.values[i], ". It must be finite."});
    for (std::size_t i = 0; i < deviation_count; ++i)
        if (!detail::is_finite(deviations.values[i]) || deviations.values[i] <= 0)
            detail::fail({"normalize: deviation ", i, " is ", deviations.values[i],
                          ". It must be finite and above zero: use 1 for a constant channel."});
    return Step(new detail::NormalizeStep(std::move(means.values), std::move(deviations.values)));
}

} // namespace tensorloader
