// A whole run on one architecture: it opens the data, makes the loaders and the net, trains, tests and writes the
// files.
#pragma once

#include "flags.hpp"
#include "nets.hpp"
#include "plot.hpp"
#include "ranks.hpp"
#include "totals.hpp"
#include "training.hpp"

#include <tensorloader/io/idx.hpp>
#include <tensorloader/io/replace_file.hpp>
#include <tensorloader/nn/model.hpp>
#include <tensorloader/onnx/save.hpp>
#include <tensorloader/tensorloader.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <filesystem>

/// Returns ten for MNIST, and up to 62 for EMNIST.
inline tl::Index count_classes(const tl::AnyDataset& data) {
    tl::Index classes = 0;
    for (auto& batch : tl::DataLoader(data, {.batch_size = 1000}))
        for (const tl::Index label : batch.get<std::uint8_t>("label")) classes = std::max(classes, label + 1);
    return classes;
}

template <tl::Architecture Arch> void run_mnist(const MnistFlags& flags, const Ranks& ranks, const Arch& arch) {
    const tl::AnyDataset training_set = tl::open_mnist(flags.data, tl::MnistPart::train);
    const tl::AnyDataset test_set = tl::open_mnist(flags.data, tl::MnistPart::test);

    // A convolution needs an axis for the channels, which the files do not have.
    const bool is_cnn = flags.model == "cnn";
    const tl::Shape stored = training_set.schema()[0].shape;
    const tl::Shape image = is_cnn ? tl::Shape{1, stored[0], stored[1]} : stored;
    const tl::Index classes = count_classes(training_set);
    const nn::Graph graph = is_cnn ? make_cnn(image, classes, flags.seed) : make_mlp(image, classes, flags.seed);

    constexpr tl::Index largest_shift = 2;
    const tl::Transform plain = tl::on("image", tl::scale(1 / 255.f), tl::reshape(image));
    const tl::Transform shifted =
        tl::on("image", tl::random_crop(stored[0], stored[1], largest_shift), tl::scale(1 / 255.f), tl::reshape(image));
    tl::LoaderOptions training_options = ranks.sharded(training_set, {.batch_size = flags.batch_size,
                                                                      .sampler = tl::Shuffle{},
                                                                      .seed = flags.seed,
                                                                      .transforms = {flags.augment ? shifted : plain}});
    const tl::LoaderOptions test_options = ranks.sharded(test_set, {.batch_size = 1000, .transforms = {plain}});

    // Where there are several ranks, each is taken to have one core.
    nn::ModelOptions model_options;
    if (!ranks.is_alone()) {
        training_options.workers = 0;
        model_options.threads = 1;
    }

    ranks.require_same("their flags", flags.same_on_all_ranks());
    if (ranks.is_first()) {
        std::printf("%s", graph.summary().c_str());
        std::fflush(stdout);
    }

    nn::Model<Arch> model(graph, arch, model_options);
    tl::DataLoader loader(training_set, training_options, arch);
    Training<Arch> training(flags, ranks, model, loader, training_set.size());
    if (!flags.checkpoint.empty() && std::filesystem::exists(flags.checkpoint)) training.resume();
    ranks.require_same("the checkpoint that they found", loader.state().to_string());
    while (loader.epoch() < flags.epochs) training.finish_epoch();

    for (auto& batch : tl::DataLoader(test_set, test_options, arch)) model.evaluate(batch, {.label = "label"});
    const Totals tested = take_totals(model, ranks);

    if (!ranks.is_first()) return;
    std::printf("%s\n", loader.stats().verdict().c_str());
    if (!flags.save.empty()) tl::onnx::save(model.graph(), flags.save);
    if (!flags.plot.empty()) tl::replace_file(flags.plot, plot_as_svg(training.curves()));
    if (flags.trace) std::printf("tested on %.0f samples\n", tested.samples);
    std::printf("test accuracy: %.4f\n", tested.correct / std::max(tested.samples, 1.));
}

/// Calls run_mnist with tl::Cuda. It is defined in ../on_cuda.cu, or in ../without_cuda.cpp where there is no nvcc.
void run_mnist_on_cuda(const MnistFlags& flags, const Ranks& ranks);
