// Builds a net from an ONNX file, and has it read one digit or MNIST's test set. The class OnnxMnist, in
// onnx_mnist.hpp, does the work in build() and infer().
#include "onnx_mnist.hpp"

#include <tensorloader/nn.hpp>
#include <tensorloader/onnx.hpp>

#include <CLI/CLI.hpp>

#include <cstdio>
#include <exception>

/// Reads the ONNX file, and names its one input "image", as the loader names the field. If the flags give nothing to
/// run the net on, it prints the net's layers and throws.
nn::Graph load_graph(const OnnxMnistFlags& flags) {
    nn::Graph graph = tl::onnx::load(flags.model);
    if (graph.inputs().size() != 1) throw tl::Error(flags.model + ": the model must have one input, the image.");
    if (flags.image.empty() && flags.data.empty()) {
        std::printf("%s", graph.summary().c_str());
        throw tl::Error("Give --image FILE or --data DIR to run the model.");
    }
    graph.rename(graph.inputs()[0], "image");
    return graph;
}

bool run_on_backend(const OnnxMnistFlags& flags, const nn::Graph& graph) {
    if (flags.backend == "cuda") return run_onnx_mnist_on_cuda(flags, graph);
    if (flags.backend == "reference") return run_onnx_mnist<tl::Reference>(flags, graph);
    return run_onnx_mnist<tl::Cpu>(flags, graph);
}

int main(int argc, char** argv) try {
    OnnxMnistFlags flags;
    CLI::App app("Builds a net from an ONNX file, and has it read one digit or MNIST's test set.");
    app.add_option("--model", flags.model, "The ONNX file")->required();
    CLI::Option* image = app.add_option("--image", flags.image, "A PGM or PPM image of a dark digit on white");
    app.add_option("--expect", flags.expect, "The digit that must win")->check(CLI::NonNegativeNumber)->needs(image);
    app.add_flag("--no-invert", flags.no_invert, "The digit is light on black")->needs(image);
    app.add_option("--data", flags.data, "The folder with MNIST's IDX files");
    app.add_option("--backend", flags.backend, "Where the loader and the net run")
        ->capture_default_str()
        ->transform(CLI::IsMember({"reference", "cpu", "cuda"}, CLI::ignore_case));
    CLI11_PARSE(app, argc, argv);

    const nn::Graph graph = load_graph(flags);
    return run_on_backend(flags, graph) ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
