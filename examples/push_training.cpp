// Trains from a stream: the program pushes samples one at a time, and a Trainer batches them and learns on its own
// thread. An NNStreamer datarepo stands in for the camera or the socket that the samples would come from.
#include "push_training_repo.hpp"

#include <tensorloader/train.hpp>

#include <CLI/CLI.hpp>

#include <cstdio>
#include <exception>
#include <string>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

struct Flags {
    std::string datarepo;
    std::string data;
    std::string save;
    tl::Index train = 0;
    tl::Index validate = 0;
    tl::Index epochs = 1;
};

void print_epoch(const tl::TrainerStatus& status) {
    std::printf("epoch %lld: training loss %.4f, accuracy %.4f; validation loss %.4f, accuracy %.4f\n",
                static_cast<long long>(status.epochs), status.training.loss, status.training.accuracy,
                status.validation.loss, status.validation.accuracy);
}

void train_by_pushing(const Flags& flags) {
    const tl::AnyDataset data = open_first_samples(flags.datarepo, flags.data, flags.train, flags.validate);
    SampleStream stream(data);

    // In each epoch, the trainer takes the first samples that arrive for training and the next ones for validation.
    const tl::TrainerOptions options{.inputs = {"input"},
                                     .labels = {"label"},
                                     .training_samples = flags.train,
                                     .validation_samples = flags.validate,
                                     .epochs = flags.epochs,
                                     .save_path = flags.save,
                                     .shuffle_buffer = 256,
                                     .on_epoch = print_epoch};
    const tl::NetSettings net{.graph = make_graph(data, flags.train), .optimizer = nn::Adam{.learning_rate = 0.003}};
    tl::Trainer trainer(stream.schema(), options, tl::built_in_frameworks(net));

    // push() copies the sample, and blocks while the trainer is behind. It returns false after the last epoch.
    while (true) {
        const SampleStream::Sample sample = stream.next();
        if (!trainer.push({sample.input(), sample.label()})) break;
    }

    const tl::TrainerStatus result = trainer.wait();
    std::printf("validation accuracy: %.4f\n", result.validation.accuracy);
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
    train_by_pushing(flags);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
