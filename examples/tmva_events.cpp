// Trains the net to tell weighted signal events from background. They come from .root files, or are simulated and then
// also read as TMVA code does.
#include <tensorloader/nn.hpp>
#include <tensorloader/tensorloader.hpp>
#include <tensorloader/tmva.hpp>
#ifdef WITH_ROOT
#include <tensorloader/ext/root.hpp>
#endif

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

/// Where the events of .root files are.
struct Branches {
    std::string tree = "Events";
    std::vector<std::string> variables;
    std::string label;
    std::string weight;
};

/// Gives the fields that `tmva::as_dataset` does.
tl::AnyDataset open_events([[maybe_unused]] const std::vector<std::string>& files,
                           [[maybe_unused]] const Branches& branches) {
#ifdef WITH_ROOT
    tl::TableOptions options{
        .fields = {{"input", {branches.variables.begin(), branches.variables.end()}}, {"output", {branches.label}}}};
    if (!branches.weight.empty()) options.fields.push_back({"weights", {branches.weight}});
    const tl::AnyDataset events = tl::open_root(files, branches.tree, options);
    if (!branches.weight.empty()) return events;
    const auto weigh_as_one = [](tl::Index /*event*/, tl::Row row) { row.get<float>("weights")[0] = 1; };
    return tl::zip(events, tl::generate(events.size(), {{"weights", tl::DType::f32, {1}}}, weigh_as_one));
#else
    throw tl::Error("tmva_events was built without ROOT. Add ROOT's prefix to CMAKE_PREFIX_PATH, and build it again.");
#endif
}

nn::Graph make_graph(const tl::Shape& event) {
    constexpr tl::Index hidden_units = 64;
    constexpr tl::Index classes = 2;
    nn::Graph graph(/*seed*/ 1);
    const std::string input = graph.input("input", event);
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

/// A dataset brings splitting, transforms and workers.
void train(const tl::AnyDataset& events, int epochs) {
    constexpr double training_share = 0.8;
    const auto [training, test] = tl::split(events, training_share, /*seed*/ 1);
    const tl::Transform to_label = tl::on("output", tl::cast(tl::DType::i32));
    // Real variables come in any unit.
    const tl::ChannelStatistics statistics = tl::channel_statistics(training, "input");
    const tl::Transform to_unit_scale = tl::on("input", tl::normalize(statistics.means, statistics.deviations));
    nn::Model model(make_graph(events.schema()[0].shape));

    tl::DataLoader loader(training,
                          {.batch_size = 256, .sampler = tl::Shuffle{}, .transforms = {to_unit_scale, to_label}});
    for (int epoch = 1; epoch <= epochs; ++epoch) {
        for (auto& batch : loader)
            model.train(batch, nn::SoftmaxCrossEntropy{.label = "output", .weight = "weights"},
                        nn::Adam{.learning_rate = 0.003});
        std::printf("epoch %d: loss %.4f\n", epoch, model.metrics().loss);
        model.reset_metrics();
    }
    std::printf("weighted test accuracy: %.4f\n", weighted_accuracy(model, tl::transformed(test, {to_unit_scale})));
}

int main(int argc, char** argv) try {
    std::size_t count = 100000;
    int epochs = 5;
    std::vector<std::string> files;
    Branches branches;
    CLI::App app("Trains the net to tell weighted signal events from background.");
    app.option_defaults()->always_capture_default();
    app.add_option("--events", count, "How many to simulate")->check(CLI::Range(100, 100000000));
    app.add_option("--epochs", epochs, "Passes over the training events")->check(CLI::Range(1, 1000000));
    CLI::Option* given = app.add_option("file", files, "ROOT files. Without any, the events are simulated");
    app.add_option("--tree", branches.tree, "Their TTree or RNTuple")->needs(given);
    given->needs(app.add_option("--variables", branches.variables, "The branches to learn from, as a,b")
                     ->delimiter(',')
                     ->allow_extra_args(false)
                     ->needs(given));
    given->needs(app.add_option("--label", branches.label, "The branch that is 1 for signal and 0 for background")
                     ->needs(given));
    app.add_option("--weight", branches.weight, "The branch with each event's weight")->needs(given);
    CLI11_PARSE(app, argc, argv);

    if (!files.empty()) {
        train(open_events(files, branches), epochs);
        return 0;
    }

    tmva::DataSetInfo info;
    const unsigned signal = info.AddClass("Signal");
    const unsigned background = info.AddClass("Background");
    std::vector<tmva::Event> owned = simulate(count, signal, background);
    std::vector<tmva::Event*> events(count);
    for (std::size_t i = 0; i < count; ++i) events[i] = &owned[i];

    print_signal_share({events, info}, count);
    train(tmva::as_dataset(tmva::TMVAInput_t{events, info}), epochs);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
