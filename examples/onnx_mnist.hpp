// The onnx_mnist example's inference, on any architecture.
#pragma once

#include <tensorloader/io/idx.hpp>
#include <tensorloader/io/pnm.hpp>
#include <tensorloader/nn/model.hpp>
#include <tensorloader/tensorloader.hpp>

#include <numeric>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

struct OnnxMnistFlags {
    std::string model, image, data, backend = "cpu";
    std::optional<int> expect;
    bool no_invert = false;
};

/// The shape in which the graph takes one image, such as [1, height, width] or [height * width].
inline tl::Shape sample_shape(const nn::Graph& graph, const tl::Shape& image) {
    const nn::SymbolicShape input = graph.shape("image");
    std::vector<tl::Index> extents, sides;
    for (std::size_t axis = 1; axis < input.size(); ++axis) {
        extents.push_back(input[axis].is_number() ? input[axis].number() : image[sides.empty() ? 0 : 1]);
        if (extents.back() != 1) sides.push_back(extents.back());
    }
    if (tl::Shape(sides) != image && tl::Shape(sides) != tl::Shape{image.elements()})
        throw tl::Error("the model takes " + to_string(input) + ", but an image is " + to_string(image) + ".");
    return tl::Shape(extents);
}

/// Ink from 0 to 1. Colour becomes its mean.
inline nn::HostTensor read_digit(const OnnxMnistFlags& flags) {
    const tl::PnmImage image = tl::read_pnm(flags.image);
    nn::HostTensor digit{{image.shape[0], image.shape[1]}};
    const int channels = image.shape.rank() == 3 ? 3 : 1;
    for (auto pixel = image.values.begin(); pixel != image.values.end(); pixel += channels) {
        const float light =
            std::accumulate(pixel, pixel + channels, 0.F) / static_cast<float>(channels * image.max_value);
        digit.values.push_back(flags.no_invert ? light : 1 - light);
    }
    return digit;
}

/// Scores that already are probabilities are kept.
inline std::vector<float> probabilities(std::vector<float> scores) {
    const auto [least, most] = std::minmax_element(scores.begin(), scores.end());
    if (*least >= 0 && std::fabs(std::accumulate(scores.begin(), scores.end(), 0.F) - 1) < 1e-4F) return scores;
    float sum = 0;
    const float top = *most;
    for (float& score : scores) sum += score = std::exp(score - top);
    for (float& score : scores) score /= sum;
    return scores;
}

/// Whether the expected digit, or else any, wins with more than 0.9.
template <tl::Architecture Arch>
bool classify(const OnnxMnistFlags& flags, const nn::Graph& graph, nn::Model<Arch>& model) {
    nn::HostTensor digit = read_digit(flags);
    const tl::Shape sample = sample_shape(graph, digit.shape);
    for (tl::Index i = 0; i < digit.shape.elements(); ++i)
        std::printf("%c%s", " .:-=+*#%@"[std::lround(digit.values[i] * 9)], (i + 1) % digit.shape[1] == 0 ? "\n" : "");
    std::vector<tl::Index> extents(sample.begin(), sample.end());
    extents.insert(extents.begin(), 1);
    const std::vector<float> scores = model.run({{"image", {tl::Shape(extents), digit.values}}}).values;
    if (scores.empty() || !std::isfinite(std::accumulate(scores.begin(), scores.end(), 0.)))
        throw tl::Error("the model's output is empty or not finite.");

    const std::vector<float> p = probabilities(scores);
    for (std::size_t k = 0; k < p.size(); ++k)
        std::printf("%zu: %.4f %s\n", k, p[k], std::string(std::lround(p[k] * 20), '*').c_str());
    const auto best = static_cast<int>(std::max_element(p.begin(), p.end()) - p.begin());
    std::printf("digit %d with probability %.4f\n", best, p[best]);
    const bool passed = best == flags.expect.value_or(best) && p[best] > 0.9F;
    std::fflush(stdout);
    if (!passed)
        std::fprintf(stderr, "expected %s with more than 0.9\n",
                     flags.expect ? std::to_string(*flags.expect).c_str() : "a digit");
    return passed;
}

/// The graph's input is named "image".
template <tl::Architecture Arch>
bool run_onnx_mnist(const OnnxMnistFlags& flags, const nn::Graph& graph, const Arch& arch) {
    nn::Model<Arch> model(graph, arch);
    const bool passed = flags.image.empty() || classify(flags, graph, model);
    if (flags.data.empty()) return passed;

    const tl::AnyDataset test = tl::open_mnist(flags.data, tl::MnistPart::test);
    const tl::Transform to_input =
        tl::on("image", tl::scale(1 / 255.f), tl::reshape(sample_shape(graph, test.schema()[0].shape)));
    const nn::Extent rows = graph.shape("image").at(0);
    for (auto& batch :
         tl::DataLoader(test, {.batch_size = rows.is_number() ? rows.number() : 250, .transforms = {to_input}}, arch))
        model.evaluate(batch, {.label = "label"});
    std::printf("test accuracy: %.4f\n", model.metrics().accuracy);
    return passed;
}

/// In on_cuda.cu, or without_cuda.cpp where there is no nvcc.
bool run_onnx_mnist_on_cuda(const OnnxMnistFlags& flags, const nn::Graph& graph);
