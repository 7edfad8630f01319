// A user's program that calls each entry point once. It writes its files into the folder that it is run in.
#include "every_part.hpp"

#include <array>
#include <cmath>
#include <functional>
#include <iostream>

namespace {

using namespace std::string_literals;
namespace nn = tl::nn;

void require(bool holds, const std::string& what) {
    if (!holds) throw std::runtime_error("this went wrong: " + what);
}

/// The reader was reached if it names the file that it cannot open.
void require_refusal(const std::function<void(const char*)>& open) {
    try {
        open("absent");
    } catch (const tl::Error& error) {
        require(std::string(error.what()).find("absent") != std::string::npos, error.what());
        return;
    }
    require(false, "a file that is absent was opened");
}

void use_files() {
    tl::replace_file("x.idx", "\0\0\x08\x01\0\0\0\x02\x03\x04"s);
    tl::save_npy(tl::open_idx("x.idx", "x"), "x", "x.npy");
    tl::save_datarepo(tl::open_npy("x.npy", "x"), "x.json");
    const tl::Batch<> batch = doubling_loader(tl::open_datarepo("x.json", {.names = {"x"}})).next();
    const float* doubled = batch.get<float>("x").data();
    require(doubled[0] == 6 && doubled[1] == 8, "the values' way through three formats");

    tl::replace_file("x.csv", "a,b\n1,2\n3,4\n5,6\n");
    require(tl::open_csv("x.csv").size() == 3, "the table's rows");

    require_refusal([](const char* path) { tl::open_cifar(path); });
    require_refusal([](const char* path) { tl::open_documents(path, {.end_token = 0}); });
    require_refusal([](const char* path) { tl::open_files(path); });
    require_refusal([](const char* path) { tl::open_image(path); });
    require_refusal([](const char* path) { tl::open_images(path); });
    require_refusal([](const char* path) { tl::open_megatron(path); });
    require_refusal([](const char* path) { tl::open_mnist(path); });
    require_refusal([](const char* path) { tl::open_npz(path); });
    require_refusal([](const char* path) { tl::open_records(path, {{"x"}}); });
    require_refusal([](const char* path) { tl::open_tokens(path); });
    require_refusal([](const char* path) { tl::read_pnm(path); });
}

void use_vision() {
    const std::array<std::uint8_t, 2> pixels{1, 2};
    const tl::AnyDataset data = tl::zip(tl::array(pixels, {1, 1, 2}, "image"), tl::array(pixels, {1, 2}, "label"));
    tl::DataLoader loader(data, {.transforms = {tl::on("image", tl::affine({.degrees = 180}), tl::resize(2, 2)),
                                                tl::on("label", tl::scale(0.5))},
                                 .mixing = {.mixup = 1}});
    const tl::Batch<> batch = loader.next();
    require(batch.get<std::uint8_t>("image")(0, 1, 0) == 2, "a turned and resized image");
}

void use_net() {
    nn::Graph graph;
    graph.output(nn::dense(graph, graph.input("x", {2}), 2));
    tl::Trainer trainer({{"x", tl::DType::f32, {2}}, {"y", tl::DType::i32, {}}},
                        {.inputs = {"x"}, .labels = {"y"}, .training_samples = 8, .epochs = 1, .save_path = "x.onnx"},
                        tl::built_in_frameworks({.graph = graph}));
    const std::array<float, 2> x{1, 2};
    for (int i = 0; i < 8; ++i) require(trainer.push({x, 1}), "a push");
    require(trainer.wait().samples == 8, "the trainer's samples");

    const nn::Graph trained = tl::onnx::load("x.onnx");
    nn::Model<tl::Cpu> fast(trained);
    nn::Model<tl::Reference> plain(graph);
    nn::save_checkpoint("x.run", fast, {doubling_loader(tl::open_npy("x.npy", "x")).state()});
    require(nn::load_checkpoint("x.run", plain).loader.position() == 0, "the checkpoint's state");
    const nn::HostTensor input{{1, 2}, {1, 2}};
    const float difference = fast.run({{"x", input}}).values[0] - plain.run({{"x", input}}).values[0];
    require(std::fabs(difference) < 1e-5, "the agreement of Cpu and Reference");
}

} // namespace

int main() try {
    use_files();
    use_vision();
    use_net();
    std::cout << "every part works\n";
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
