// Trains a small net to predict one column of a CSV file from the others.
#include "csv_flags.hpp"

#include <tensorloader/io/csv.hpp>
#include <tensorloader/nn.hpp>
#include <tensorloader/tensorloader.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <iterator>
#include <string>
#include <vector>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

struct Flags {
    std::string data;
    std::string test;
    tl::CsvOptions csv{.label = -1, .missing = tl::Missing::drop};
    int epochs = 50;
    std::uint64_t seed = 1;
    bool regression = false;
};

/// Returns how many classes the label has, or 0 if it is a quantity. Categories are classes, and so are small whole
/// numbers from 0.
tl::Index count_classes(const tl::CsvTable& table) {
    constexpr tl::Index most_classes = 100;
    if (!table.layout().label->categories.empty()) return std::ssize(table.layout().label->categories);
    if (table.layout().label_type != tl::DType::i64) return 0;
    tl::Index classes = 0;
    for (auto& batch : tl::DataLoader(table, {.batch_size = 4096}))
        for (const tl::Index label : batch.get<tl::Index>("label")) {
            if (label < 0 || label >= most_classes) return 0;
            classes = std::max(classes, label + 1);
        }
    return classes;
}

/// Opens --test so that its columns get the same places and codes as those of `table`.
tl::CsvTable open_test_table(const Flags& flags, const tl::CsvTable& table) {
    tl::CsvOptions options = flags.csv;
    options.like = table.layout();
    // The layout takes the place of the options that choose columns.
    options.label.reset();
    options.weight.reset();
    options.features.clear();
    options.ignore.clear();
    options.categorical.clear();
    tl::CsvTable test = tl::open_csv(flags.test, options);
    if (!test.layout().label) throw tl::Error(flags.test + ": it has no label column to test against.");
    return test;
}

struct TrainingAndTest {
    tl::AnyDataset training;
    tl::AnyDataset test;
};

TrainingAndTest choose_rows(const Flags& flags, const tl::CsvTable& table) {
    const double training_share = flags.test.empty() ? 0.8 : 1;
    const auto [training, held_out] = tl::split(table, training_share, flags.seed);
    TrainingAndTest rows{.training = training, .test = held_out};
    if (!flags.test.empty()) rows.test = open_test_table(flags, table);
    if (rows.training.size() == 0 || rows.test.size() == 0)
        throw tl::Error(flags.data + ": it has too few rows to train and test on.");
    return rows;
}

nn::Graph make_graph(tl::Index columns, tl::Index outputs, std::uint64_t seed) {
    constexpr tl::Index hidden_units = 64;
    nn::Graph graph(seed);
    const std::string features = graph.input("features", {columns});
    const std::string hidden = nn::relu(graph, nn::dense(graph, features, hidden_units));
    graph.output(nn::dense(graph, hidden, outputs));
    return graph;
}

/// Trains with a rate that falls in each epoch, and returns the metrics of the test rows.
template <nn::Loss Loss>
nn::Metrics train_and_test(const Flags& flags, const nn::Graph& graph, const TrainingAndTest& rows,
                           const std::vector<tl::Transform>& transforms, const Loss& loss) {
    constexpr double first_rate = 0.003;
    nn::Model model(graph);
    tl::DataLoader loader(rows.training,
                          {.batch_size = 32, .sampler = tl::Shuffle{}, .seed = flags.seed, .transforms = transforms});
    for (int epoch = 0; epoch < flags.epochs; ++epoch) {
        const nn::Adam optimizer{.learning_rate = first_rate * (flags.epochs - epoch) / flags.epochs};
        for (auto& batch : loader) model.train(batch, loss, optimizer);
    }

    model.reset_metrics();
    for (auto& batch : tl::DataLoader(rows.test, {.batch_size = 1000, .transforms = transforms}))
        model.evaluate(batch, loss);
    return model.metrics();
}

void run(const Flags& flags) {
    if (flags.csv.missing == tl::Missing::keep)
        throw tl::Error("a net cannot learn from NaN. Give --missing drop or fill.");
    const tl::CsvTable table = tl::open_csv(flags.data, flags.csv);
    const tl::Index columns = std::ssize(table.layout().features);
    const tl::Index classes = flags.regression ? 0 : count_classes(table);
    std::printf("%lld rows of %lld features, %lld rows dropped\n", static_cast<long long>(table.size()),
                static_cast<long long>(columns), static_cast<long long>(table.dropped_rows()));
    const TrainingAndTest rows = choose_rows(flags, table);

    // The statistics come from the training rows alone, so that nothing leaks from the test.
    const tl::ChannelStatistics features = tl::channel_statistics(rows.training, "features");
    const tl::ChannelStatistics labels = tl::channel_statistics(rows.training, "label");
    std::vector transforms{tl::on("features", tl::normalize(features.means, features.deviations))};
    const nn::Graph graph = make_graph(columns, std::max<tl::Index>(classes, 1), flags.seed);
    const std::string weight = table.layout().weight ? "weight" : "";

    if (classes > 0) {
        const nn::SoftmaxCrossEntropy loss{.weight = weight};
        std::printf("test accuracy: %.4f\n", train_and_test(flags, graph, rows, transforms, loss).accuracy);
    } else {
        // The net learns a normalised label, so its error is scaled back to the label's units.
        transforms.push_back(tl::on("label", tl::normalize(labels.means, labels.deviations)));
        const nn::MeanSquaredError loss{.weight = weight};
        const double mean_square = train_and_test(flags, graph, rows, transforms, loss).loss;
        std::printf("test RMS error: %.4g, where the label's deviation is %.4g\n",
                    std::sqrt(mean_square) * labels.deviations[0], labels.deviations[0]);
    }
}

int main(int argc, char** argv) try {
    Flags flags;
    CLI::App app("Trains a small net to predict a column of a CSV file: the last, unless --label names another.");
    app.add_option("file,--data", flags.data, "The table")->required();
    app.add_option("--test", flags.test, "A table to test on. By default, a fifth of the rows is held out");
    app.add_option("--epochs", flags.epochs, "Passes over the training rows")
        ->capture_default_str()
        ->check(CLI::Range(1, 1000000));
    app.add_option("--seed", flags.seed, "Decides the split, the first weights and the shuffles");
    app.add_flag("--regression", flags.regression, "Take whole numbers under 100 as quantities too, not as classes");
    add_csv_flags(app, flags.csv);
    CLI11_PARSE(app, argc, argv);
    run(flags);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
