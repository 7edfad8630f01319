// The mnist example's training, on any architecture.
#pragma once

#include "curves.hpp"
#include "mnist_nets.hpp"
#include "progress_bar.hpp"

#include <tensorloader/io/idx.hpp>
#include <tensorloader/nn/checkpoint.hpp>
#include <tensorloader/onnx/save.hpp>
#include <tensorloader/tensorloader.hpp>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

struct MnistFlags {
    std::string data = "/usr/share/datasets/fashion-mnist";
    int epochs = 5;
    std::uint64_t seed = 1;
    std::string backend = "cpu", model = "mlp";
    bool augment = false;
    double learning_rate = 0.003;
    std::string save, plot, checkpoint;

    /// What a resumed run must share with the first. The loader checks the seed and the data's size itself.
    std::string settings() const { return "--model " + model + (augment ? " --augment" : ""); }
};

/// Ten for MNIST, and up to 62 for EMNIST.
inline tl::Index count_classes(const tl::AnyDataset& data) {
    tl::Index classes = 0;
    for (auto& batch : tl::DataLoader(data, {.batch_size = 1000}))
        for (const tl::Index label : batch.get<std::uint8_t>("label")) classes = std::max(classes, label + 1);
    return classes;
}

inline std::string describe(const nn::Metrics& metrics, double speed) {
    char text[160];
    std::snprintf(text, sizeof text, "loss %.4f, accuracy %.4f, %.0f samples/s", metrics.loss, metrics.accuracy, speed);
    return text;
}

/// A run of training that can be saved and taken up again.
template <tl::Architecture Arch> struct Training {
    const MnistFlags& flags;
    nn::Model<Arch> model;
    tl::DataLoader<tl::AnyDataset, Arch> loader;
    Curves curves{};

    static constexpr tl::Index batch_size = 100;

    void resume() {
        const nn::Checkpoint saved = nn::load_checkpoint(flags.checkpoint, model);
        std::istringstream notes(saved.notes);
        std::string settings;
        std::getline(notes, settings) >> curves;
        if (settings != flags.settings())
            throw tl::Error(flags.checkpoint +
                            ": it is from a run with other flags. Give the --model and --augment of that run.");
        loader.restore(saved.loader);
        std::printf("resuming after %.2f epochs\n", curves.points.empty() ? 0 : curves.points.back().epoch);
    }

    /// Adds a point for the steps since `before`, and saves the run. On a GPU, only this waits for those steps.
    nn::Metrics record(double epochs, const nn::Metrics& before, bool ends_epoch) {
        const nn::Metrics now = model.metrics();
        if (!std::isfinite(now.loss))
            throw tl::Error("the loss is not finite in epoch " + std::to_string(int(std::ceil(epochs))) +
                            ". Try a smaller --learning-rate.");
        const double old_share = static_cast<double>(before.samples) / static_cast<double>(now.samples);
        curves.points.push_back({epochs, (now.loss - old_share * before.loss) / (1 - old_share),
                                 (now.accuracy - old_share * before.accuracy) / (1 - old_share)});
        if (ends_epoch) model.reset_metrics();
        if (!flags.checkpoint.empty()) {
            std::ostringstream notes;
            notes << flags.settings() << '\n' << curves;
            nn::save_checkpoint(flags.checkpoint, model, {loader.state(), notes.str()});
        }
        return now;
    }

    /// Goes on from the loader's position. The rate falls in a line to zero, and depends on nothing else.
    void finish_epoch() {
        const auto epoch = static_cast<double>(loader.epoch()), steps = static_cast<double>(loader.size());
        ProgressBar bar("epoch " + std::to_string(loader.epoch() + 1) + "/" + std::to_string(flags.epochs));
        nn::Metrics metrics = model.metrics();
        const tl::Index earlier = metrics.samples;
        tl::Index step = loader.state().position() / batch_size;
        std::string status;
        for (auto& batch : loader) {
            const double done = (epoch + static_cast<double>(step) / steps) / flags.epochs,
                         part = static_cast<double>(++step) / steps;
            model.train(batch, nn::SoftmaxCrossEntropy{.label = "label"},
                        nn::Adam{.learning_rate = flags.learning_rate * (1 - done)});
            if (step % 50 == 0 || step == loader.size()) {
                metrics = record(epoch + part, metrics, step == loader.size());
                status = describe(metrics, static_cast<double>(metrics.samples - earlier) / bar.seconds());
            }
            if (bar.due()) bar.draw(part, status);
        }
        bar.finish(status);
    }
};

template <tl::Architecture Arch> void run_mnist(const MnistFlags& flags, const Arch& arch) {
    const tl::AnyDataset data = tl::open_mnist(flags.data, tl::MnistPart::train),
                         test = tl::open_mnist(flags.data, tl::MnistPart::test);
    const tl::Shape stored = data.schema()[0].shape;
    const tl::Shape image = flags.model == "cnn" ? tl::Shape{1, stored[0], stored[1]} : stored;
    const tl::Transform plain = tl::on("image", tl::scale(1 / 255.f), tl::reshape(image));
    const tl::Transform shifted =
        tl::on("image", tl::random_crop(stored[0], stored[1], 2), tl::scale(1 / 255.f), tl::reshape(image));
    const nn::Graph graph = (flags.model == "cnn" ? make_cnn : make_mlp)(image, count_classes(data), flags.seed);
    std::printf("%s", graph.summary().c_str()), std::fflush(stdout);

    const tl::LoaderOptions options{.batch_size = Training<Arch>::batch_size,
                                    .sampler = tl::Shuffle{},
                                    .seed = flags.seed,
                                    .transforms = {flags.augment ? shifted : plain}};
    Training<Arch> training{flags, nn::Model<Arch>(graph, arch), tl::DataLoader(data, options, arch)};
    if (!flags.checkpoint.empty() && std::filesystem::exists(flags.checkpoint)) training.resume();
    while (training.loader.epoch() < flags.epochs) training.finish_epoch();
    std::printf("%s\n", training.loader.stats().verdict().c_str());
    if (!flags.save.empty()) tl::onnx::save(training.model.graph(), flags.save);
    if (!flags.plot.empty()) tl::replace_file(flags.plot, training.curves.svg());

    for (auto& batch : tl::DataLoader(test, {.batch_size = 1000, .transforms = {plain}}, arch))
        training.model.evaluate(batch, {.label = "label"});
    std::printf("test accuracy: %.4f\n", training.model.metrics().accuracy);
}

/// In on_cuda.cu, or without_cuda.cpp where there is no nvcc.
void run_mnist_on_cuda(const MnistFlags& flags);
