// Trains a libtorch model on MNIST from our loader or, to compare, from libtorch's own.
#include <tensorloader/ext/torch.hpp>
#include <tensorloader/io/idx.hpp>
#include <tensorloader/tensorloader.hpp>

#include <CLI/CLI.hpp>
#include <torch/torch.h>

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

namespace tl = tensorloader;

const std::vector<tl::Transform> transforms{tl::on("image", tl::scale(1 / 255.f)),
                                            tl::on("label", tl::cast(tl::DType::i64))};

/// Stands in for libtorch's own MNIST, which cannot read gzipped files. Like that, it holds floats that were scaled
/// beforehand.
struct TorchMnist : torch::data::Dataset<TorchMnist> {
    explicit TorchMnist(const tl::AnyDataset& data) {
        const auto all = tl::DataLoader(data, {.batch_size = data.size(), .transforms = transforms, .slots = 1}).next();
        // The tensors outlive the batch and its loader.
        images = tl::to_torch(all, "image");
        labels = tl::to_torch(all, "label");
    }

    torch::data::Example<> get(std::size_t index) override {
        return {images[static_cast<tl::Index>(index)], labels[static_cast<tl::Index>(index)]};
    }
    torch::optional<std::size_t> size() const override { return images.size(0); }

    torch::Tensor images;
    torch::Tensor labels;
};

template <class Function> void time_epochs(int epochs, const Function& train_one_epoch) {
    for (int epoch = 1; epoch <= epochs; ++epoch) {
        const auto start = std::chrono::steady_clock::now();
        train_one_epoch();
        const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
        std::printf("epoch %d: %.3f s\n", epoch, time.count());
    }
}

int main(int argc, char** argv) try {
    std::string folder = "/usr/share/datasets/fashion-mnist";
    std::string source = "tensorloader";
    int epochs = 5;
    int batch_size = 100;
    int workers = 0;
    int threads = 0;
    CLI::App app("Trains a libtorch model on MNIST, or on any set in its format.");
    app.option_defaults()->always_capture_default();
    app.add_option("--data", folder, "The folder with the four IDX files");
    app.add_option("--loader", source, "Whose loader feeds it")
        ->transform(CLI::IsMember({"tensorloader", "libtorch"}, CLI::ignore_case));
    app.add_option("--epochs", epochs, "Passes over the training set")->check(CLI::Range(1, 1000000));
    app.add_option("--batch-size", batch_size, "Samples in a step")->check(CLI::Range(1, 1000000));
    app.add_option("--workers", workers, "The loader's threads")->check(CLI::Range(0, 1024));
    app.add_option("--threads", threads, "The model's threads, or 0 for libtorch's choice")->check(CLI::Range(0, 1024));
    CLI11_PARSE(app, argc, argv);
    if (threads > 0) torch::set_num_threads(threads);

    const tl::AnyDataset data = tl::open_mnist(folder);
    const TorchMnist test(tl::open_mnist(folder, tl::MnistPart::test));
    const tl::Index pixels = test.images[0].numel();
    const tl::Index classes = test.labels.max().item<tl::Index>() + 1;
    constexpr tl::Index hidden_units = 128;
    torch::manual_seed(1);
    torch::nn::Sequential net(torch::nn::Flatten(), torch::nn::Linear(pixels, hidden_units), torch::nn::ReLU(),
                              torch::nn::Linear(hidden_units, classes));
    torch::optim::SGD optimizer(net->parameters(), torch::optim::SGDOptions(/*lr*/ 0.05).momentum(0.9));
    const auto train_on = [&](const torch::Tensor& images, const torch::Tensor& labels) {
        optimizer.zero_grad();
        torch::nn::functional::cross_entropy(net->forward(images), labels).backward();
        optimizer.step();
    };

    if (source == "tensorloader") {
        tl::DataLoader loader(
            data, {.batch_size = batch_size, .sampler = tl::Shuffle{}, .transforms = transforms, .workers = workers});
        time_epochs(epochs, [&] {
            for (auto& batch : loader) train_on(tl::to_torch(batch, "image"), tl::to_torch(batch, "label"));
        });
    } else {
        const auto loader = torch::data::make_data_loader(TorchMnist(data).map(torch::data::transforms::Stack<>()),
                                                          torch::data::DataLoaderOptions(batch_size).workers(workers));
        time_epochs(epochs, [&] {
            for (const auto& batch : *loader) train_on(batch.data, batch.target);
        });
    }
    const torch::Tensor is_right = net->forward(test.images).argmax(1).eq(test.labels);
    std::printf("test accuracy: %.4f\n", is_right.to(torch::kFloat64).mean().item<double>());
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
