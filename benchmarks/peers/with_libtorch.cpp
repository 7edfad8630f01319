// libtorch's loader. Crops and flips are made for each sample, and the arithmetic for each batch.
#include "serve.hpp"

#include <torch/torch.h>

#include <sched.h>

#include <random>

namespace {

struct Samples : torch::data::Dataset<Samples> {
    Samples(torch::Tensor rows, torch::Tensor labels) : x(std::move(rows)), y(std::move(labels)) {}
    torch::data::Example<> get(std::size_t sample) override {
        const auto index = static_cast<std::int64_t>(sample);
        if (x.dim() == 2) return {x[index], y[index]};
        thread_local std::minstd_rand rng(std::random_device{}());
        const torch::Tensor crop = x[index].narrow(1, rng() % 9, 32).narrow(2, rng() % 9, 32);
        return {rng() % 2 == 0 ? crop : crop.flip(2), y[index]};
    }
    torch::optional<std::size_t> size() const override { return x.size(0); }

    torch::Tensor x;
    torch::Tensor y;
};

template <class T> torch::Tensor read(const peers::Work& work, const char* file) {
    std::vector<T> values = work.read<T>(file);
    return torch::from_blob(values.data(), {std::ssize(values)}, c10::CppTypeToScalarType<T>::value).clone();
}

Samples open(const peers::Work& work) {
    if (work.name == "tabular") return {read<float>(work, "x").view({-1, 28}), read<float>(work, "y")};
    const torch::Tensor x = read<std::uint8_t>(work, "x");
    const torch::Tensor y = read<std::uint8_t>(work, "y").to(torch::kInt64);
    if (work.name == "mnist") return {x.view({-1, 784}), y};
    return {torch::constant_pad_nd(x.view({-1, 32, 32, 3}).permute({0, 3, 1, 2}), {4, 4, 4, 4}).contiguous(), y};
}

torch::data::Example<> collate(std::vector<torch::data::Example<>> samples) {
    torch::data::Example<> batch = torch::data::transforms::Stack<>().apply_batch(std::move(samples));
    static const torch::Tensor means = torch::tensor({.4914f, .4822f, .4465f}).view({3, 1, 1}) * 255;
    static const torch::Tensor scales = 1 / (torch::tensor({.247f, .2435f, .2616f}).view({3, 1, 1}) * 255);
    if (batch.data.dim() == 4) batch.data = batch.data.to(torch::kFloat32).sub_(means).mul_(scales);
    if (batch.data.dtype() == torch::kUInt8) batch.data = batch.data.to(torch::kFloat32).mul_(1 / 255.f);
    return batch;
}

std::span<const std::byte> bytes_in(const torch::Tensor& tensor) {
    return {static_cast<const std::byte*>(tensor.data_ptr()), tensor.nbytes()};
}

peers::Next batches(Samples samples, int batch_size, int workers) {
    namespace data = torch::data;
    const std::shared_ptr loader =
        data::make_data_loader(samples.map(data::transforms::Collate<data::Example<>>(collate)),
                               data::DataLoaderOptions(batch_size).workers(workers).drop_last(true));
    return [loader, at = loader->begin()](const peers::Look& look) mutable {
        if (look) look(bytes_in(at->data), bytes_in(at->target));
        if (++at == loader->end()) at = loader->begin();
    };
}

} // namespace

int main(int /*argc*/, char** argv) {
    const peers::Work work(argv);
    const Samples samples = open(work);
    torch::set_num_threads(1);
    peers::Settings settings;
    cpu_set_t cores;
    sched_getaffinity(0, sizeof cores, &cores);
    for (const int workers : {0, 1, CPU_COUNT(&cores)})
        settings[std::to_string(workers) + " workers"] = [&, workers] { return batches(samples, work.batch, workers); };
    work.serve(TORCH_VERSION, settings);
}
