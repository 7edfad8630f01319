// The step that applies one of several others.
#pragma once

#include <tensorloader/transform/pixels/choice.hpp>

#include <concepts>
#include <utility>
#include <vector>

namespace tensorloader {

/// Draws one of the steps for each sample. All must give the same type, shape and layout.
inline Step one_of(const std::vector<Step>& steps) {
    if (steps.empty()) detail::fail({"one_of: there are no steps. Give at least one."});
    std::vector<std::vector<Step>> branches;
    branches.reserve(steps.size());
    for (const Step& step : steps) branches.push_back({step});
    const auto choose = [count = std::ssize(steps)](detail::Key bits) { return detail::below(bits, count); };
    return Step(new detail::pixels::ChoiceStep("one_of", std::move(branches), choose));
}

template <std::same_as<Step>... Steps> Step one_of(const Steps&... steps) {
    return one_of(std::vector<Step>{steps...});
}

} // namespace tensorloader
