// Trains the net to tell weighted signal events from background, and reads the same events as TMVA code does.
#include <tensorloader/nn.hpp>
#include <tensorloader/tensorloader.hpp>
#include <tensorloader/tmva.hpp>

#include <CLI/CLI.hpp>

#include <random>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;
namespace tmva = tensorloader::tmva;

constexpr std::size_t variables = 4;

/// Signal is a narrow peak inside a wide background. It is a tenth of the events, and weighs nine times as much.
std::vector<tmva::Event> simulate(std::size_t count, unsigned signal, unsigned background) {
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    std::vector<tmva::Event> events;
    for (std::size_t i = 0; i < count; ++i) {
        const bool is_signal = i % 10 == 0;
        std::vector<float> values(variables);
        for (float& value : values) value = is_signal ? 0.5F + 0.4F * normal(random) : normal(random);
        events.emplace_back(values, is_signal ? signal : background, is_signal ? 9.0 : 1.0);
    }
    return events;
}

/// ROOT's interface: column-major batches, made in this thread.
void describe(const tmva::TMVAInput_t& data, std::size_t count) {
    constexpr std::size_t rows = 100;
    tmva::TTensorDataLoader<tmva::TMVAInput_t, tmva::TCpu<float>> loader(data, count, rows, {1, 1, variables},
                                                                         {1, rows, variables}, 1);
    double signal = 0, all = 0;
    for (auto batch : loader)
        for (std::size_t i = 0; i < rows; ++i) {
            signal += batch.GetWeights()(i, 0) * batch.GetOutput()(i, 0);
            all += batch.GetWeights()(i, 0);
        }
    std::printf("%zu events, with signal as %.0f%% of the weight\n", count, 100 * signal / all);
}

/// The same events as a dataset, which brings splitting, transforms and workers.
void train(const tmva::TMVAInput_t& data, int epochs) {
    const auto [training, test] = tl::split(tmva::as_dataset(data), 0.8, /*seed*/ 1);
    const tl::Transform to_label = tl::on("output", tl::cast(tl::DType::i32));
    nn::Graph graph(1);
    graph.output(nn::dense(graph, nn::relu(graph, nn::dense(graph, graph.input("input", {variables}), 64)), 2));
    nn::Model model(graph);

    tl::DataLoader loader(training, {.batch_size = 256, .sampler = tl::Shuffle{}, .transforms = {to_label}});
    for (int epoch = 1; epoch <= epochs; ++epoch) {
        for (auto& batch : loader)
            model.train(batch, nn::SoftmaxCrossEntropy{.label = "output", .weight = "weights"},
                        nn::Adam{.learning_rate = 0.003});
        std::printf("epoch %d: loss %.4f\n", epoch, model.metrics().loss);
        model.reset_metrics();
    }

    double right = 0, all = 0;
    for (auto& batch : tl::DataLoader(test, {.batch_size = 1000})) {
        const auto scores = model.predict(batch);
        const auto is_signal = batch.get<float>("output"), weights = batch.get<float>("weights");
        for (tl::Index i = 0; i < batch.size(); ++i) {
            right += (scores(i, 1) > scores(i, 0)) == (is_signal(i, 0) == 1) ? weights(i, 0) : 0;
            all += weights(i, 0);
        }
    }
    std::printf("weighted test accuracy: %.4f\n", right / all);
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
    const unsigned signal = info.AddClass("Signal"), background = info.AddClass("Background");
    std::vector<tmva::Event> owned = simulate(count, signal, background);
    std::vector<tmva::Event*> events(count);
    for (std::size_t i = 0; i < count; ++i) events[i] = &owned[i];

    describe({events, info}, count);
    train({events, info}, epochs);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
