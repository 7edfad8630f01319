// The inference of onnx_mnist, laid out as in TensorRT's sampleOnnxMNIST. It is a header so that nvcc can build it for
// tl::Cuda too.
#pragma once

#include "onnx_mnist_digit.hpp"

#include <tensorloader/io/idx.hpp>
#include <tensorloader/nn/model.hpp>
#include <tensorloader/tensorloader.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <optional>
#include <string>
#include <utility>
#include <vector>

struct OnnxMnistFlags {
    std::string model;
    std::string image;
    std::string data;
    std::string backend = "cpu";
    std::optional<int> expect;
    bool no_invert = false;
};

/// Runs a net that was read from an ONNX file, and whose one input is named "image". Call build() once, then infer().
template <tl::Architecture Arch> class OnnxMnist {
public:
    explicit OnnxMnist(OnnxMnistFlags flags) : flags_(std::move(flags)) {}

    /// Makes the net ready to run on the architecture, as TensorRT builds an engine from a parsed network.
    void build(const nn::Graph& graph) {
        input_ = graph.shape("image");
        model_.emplace(graph, arch_);
    }

    /// Runs the net on --image, on the test set in --data, or on both. It returns false if the image was not read as
    /// expected.
    bool infer() {
        bool passed = true;
        if (!flags_.image.empty()) passed = verify_output(classify_image());
        if (!flags_.data.empty()) std::printf("test accuracy: %.4f\n", test_accuracy());
        return passed;
    }

private:
    static constexpr float least_probability = 0.9F;
    static constexpr tl::Index default_batch_size = 250; ///< It applies where the model does not fix one.

    /// Draws the image, and returns the probability of each digit.
    std::vector<float> classify_image() {
        const nn::HostTensor digit = read_digit(flags_.image, flags_.no_invert);
        std::vector<tl::Index> extents = sample_extents(digit.shape);
        print_digit(digit);
        extents.insert(extents.begin(), 1); // The image is a batch of one.
        const nn::HostTensor batch{.shape = tl::Shape(extents), .values = digit.values};
        return to_probabilities(model_->run({{"image", batch}}).values);
    }

    /// Prints the result, and returns whether the expected digit, or without --expect any digit, wins clearly.
    bool verify_output(const std::vector<float>& probabilities) const {
        const auto highest = std::max_element(probabilities.begin(), probabilities.end());
        const auto winner = static_cast<int>(highest - probabilities.begin());
        print_probabilities(probabilities);
        std::printf("digit %d with probability %.4f\n", winner, *highest);
        std::fflush(stdout);

        if (winner == flags_.expect.value_or(winner) && *highest > least_probability) return true;
        const std::string expected = flags_.expect ? std::to_string(*flags_.expect) : "a digit";
        std::fprintf(stderr, "expected %s with more than %g\n", expected.c_str(), least_probability);
        return false;
    }

    double test_accuracy() {
        const tl::AnyDataset test_set = tl::open_mnist(flags_.data, tl::MnistPart::test);
        const std::vector<tl::Index> extents = sample_extents(test_set.schema()[0].shape);
        const tl::Transform to_input = tl::on("image", tl::scale(1 / 255.f), tl::reshape(tl::Shape(extents)));
        const nn::Extent rows = input_.at(0);
        const tl::Index batch_size = rows.is_number() ? rows.number() : default_batch_size;

        tl::DataLoader loader(test_set, {.batch_size = batch_size, .transforms = {to_input}}, arch_);
        for (auto& batch : loader) model_->evaluate(batch, {.label = "label"});
        return model_->metrics().accuracy;
    }

    /// Returns the extents in which the net takes one image of [height, width], such as [1, height, width] or
    /// [height * width]. Where the net leaves an extent open, the image's own applies.
    std::vector<tl::Index> sample_extents(const tl::Shape& image) const {
        std::vector<tl::Index> extents;
        std::vector<tl::Index> sides; // These are the extents other than 1.
        for (std::size_t axis = 1; axis < input_.size(); ++axis) {
            const tl::Index next_side = sides.empty() ? image[0] : image[1];
            const tl::Index extent = input_[axis].is_number() ? input_[axis].number() : next_side;
            extents.push_back(extent);
            if (extent != 1) sides.push_back(extent);
        }
        if (tl::Shape(sides) != image && tl::Shape(sides) != tl::Shape{image.elements()})
            throw tl::Error("the model takes " + to_string(input_) + ", but an image is " + to_string(image) + ".");
        return extents;
    }

    OnnxMnistFlags flags_;
    Arch arch_{};
    nn::SymbolicShape input_;
    std::optional<nn::Model<Arch>> model_;
};

template <tl::Architecture Arch> bool run_onnx_mnist(const OnnxMnistFlags& flags, const nn::Graph& graph) {
    OnnxMnist<Arch> sample(flags);
    sample.build(graph);
    return sample.infer();
}

/// Calls run_onnx_mnist<tl::Cuda>. It is defined in on_cuda.cu, or in without_cuda.cpp where there is no nvcc.
bool run_onnx_mnist_on_cuda(const OnnxMnistFlags& flags, const nn::Graph& graph);
