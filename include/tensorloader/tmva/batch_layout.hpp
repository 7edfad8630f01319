// The sizes that a TTensorDataLoader is given, and the checks of them that need no data.
#pragma once

#include <tensorloader/tmva/buffer.hpp>
#include <tensorloader/tmva/common.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace tensorloader::tmva::detail {

using Extents = std::vector<std::size_t>;

/// A batch is one buffer with three parts, in this order: the input, which is `depth` matrices of `height` x `width`;
/// the output, of `batch_size` x `outputs`; and the weights, of `batch_size` x 1. Every matrix is column-major.
struct BatchLayout {
    std::size_t samples = 0; ///< In the whole data.
    std::size_t batch_size = 0;
    std::size_t depth = 0;
    std::size_t height = 0;
    std::size_t width = 0;
    std::size_t outputs = 0;
    Extents sample_shape{}; ///< {channels, height, width}, which ROOT calls the input layout.
    bool dense = false;     ///< Whether the input is one matrix with a row a sample, and not a matrix a sample.

    // These sizes count elements.
    std::size_t input_size() const { return capped_product(capped_product(depth, height), width); }
    std::size_t output_size() const { return capped_product(batch_size, outputs); }
    std::size_t weights_size() const { return capped_product(batch_size, 1); }
    std::size_t size() const { return input_size() + output_size() + weights_size(); }

    // These cut one part out of a whole batch's buffer.
    template <Scalar T, class Access> Buffer<T, Access> input_in(const Buffer<T, Access>& whole) const {
        return whole.GetSubBuffer(0, input_size());
    }
    template <Scalar T, class Access> Buffer<T, Access> output_in(const Buffer<T, Access>& whole) const {
        return whole.GetSubBuffer(input_size(), output_size());
    }
    template <Scalar T, class Access> Buffer<T, Access> weights_in(const Buffer<T, Access>& whole) const {
        return whole.GetSubBuffer(input_size() + output_size(), weights_size());
    }
};

/// Gives text such as "{1, 32, 784}".
inline std::string describe(const Extents& extents) {
    std::string text;
    for (const std::size_t extent : extents) text += join({text.empty() ? "" : ", ", extent});
    return "{" + text + "}";
}

/// Checks the arguments of ROOT 6.18's constructor. `batch_shape` is {depth, height, width}.
inline BatchLayout make_layout(std::size_t samples, std::size_t batch_size, const Extents& batch_shape,
                               std::size_t outputs) {
    if (batch_shape.size() != 3)
        fail({"TTensorDataLoader: the batch layout ", describe(batch_shape), " has ", batch_shape.size(),
              " extents. Give 3: depth, height and width."});
    if (batch_size == 0 || batch_size > samples)
        fail({"TTensorDataLoader: the batch size is ", batch_size, ". It must be from 1 to the number of samples, ",
              samples, "."});

    BatchLayout layout{.samples = samples,
                       .batch_size = batch_size,
                       .depth = batch_shape[0],
                       .height = batch_shape[1],
                       .width = batch_shape[2],
                       .outputs = outputs};
    layout.dense = layout.depth == 1 && layout.height == batch_size;
    if (!layout.dense && layout.depth != batch_size)
        fail({"TTensorDataLoader: the batch layout ", describe(batch_shape), " does not fit a batch of ", batch_size,
              ". Give {1, ", batch_size, ", width} for a dense net, or {", batch_size,
              ", channels, pixels} for a convolutional one."});
    if (layout.input_size() == 0)
        fail({"TTensorDataLoader: the batch layout ", describe(batch_shape), " has no elements. Check its extents."});

    const std::size_t channels = layout.dense ? 1 : layout.height;
    layout.sample_shape = {channels, 1, layout.width};
    return layout;
}

/// Checks the arguments of ROOT 6.40's constructor, which also gives one sample's {channels, height, width}.
inline BatchLayout make_layout(std::size_t samples, std::size_t batch_size, const Extents& sample_shape,
                               const Extents& batch_shape, std::size_t outputs) {
    BatchLayout layout = make_layout(samples, batch_size, batch_shape, outputs);
    if (sample_shape.size() != 3)
        fail({"TTensorDataLoader: the input layout ", describe(sample_shape), " has ", sample_shape.size(),
              " extents. Give 3: channels, height and width."});

    // With a batch of one, {1, 1, width} may be dense or convolutional. A sample with several rows is not dense.
    if (batch_size == 1 && sample_shape[1] != 1) layout.dense = false;

    const std::size_t channels = sample_shape[0];
    const std::size_t pixels = capped_product(sample_shape[1], sample_shape[2]);
    const bool agree =
        layout.dense ? sample_shape == layout.sample_shape : channels == layout.height && pixels == layout.width;
    if (!agree)
        fail({"TTensorDataLoader: the input layout ", describe(sample_shape), " and the batch layout ",
              describe(batch_shape), " disagree. {1, 1, w} goes with {1, ", batch_size,
              ", w}, and {c, h, w} goes with {", batch_size, ", c, h * w}."});
    layout.sample_shape = sample_shape;
    return layout;
}

} // namespace tensorloader::tmva::detail
