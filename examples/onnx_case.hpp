// Runs one of ONNX's test cases: a folder with model.onnx and test_data_set_*/{input,output}_*.pb.
#pragma once

#include <tensorloader/nn/model.hpp>
#include <tensorloader/onnx/load.hpp>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

/// With no `tolerance`, it is that of ONNX's own runner, except that values near zero may be off by the rounding of the
/// largest.
inline void compare_outputs(const nn::HostTensor& found, const tl::onnx::Tensor& expected,
                            std::optional<float> tolerance) {
    if (found.shape != expected.shape || !expected.is_float)
        throw tl::Error("the output is f32 " + to_string(found.shape) + ", not " +
                        (expected.is_float ? "" : "integers of ") + to_string(expected.shape) + ".");
    float largest = 1;
    for (const float value : expected.floats)
        largest = std::isfinite(value) ? std::max(largest, std::fabs(value)) : largest;
    for (std::size_t i = 0; i < found.values.size(); ++i) {
        const float a = found.values[i], b = expected.floats[i];
        if (a == b || (std::isnan(a) && std::isnan(b)) ||
            (std::isfinite(b) && std::fabs(a - b) <= tolerance.value_or(2e-7F * largest + 1e-3F * std::fabs(b))))
            continue;
        throw tl::Error("output " + std::to_string(i) + " is " + std::to_string(a) + ", not " + std::to_string(b) +
                        ".");
    }
}

template <tl::Architecture Arch>
void check_data_set(const std::filesystem::path& model, const std::filesystem::path& set, const Arch& arch,
                    std::optional<float> tolerance) {
    // Integers are shapes and switches, which the graph takes as constants.
    tl::onnx::LoadOptions options;
    std::vector<nn::HostTensor> floats;
    const auto file = [&](int number) { return set / ("input_" + std::to_string(number) + ".pb"); };
    for (int i = 0; std::filesystem::exists(file(i)); ++i) try {
            const tl::onnx::Tensor tensor = tl::onnx::load_tensor(file(i));
            if (tensor.is_float) floats.push_back({tensor.shape, tensor.floats});
            if (!tensor.is_float && !tensor.name.empty()) options.constants.push_back(tensor);
        } catch (const tl::Error&) {
            tl::onnx::load(model, options); // If the input is a sequence or the like, this refuses it by name.
            throw;
        }
    const nn::Graph graph = tl::onnx::load(model, options);
    const std::vector<std::string> names = graph.inputs();
    if (names.size() != floats.size())
        throw tl::Error("the model has " + std::to_string(names.size()) + " float inputs, and " + set.string() +
                        " has " + std::to_string(floats.size()) + ".");
    std::map<std::string, nn::HostTensor> inputs;
    for (std::size_t i = 0; i < names.size(); ++i) inputs[names[i]] = floats[i];
    const nn::HostTensor output = nn::Model<Arch>(graph, arch).run(inputs);
    compare_outputs(output, tl::onnx::load_tensor(set / "output_0.pb"), tolerance);
}

/// Throws nn::Unsupported if the case is refused, and any other tl::Error if it fails.
template <tl::Architecture Arch>
void check_case(const std::filesystem::path& folder, const Arch& arch, std::optional<float> tolerance) {
    int sets = 0;
    for (const auto& entry : std::filesystem::directory_iterator(folder))
        if (entry.is_directory() && entry.path().filename().string().starts_with("test_data_set_"))
            check_data_set(folder / "model.onnx", entry.path(), arch, tolerance), ++sets;
    if (sets == 0) throw tl::Error("there is no test_data_set_* folder.");
}
