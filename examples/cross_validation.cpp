// Estimates by stratified cross-validation how well a linear model tells the classes of a CSV file apart.
#include <tensorloader/io/csv.hpp>
#include <tensorloader/nn.hpp>
#include <tensorloader/tensorloader.hpp>

#include <CLI/CLI.hpp>

#include <cstdio>
#include <exception>
#include <string>
#include <vector>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

/// Trains a new model, and returns its accuracy on the validation samples.
double score_fold(const tl::AnyDataset& training, const tl::AnyDataset& validation, tl::Index classes) {
    constexpr int epochs = 30;
    // The statistics come from this fold's training samples alone, so that nothing leaks from its validation.
    const tl::ChannelStatistics found = tl::channel_statistics(training, "features");
    const std::vector standardise{tl::on("features", tl::normalize(found.means, found.deviations))};

    nn::Graph graph;
    graph.output(nn::dense(graph, graph.input("features", {std::ssize(found.means)}), classes));
    nn::Model model(graph);
    const nn::SoftmaxCrossEntropy loss;
    tl::DataLoader loader(training, {.batch_size = 32, .sampler = tl::Shuffle{}, .transforms = standardise});
    for (int epoch = 0; epoch < epochs; ++epoch)
        for (auto& batch : loader) model.train(batch, loss, nn::Adam{.learning_rate = 0.01});

    model.reset_metrics();
    for (auto& batch : tl::DataLoader(validation, {.batch_size = 1000, .transforms = standardise}))
        model.evaluate(batch, loss);
    return model.metrics().accuracy;
}

int main(int argc, char** argv) try {
    std::string path;
    std::string label;
    int folds = 5;
    CLI::App app("Cross-validates a linear classifier on a CSV file.");
    app.add_option("file", path, "The table")->required();
    app.add_option("--label", label, "The name of the column of classes")->required();
    app.add_option("--folds", folds, "The parts that the rows are divided into")->capture_default_str();
    CLI11_PARSE(app, argc, argv);

    const tl::CsvTable table =
        tl::open_csv(path, {.label = label, .categorical = {label}, .missing = tl::Missing::drop});
    const tl::Index classes = std::ssize(table.layout().label->categories);
    double sum = 0;
    for (const auto& [training, validation] : tl::kfold(table, folds, {.seed = 1, .stratify = "label"})) {
        const double accuracy = score_fold(training, validation, classes);
        std::printf("%.4f on %lld rows\n", accuracy, static_cast<long long>(validation.size()));
        sum += accuracy;
    }
    std::printf("mean accuracy: %.4f\n", sum / folds);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
