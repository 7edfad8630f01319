// The sizes that a TTensorDataLoader is given, and the checks that need no data.
#pragma once

#include <tensorloader/tmva/common.hpp>

namespace tensorloader::tmva::detail {

using Extents = std::vector<std::size_t>;

/// A batch's input is `depth` column-major matrices of `height` x `width`.
struct Layout {
    std::size_t samples, batch, depth, height, width, outputs;
    Extents sample{};   ///< {c, h, w}
    bool dense = false; ///< One matrix with a row a sample. Otherwise there is a matrix a sample.

    std::size_t input_size() const { return capped_product(capped_product(depth, height), width); }
    std::size_t output_size() const { return capped_product(batch, outputs); }
    /// The input, the output and the weights.
    std::size_t size() const { return input_size() + output_size() + capped_product(batch, 1); }
};

inline std::string describe(const Extents& extents) {
    std::string text;
    for (const std::size_t extent : extents) text += join({text.empty() ? "" : ", ", extent});
    return "{" + text + "}";
}

/// ROOT 6.18's arguments.
inline Layout make_layout(std::size_t samples, std::size_t batch, const Extents& extents, std::size_t outputs) {
    if (extents.size() != 3)
        fail({"TTensorDataLoader: the batch layout ", describe(extents), " has ", extents.size(),
              " extents. Give 3: depth, height and width."});
    Layout layout{samples, batch, extents[0], extents[1], extents[2], outputs};
    if (batch == 0 || batch > samples)
        fail({"TTensorDataLoader: the batch size is ", batch, ". It must be from 1 to the number of samples, ", samples,
              "."});
    layout.dense = layout.depth == 1 && layout.height == batch;
    if (!layout.dense && layout.depth != batch)
        fail({"TTensorDataLoader: the batch layout ", describe(extents), " does not fit a batch of ", batch,
              ". Give {1, ", batch, ", width} for a dense net, or {", batch,
              ", channels, pixels} for a convolutional one."});
    if (layout.input_size() == 0)
        fail({"TTensorDataLoader: the batch layout ", describe(extents), " has no elements. Check its extents."});
    layout.sample = {layout.dense ? 1 : layout.height, 1, layout.width};
    return layout;
}

/// ROOT 6.40's arguments.
inline Layout make_layout(std::size_t samples, std::size_t batch, const Extents& sample, const Extents& extents,
                          std::size_t outputs) {
    Layout layout = make_layout(samples, batch, extents, outputs);
    if (sample.size() != 3)
        fail({"TTensorDataLoader: the input layout ", describe(sample), " has ", sample.size(),
              " extents. Give 3: channels, height and width."});
    // A batch of one fits both layouts.
    if (batch == 1 && sample[1] != 1) layout.dense = false;
    if (layout.dense ? sample != layout.sample
                     : sample[0] != layout.height || capped_product(sample[1], sample[2]) != layout.width)
        fail({"TTensorDataLoader: the input layout ", describe(sample), " and the batch layout ", describe(extents),
              " disagree. {1, 1, w} goes with {1, ", batch, ", w}, and {c, h, w} goes with {", batch, ", c, h * w}."});
    layout.sample = sample;
    return layout;
}

} // namespace tensorloader::tmva::detail
