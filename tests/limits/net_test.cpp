#include "limits/limits.hpp"
#include "nn/nets.hpp"
#include "support/scratch_folder.hpp"

#include <tensorloader/tmva.hpp>
#include <tensorloader/train.hpp>

#include <numeric>
#include <vector>

namespace {

namespace tmva = tl::tmva;

/// It is wide enough for its jobs to be shared between threads.
nn::Graph wide_graph() {
    nn::Graph graph(1);
    const std::string x = nn::max_pool(graph, nn::conv(graph, graph.input("image", {1, 8, 8}), 32, 3), 2);
    graph.output(nn::dense(graph, nn::relu(graph, nn::dense(graph, nn::flatten(graph, x), 256)), 4));
    return graph;
}

/// A number that depends on the bits of every parameter. It makes no large allocation.
Index digest_of(const nn::Graph& graph) {
    Index sum = 0;
    for (const std::string& name : graph.parameters())
        for (const float value : graph.values(name)) sum += std::bit_cast<std::int32_t>(value);
    return sum;
}

} // namespace

TEST_CASE("under limits, a model is built, trained and run, or throws an Error") {
    const auto batch = DataLoader(patches(32), {.batch_size = 32, .workers = 0}).next().clone();
    CHECK(errors_under_limits([&] {
              const nn::Graph graph = wide_graph();
              nn::Model model(graph, Cpu{}, {.threads = 3});
              model.train(batch, {}, nn::Adam{});
              model.accumulate(batch, {});
              model.update(nn::Sgd{});
              model.evaluate(batch, {});
              return digest_of(model.graph()) + model.predict(batch).size() + std::ssize(graph.summary()) +
                     std::ssize(model.gradient(graph.parameters()[0]));
          }) > 10);
}

TEST_CASE("under limits, ONNX files and checkpoints are saved and loaded, or throw an Error") {
    const ScratchFolder folder;
    const nn::Graph graph = wide_graph();
    CHECK(errors_under_limits([&] {
              tl::onnx::save(graph, folder.path / "m.onnx");
              return digest_of(tl::onnx::load(folder.path / "m.onnx"));
          }) > 5);
    nn::Model model(graph);
    model.update(nn::Adam{});
    CHECK(errors_under_limits([&] {
              nn::save_checkpoint(folder.path / "run", model);
              static_cast<void>(nn::load_checkpoint(folder.path / "run", model));
              return digest_of(model.graph());
          }) > 5);
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path), {}) == 2);
}

TEST_CASE("under limits, a trainer saves the same model, or throws an Error") {
    const ScratchFolder folder;
    const nn::Graph graph = wide_graph();
    const Floats image = spread_values(64, 1);
    CHECK(errors_under_limits([&] {
              tl::Trainer trainer({{"image", DType::f32, {1, 8, 8}}, {"label", DType::i32, {}}},
                                  {.inputs = {"image"},
                                   .labels = {"label"},
                                   .training_samples = 32,
                                   .validation_samples = 4,
                                   .save_path = folder.path / "m.onnx"},
                                  tl::built_in_frameworks({.graph = graph, .model = {.threads = 3}}));
              while (trainer.push({image, 1})) {
              }
              trainer.wait();
              return digest_of(tl::onnx::load(folder.path / "m.onnx"));
          }) > 10);
}

TEST_CASE("under limits, TMVA's loader gives its batches, or throws an Error") {
    const std::vector<tmva::Matrix> x{tmva::Matrix(400, 8)};
    CHECK(errors_under_limits([&] {
              const tmva::Matrix y(400, 1);
              const tmva::TensorInput input(x, y, y);
              tmva::TTensorDataLoader<tmva::TensorInput, tmva::TCpu<float>> loader(input, 400, 200, 1, 200, 8, 1);
              const auto held = loader.GetTensorBatch();
              const std::size_t values = held.GetInput().GetSize() + loader.GetTensorBatch().GetInput().GetSize();
              return Index(values + tmva::TCpuBuffer<float>(1000).GetSize()) + tmva::as_dataset(input).size();
          }) >= 4);
}
