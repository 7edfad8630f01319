// Trains the net to tell weighted signal events from background, and reads the same events as TMVA code does.
#include <tensorloader/nn.hpp>
#include <tensorloader/tensorloader.hpp>
#include <tensorloader/tmva.hpp>

#include <CLI/CLI.hpp>

#include <cstddef>
#include <cstdio>
#include <exception>
#include <random>
#include <string>
#include <vector>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;
namespace tmva = tensorloader::tmva;

constexpr std::size_t variables = 4;

/// Signal is a narrow peak inside a wide background. It is rare, and weighted so that it weighs as much in all.
std::vector<tmva::Event> simulate(std::size_t count, unsigned signal, unsigned background) {
    constexpr std::size_t events_per_signal = 10;
    constexpr double signal_weight = events_per_signal - 1;
    constexpr float peak_centre = 0.5F;
    constexpr float peak_width = 0.4F;
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    std::vector<tmva::Event> events;
    for (std::size_t i = 0; i < count; ++i) {
        const bool is_signal = i % events_per_signal == 0;
        std::vector<float> values(variables);
        for (float& value : values) value = is_signal ? peak_centre + peak_width * normal(random) : normal(random);
        events.emplace_back(values, is_signal ? signal : background, is_signal ? signal_weight : 1.0);
    }
    return events;
}

/// Reads the events through ROOT's interface, whose batches are column-major and are made in the calling thread.
void print_signal_share(const tmva::TMVAInput_t& data, std::size_t count) {
    constexpr std::size_t rows = 100;
    constexpr std::size_t outputs = 1;
    const std::vector<std::size_t> input_layout{1, 1, variables};
    const std::vector<std::size_t> batch_layout{1, rows, variables};
    tmva::TTensorDataLoader<tmva::TMVAInput_t, tmva::TCpu<float>> loader(data, count, rows, input_layout, batch_layout,
                                                                         outputs);
    double signal = 0;
    double all = 0;
    for (auto batch : loader)
        for (std::size_t i = 0; i < rows; ++i) {
            signal += batch.GetWeights()(i, 0) * batch.GetOutput()(i, 0);
            all += batch.GetWeights()(i, 0);
        }
    std::printf("%zu events, with signal as %.0f%% of the weight\n", count, 100 * signal / all);
}

nn::Graph make_graph() {
    constexpr tl::Index hidden_units = 64;
    constexpr tl::Index classes = 2;
    nn::Graph graph(/*seed*/ 1);
    const std::string input = graph.input("input", {variables});
    const std::string hidden = nn::relu(graph, nn::dense(graph, input, hidden_units));
    graph.output(nn::dense(graph, hidden, classes));
    return graph;
}

/// Returns the share of the events' weight that the model puts in the right class.
double weighted_accuracy(nn::Model<>& model, const tl::AnyDataset& events) {
    double right = 0;
    double all = 0;
    for (auto& batch : tl::DataLoader(events, {.batch_size = 1000})) {
        const auto scores = model.predict(batch);
        const auto outputs = batch.get<float>("output");
        const auto weights = batch.get<float>("weights");
        for (tl::Index i = 0; i < batch.size(); ++i) {
            const bool is_signal = outputs(i, 0) == 1;
            const bool taken_for_signal = scores(i, 1) > scores(i, 0);
            if (taken_for_signal == is_signal) right += weights(i, 0);
            all += weights(i, 0);
        }
    }
    return right / all;
}

/// Reads the same events as a dataset, which brings splitting, transforms and workers.
void train(const tmva::TMVAInput_t& data, int epochs) {
    constexpr double training_share = 0.8;
    const auto [training, test] = tl::split(tmva::as_dataset(data), training_share, /*seed*/ 1);
    const tl::Transform to_label = tl::on("output", tl::cast(tl::DType::i32));
    nn::Model model(make_graph());

    tl::DataLoader loader(training, {.batch_size = 256, .sampler = tl::Shuffle{}, .transforms = {to_label}});
    for (int epoch = 1; epoch <= epochs; ++epoch) {
        for (auto& batch : loader)
            model.train(batch, nn::SoftmaxCrossEntropy{.label = "output", .weight = "weights"},
                        nn::Adam{.learning_rate = 0.003});
        std::printf("epoch %d: loss %.4f\n", epoch, model.metrics().loss);
        model.reset_metrics();
    }
    std::printf("weighted test accuracy: %.4f\n", weighted_accuracy(model, test));
}

int main(int argc, char** argv) try {
    std::size_t count = 100000;
    int epochs = 5;
    CLI::App app("Trains the net to tell simulated, weighted signal events from background.");
    app.option_defaults()->always_capture_default();
    app.add_option("--events", count, "How many to simulate")->check(CLI::Range(100, 100000000));
    app.add_option("--epochs", epochs, "Passes over the training events")->check(CLI::Range(1, 1000000));
    CLI11_PARSE(app, argc, argv);

    tmva::DataSetInfo info;
    const unsigned signal = info.AddClass("Signal");
    const unsigned background = info.AddClass("Background");
    std::vector<tmva::Event> owned = simulate(count, signal, background);
    std::vector<tmva::Event*> events(count);
    for (std::size_t i = 0; i < count; ++i) events[i] = &owned[i];

    print_signal_share({events, info}, count);
    train({events, info}, epochs);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
