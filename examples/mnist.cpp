// Trains a 784-256-10 net on MNIST, or on any set in its format.
#include "progress_bar.hpp"

#include <tensorloader/io/idx.hpp>
#include <tensorloader/nn.hpp>
#include <tensorloader/tensorloader.hpp>

#include <CLI/CLI.hpp>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

struct Flags {
    std::string data = "/usr/share/datasets/fashion-mnist";
    int epochs = 5;
    std::uint64_t seed = 1;
    std::string backend = "cpu";
};

nn::Graph make_graph(const tl::Shape& image, tl::Index classes, std::uint64_t seed) {
    nn::Graph graph(seed);
    const std::string pixels = nn::flatten(graph, graph.input("image", image));
    const std::string hidden = nn::relu(graph, nn::dense(graph, pixels, 256));
    graph.output(nn::dense(graph, hidden, classes));
    return graph;
}

/// Ten for MNIST, and up to 62 for EMNIST.
tl::Index count_classes(const tl::AnyDataset& data) {
    tl::Index classes = 0;
    for (auto& batch : tl::DataLoader(data, {.batch_size = 1000}))
        for (const tl::Index label : batch.get<std::uint8_t>("label")) classes = std::max(classes, label + 1);
    return classes;
}

std::string describe(const nn::Metrics& metrics, double seconds) {
    char text[80];
    std::snprintf(text, sizeof text, "loss %.4f, accuracy %.4f, %.0f samples/s", metrics.loss, metrics.accuracy,
                  static_cast<double>(metrics.samples) / seconds);
    return text;
}

template <tl::Architecture Arch> void run(const Flags& flags, const Arch& arch) {
    const tl::AnyDataset training = tl::open_mnist(flags.data, tl::MnistPart::train);
    const tl::AnyDataset test = tl::open_mnist(flags.data, tl::MnistPart::test);
    const tl::Transform to_floats = tl::on("image", tl::scale(1 / 255.f));
    nn::Model model(make_graph(training.schema()[0].shape, count_classes(training), flags.seed), arch);
    const nn::SoftmaxCrossEntropy loss{.label = "label"};

    tl::DataLoader loader(
        training, {.batch_size = 100, .sampler = tl::Shuffle{}, .seed = flags.seed, .transforms = {to_floats}}, arch);
    const auto steps = static_cast<double>(loader.size());
    for (int epoch = 0; epoch < flags.epochs; ++epoch) {
        ProgressBar bar("epoch " + std::to_string(epoch + 1) + "/" + std::to_string(flags.epochs));
        double step = 0;
        for (auto& batch : loader) {
            const double done = (epoch + step++ / steps) / flags.epochs;
            model.train(batch, loss, nn::Adam{.learning_rate = 0.003 * (1 - done)});
            if (bar.due()) bar.draw(step / steps, describe(model.metrics(), bar.seconds()));
        }
        bar.finish(describe(model.metrics(), bar.seconds()));
        model.reset_metrics();
    }
    std::printf("%s\n", loader.stats().verdict().c_str());

    for (auto& batch : tl::DataLoader(test, {.batch_size = 1000, .transforms = {to_floats}}, arch))
        model.evaluate(batch, loss);
    std::printf("test accuracy: %.4f\n", model.metrics().accuracy);
}

int main(int argc, char** argv) try {
    Flags flags;
    CLI::App app("Trains a 784-256-10 net on MNIST, or on any set in its format.");
    app.option_defaults()->always_capture_default();
    app.add_option("--data", flags.data, "The folder with the four IDX files");
    app.add_option("--epochs", flags.epochs, "Passes over the training set")->check(CLI::Range(1, 1000000));
    app.add_option("--seed", flags.seed, "Decides the first weights and the shuffles");
    app.add_option("--backend", flags.backend, "Where the loader and the net run")
        ->transform(CLI::IsMember({"reference", "cpu"}, CLI::ignore_case));
    CLI11_PARSE(app, argc, argv);

    if (flags.backend == "reference")
        run(flags, tl::Reference{});
    else
        run(flags, tl::Cpu{});
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
