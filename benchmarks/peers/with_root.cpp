// ROOT's TTensorDataLoader. It has no transforms, so its pixels are scaled beforehand, and it cannot do cifar.
#include "serve.hpp"

#include <RVersion.h>
#include <TMVA/DNN/Architectures/Cpu.h>
#include <TMVA/DNN/TensorDataLoader.h>

#include <random>

namespace {

namespace root = TMVA::DNN;
using Loader = root::TTensorDataLoader<root::TensorInput, root::TCpu<float>>;

template <class T> TMatrixT<double> matrix(const std::vector<T>& values, std::size_t columns, double divisor) {
    TMatrixT<double> result(static_cast<int>(values.size() / columns), static_cast<int>(columns));
    std::transform(values.begin(), values.end(), result.GetMatrixArray(), [&](T value) { return value / divisor; });
    return result;
}

/// ROOT's batches are column-major, and its labels are floats.
template <class Label>
void show(const float* x, const float* y, std::size_t rows, std::size_t columns, const peers::Look& look) {
    std::vector<float> samples(rows * columns);
    for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = x[i % columns * rows + i / columns];
    const std::vector<Label> labels(y, y + rows);
    look(std::as_bytes(std::span(samples)), std::as_bytes(std::span(labels)));
}

template <class T, class Label> void run(const peers::Work& work, std::size_t columns, double divisor) {
    const std::vector<TMatrixT<double>> inputs{matrix(work.read<T>("x"), columns, divisor)};
    const TMatrixT<double> labels = matrix(work.read<T>("y"), 1, 1);
    const root::TensorInput data{inputs, labels, labels};
    const std::size_t size = labels.GetNrows();
    const std::size_t rows = work.batch;
    Loader loader(data, size, rows, {1, 1, columns}, {1, rows, columns}, 1);
    std::mt19937 rng;
    std::size_t taken = 0;
    const peers::Next next = [&](const peers::Look& look) {
        if (taken++ % (size / rows) == 0) loader.Shuffle(rng);
        auto batch = loader.GetTensorBatch();
        if (look)
            show<Label>(batch.GetInput().GetRawDataPointer(), batch.GetOutput().GetRawDataPointer(), rows, columns,
                        look);
    };
    work.serve(ROOT_RELEASE, {{"matrices", [&] { return next; }}});
}

} // namespace

int main(int /*argc*/, char** argv) {
    const peers::Work work(argv);
    if (work.name == "mnist") run<std::uint8_t, std::int64_t>(work, 784, 255);
    if (work.name == "tabular") run<float, float>(work, 28, 1);
}
