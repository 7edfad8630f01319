// The bytes that `pad` fills a batch with.
#pragma once

#include <tensorloader/arch/check_labels.hpp>
#include <tensorloader/arch/reference/element.hpp>
#include <tensorloader/transform/sequence_steps.hpp>

#include <cstddef>
#include <utility>
#include <vector>

namespace tensorloader::detail {

/// One entry of the padding, after the steps that follow `pad`.
TENSORLOADER_COLD inline std::vector<std::byte> padding_entry(const Padding& padding) {
    const Field& padded = padding.plans[0].source;
    std::vector<std::byte> entry(bytes_of(padded));
    for (Index element = 0; element < padded.shape.elements(); ++element)
        reference::write_element(padded.dtype, entry.data(), element, padding.value);

    for (const Plan& plan : padding.plans) {
        if (plan.classes != 0 && find_bad_label(plan, entry.data()) >= 0)
            fail({"on(\"", padded.name, "\", ...): one_hot(", plan.classes, ") has no class for pad's value, ",
                  padding.value, ". Put one_hot before pad."});
        std::vector<std::byte> output(bytes_of(plan.output));
        for (Index element = 0; element < plan.output.shape.elements(); ++element)
            reference::make_element(plan, /*sample_key=*/0, entry.data(), output.data(), element);
        entry = std::move(output);
    }
    return entry;
}

} // namespace tensorloader::detail
