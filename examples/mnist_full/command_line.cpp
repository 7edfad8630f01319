// Parses the flags of mnist and mnist_mpi, and starts the run on the architecture that they choose.
#include "command_line.hpp"

#include "flags.hpp"
#include "run.hpp"

#include <tensorloader/nn.hpp>
#include <tensorloader/tensorloader.hpp>

#include <CLI/CLI.hpp>

#include <filesystem>
#include <set>
#include <string>

namespace {

/// Returns why no file can be written at `path`, or nothing. Without this check, a mistake in a path would show only
/// after the training.
std::string why_not_writable(const std::string& path) {
    const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
    if (std::filesystem::is_directory(folder) && !std::filesystem::is_directory(path)) return "";
    return path + " is not a file in a folder that exists";
}

void add_flags(CLI::App& app, MnistFlags& flags) {
    const CLI::Validator writable(why_not_writable, "FILE");
    app.option_defaults()->always_capture_default();
    app.add_option("--data", flags.data, "The folder with the four IDX files");
    app.add_option("--model", flags.model, "The net")->transform(CLI::IsMember({"mlp", "cnn"}, CLI::ignore_case));
    app.add_option("--epochs", flags.epochs, "Passes over the training set")->check(CLI::Range(1, 1000000));
    app.add_option("--batch-size,--batch", flags.batch_size, "Samples in a step of one process")
        ->check(CLI::Range(1, 1000000));
    app.add_option("--seed", flags.seed, "Decides the first weights and the shuffles");
    app.add_option("--learning-rate", flags.learning_rate, "Adam's first rate, which falls to zero");
    app.add_option("--backend", flags.backend, "Where the loader and the net run")
        ->transform(CLI::IsMember({"reference", "cpu", "cuda"}, CLI::ignore_case));
    app.add_flag("--augment", flags.augment, "Shift each image by up to two pixels");
    app.add_flag("--trace", flags.trace, "Print each step's loss and samples");
    app.add_option("--save", flags.save, "Write the trained net as ONNX")->check(writable);
    app.add_option("--plot", flags.plot, "Write the loss and accuracy curves as SVG")->check(writable);
    app.add_option("--checkpoint", flags.checkpoint, "Save the run here as it goes, and resume from here")
        ->check(writable);
}

void require_distinct_outputs(const MnistFlags& flags) {
    std::set<std::filesystem::path> files;
    for (const std::string& path : {flags.save, flags.plot, flags.checkpoint}) {
        if (path.empty()) continue;
        const std::filesystem::path file = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
        if (files.contains(file)) throw tl::Error(path + " is given for two files.");
        files.insert(file);
    }
}

} // namespace

int mnist_main(int argc, char** argv, const Ranks& ranks) {
    MnistFlags flags;
    CLI::App app("Trains a small net on MNIST, or on any set in its format.");
    add_flags(app, flags);
    CLI11_PARSE(app, argc, argv);
    require_distinct_outputs(flags);

    if (flags.backend == "cuda")
        run_mnist_on_cuda(flags, ranks);
    else if (flags.backend == "reference")
        run_mnist(flags, ranks, tl::Reference{});
    else
        run_mnist(flags, ranks, tl::Cpu{});
    return 0;
}
