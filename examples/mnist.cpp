// Trains a small net on MNIST, or on any set in its format that has ten classes. It is built as mnist_small.
// The program named mnist, in mnist_full/, adds a convolutional net, checkpoints, plots, ONNX, CUDA and MPI.
#include <tensorloader/io/idx.hpp>
#include <tensorloader/nn.hpp>
#include <tensorloader/tensorloader.hpp>

#include <CLI/CLI.hpp>

#include <cstdio>
#include <exception>
#include <string>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

constexpr tl::Index hidden_units = 256;
constexpr tl::Index class_count = 10;

int main(int argc, char** argv) try {
    std::string folder = "/usr/share/datasets/fashion-mnist";
    int epochs = 5;
    CLI::App app("Trains a small net on MNIST.");
    app.option_defaults()->always_capture_default();
    app.add_option("--data", folder, "The folder with the four IDX files");
    app.add_option("--epochs", epochs, "Passes over the training set")->check(CLI::Range(1, 1000000));
    CLI11_PARSE(app, argc, argv);

    // Each sample has two fields: an "image" of 28 x 28 bytes, and a "label".
    const tl::AnyDataset training_set = tl::open_mnist(folder, tl::MnistPart::train);
    const tl::AnyDataset test_set = tl::open_mnist(folder, tl::MnistPart::test);

    // Both loaders make the pixels floats from 0 to 1. Only the training set is shuffled, anew in each epoch.
    const tl::Transform to_floats = tl::on("image", tl::scale(1 / 255.f));
    tl::DataLoader training_loader(training_set,
                                   {.batch_size = 100, .sampler = tl::Shuffle{}, .seed = 1, .transforms = {to_floats}});
    tl::DataLoader test_loader(test_set, {.batch_size = 1000, .transforms = {to_floats}});

    // The graph's input is the batch's field of the same name. Each layer returns the name of its result.
    nn::Graph graph(/*seed*/ 1);
    const std::string image = graph.input("image", {28, 28});
    const std::string pixels = nn::flatten(graph, image);
    const std::string hidden = nn::relu(graph, nn::dense(graph, pixels, hidden_units));
    graph.output(nn::dense(graph, hidden, class_count));

    nn::Model model(graph);
    const nn::SoftmaxCrossEntropy loss{.label = "label"};
    const nn::Adam optimizer{.learning_rate = 0.001};

    // One loop over a loader is one epoch. The model's metrics cover the batches since they were last reset.
    for (int epoch = 1; epoch <= epochs; ++epoch) {
        for (auto& batch : training_loader) model.train(batch, loss, optimizer);
        const nn::Metrics metrics = model.metrics();
        std::printf("epoch %d: loss %.4f, accuracy %.4f\n", epoch, metrics.loss, metrics.accuracy);
        model.reset_metrics();
    }

    for (auto& batch : test_loader) model.evaluate(batch, loss);
    std::printf("test accuracy: %.4f\n", model.metrics().accuracy);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
