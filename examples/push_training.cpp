// Plays an NNStreamer datarepo as a stream, and has a Trainer learn from it.
#include <tensorloader/io/datarepo.hpp>
#include <tensorloader/train.hpp>

#include <CLI/CLI.hpp>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

struct Flags {
    std::string datarepo, data, save;
    tl::Index train = 0, validate = 0, epochs = 1;
};

/// One sample at a time, as flat floats.
tl::DataLoader<tl::AnyDataset> play(const tl::AnyDataset& data) {
    tl::LoaderOptions options{.workers = 0};
    for (const tl::Field& field : data.schema()) {
        const bool is_class = field.name == "label" && field.shape.elements() == 1;
        options.transforms.push_back(tl::on(field.name, tl::cast(is_class ? tl::DType::i64 : tl::DType::f32),
                                            tl::reshape({field.shape.elements()})));
    }
    return tl::DataLoader(data, options);
}

/// The scaling is part of the graph, so that the saved model takes the repo's own values.
nn::Graph make_graph(const tl::AnyDataset& data, tl::Index training_samples) {
    const tl::Schema schema = data.schema();
    float largest = 1;
    tl::Index classes = schema[1].shape.elements();
    const bool one_hot = classes > 1;
    for (auto& sample : play(data)) {
        if (!one_hot) classes = std::max(classes, sample.get<tl::Index>("label")(0, 0) + 1);
        if (sample.indices()[0] >= training_samples) continue;
        for (const float value : sample.get<float>("input")) largest = std::max(largest, std::fabs(value));
    }
    nn::Graph graph(1);
    const std::string input = graph.input("input", {schema[0].shape.elements()});
    const std::string scaled = nn::mul(graph, input, graph.constant("scale", {}, {1 / largest}));
    graph.output(nn::dense(graph, nn::relu(graph, nn::dense(graph, scaled, 128)), classes));
    return graph;
}

void run(const Flags& flags) {
    const tl::AnyDataset repo = tl::open_datarepo(flags.datarepo, {.names = {"input", "label"}, .data = flags.data});
    if (flags.train > repo.size() || flags.validate > repo.size() - flags.train)
        throw tl::Error("--train and --validate add up to more than the repo's " + std::to_string(repo.size()) +
                        " samples.");
    std::vector<tl::Index> first(flags.train + flags.validate);
    std::iota(first.begin(), first.end(), 0);
    const tl::AnyDataset data = tl::subset(repo, first);
    tl::DataLoader stream = play(data);

    const auto report = [](const tl::TrainerStatus& now) {
        std::printf("epoch %lld: training loss %.4f, accuracy %.4f; validation loss %.4f, accuracy %.4f\n",
                    static_cast<long long>(now.epochs), now.training.loss, now.training.accuracy, now.validation.loss,
                    now.validation.accuracy);
    };
    tl::Trainer trainer(stream.schema(),
                        {.inputs = {"input"},
                         .labels = {"label"},
                         .training_samples = flags.train,
                         .validation_samples = flags.validate,
                         .epochs = flags.epochs,
                         .save_path = flags.save,
                         .shuffle_buffer = 256,
                         .on_epoch = report},
                        tl::built_in_frameworks(
                            {.graph = make_graph(data, flags.train), .optimizer = nn::Adam{.learning_rate = 0.003}}));

    // The stream goes round and round. The trainer refuses the first sample after its last epoch.
    for (bool wanted = true; wanted;) {
        const auto sample = stream.next();
        const bool one_hot = sample.schema()[1].dtype == tl::DType::f32;
        wanted = trainer.push({sample.get<float>("input"), one_hot ? tl::Part(sample.get<float>("label"))
                                                                   : tl::Part(sample.get<tl::Index>("label"))});
    }
    std::printf("validation accuracy: %.4f\n", trainer.wait().validation.accuracy);
}

int main(int argc, char** argv) try {
    Flags flags;
    const CLI::Range positive(tl::Index{1}, tl::Index{1} << 60);
    CLI::App app("Trains on a datarepo of two tensors: an input, and a class or a one-hot label.");
    app.add_option("--datarepo", flags.datarepo, "Its JSON file")->required();
    app.add_option("--data", flags.data, "Its file of samples, if that is not beside the JSON file");
    app.add_option("--train", flags.train, "The first so many samples are for training")->required()->check(positive);
    app.add_option("--validate", flags.validate, "The next so many are for validation")->required()->check(positive);
    app.add_option("--epochs", flags.epochs, "Passes over both")->capture_default_str()->check(positive);
    app.add_option("--save", flags.save, "Write the trained net as ONNX");
    CLI11_PARSE(app, argc, argv);
    run(flags);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
