// The step that applies others to only some samples.
#pragma once

#include <tensorloader/core/fixed.hpp>
#include <tensorloader/transform/pixels/choice.hpp>
#include <tensorloader/transform/range.hpp>

#include <concepts>
#include <utility>
#include <vector>

namespace tensorloader {

/// Applies all of the steps with this probability, and otherwise none. They must keep the type, the shape and the
/// layout, unless the probability is 1, which only groups them, as for `one_of`.
inline Step maybe(double probability, std::vector<Step> steps) {
    const detail::fixed::Fixed chance = detail::checked_number("maybe", "the probability", probability, 0, 1);
    if (steps.empty()) detail::fail({"maybe: there are no steps. Give at least one."});
    std::vector<std::vector<Step>> branches{std::move(steps)};
    if (chance < detail::fixed::one) branches.emplace_back();
    const auto choose = [chance](detail::Key bits) -> Index { return detail::fixed::uniform(bits) < chance ? 0 : 1; };
    return Step(new detail::pixels::ChoiceStep("maybe", std::move(branches), choose));
}

template <std::same_as<Step>... Steps> Step maybe(double probability, const Steps&... steps) {
    return maybe(probability, std::vector<Step>{steps...});
}

} // namespace tensorloader
