// Runs one of ONNX's test cases: a folder with model.onnx and test_data_set_*/{input,output}_*.pb.
#pragma once

#include <tensorloader/nn/model.hpp>
#include <tensorloader/onnx/load.hpp>
#include <tensorloader/tensorloader.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

/// Returns the largest finite magnitude, or 1 if that is more.
inline float largest_magnitude(const std::vector<float>& values) {
    float largest = 1;
    for (const float value : values)
        if (std::isfinite(value)) largest = std::max(largest, std::fabs(value));
    return largest;
}

/// NaN matches only NaN, and an infinity only itself.
inline bool is_close(float found, float expected, float tolerance) {
    if (std::isnan(expected)) return std::isnan(found);
    if (std::isinf(expected)) return found == expected;
    return found == expected || std::fabs(found - expected) <= tolerance;
}

/// Throws at the first difference. Without a `tolerance`, it allows what ONNX's own runner does, plus the rounding
/// error of the largest value, which matters for values near zero.
inline void compare_outputs(const nn::HostTensor& found, const tl::onnx::Tensor& expected,
                            std::optional<float> tolerance) {
    constexpr float relative_tolerance = 1e-3F;
    constexpr float relative_rounding = 2e-7F;
    if (found.shape != expected.shape || !expected.is_float)
        throw tl::Error("the output is f32 " + to_string(found.shape) + ", not " +
                        (expected.is_float ? "" : "integers of ") + to_string(expected.shape) + ".");

    const float largest = largest_magnitude(expected.floats);
    for (std::size_t i = 0; i < found.values.size(); ++i) {
        const float value = found.values[i];
        const float wanted = expected.floats[i];
        const float allowed = tolerance.value_or(relative_rounding * largest + relative_tolerance * std::fabs(wanted));
        if (!is_close(value, wanted, allowed))
            throw tl::Error("output " + std::to_string(i) + " is " + std::to_string(value) + ", not " +
                            std::to_string(wanted) + ".");
    }
}

/// The input files of one test_data_set_* folder. Integers are shapes and switches, which the graph takes as constants
/// when it is loaded.
struct CaseInputs {
    std::vector<nn::HostTensor> floats;
    tl::onnx::LoadOptions load_options;
};

inline CaseInputs read_inputs(const std::filesystem::path& model, const std::filesystem::path& set) {
    CaseInputs inputs;
    for (int index = 0;; ++index) {
        const std::filesystem::path file = set / ("input_" + std::to_string(index) + ".pb");
        if (!std::filesystem::exists(file)) return inputs;
        try {
            const tl::onnx::Tensor tensor = tl::onnx::load_tensor(file);
            if (tensor.is_float)
                inputs.floats.push_back({.shape = tensor.shape, .values = tensor.floats});
            else if (!tensor.name.empty())
                inputs.load_options.constants.push_back(tensor);
        } catch (const tl::Error&) {
            // The file may hold a sequence or another kind of input that is not a tensor. Loading the model then throws
            // nn::Unsupported with the kind's name, so that the case is skipped and does not fail.
            tl::onnx::load(model, inputs.load_options);
            throw;
        }
    }
}

template <tl::Architecture Arch>
void check_data_set(const std::filesystem::path& model, const std::filesystem::path& set, const Arch& arch,
                    std::optional<float> tolerance) {
    const CaseInputs inputs = read_inputs(model, set);
    const nn::Graph graph = tl::onnx::load(model, inputs.load_options);
    const std::vector<std::string> names = graph.inputs();
    if (names.size() != inputs.floats.size())
        throw tl::Error("the model has " + std::to_string(names.size()) + " float inputs, and " + set.string() +
                        " has " + std::to_string(inputs.floats.size()) + ".");

    std::map<std::string, nn::HostTensor> by_name;
    for (std::size_t i = 0; i < names.size(); ++i) by_name[names[i]] = inputs.floats[i];
    const nn::HostTensor output = nn::Model<Arch>(graph, arch).run(by_name);
    compare_outputs(output, tl::onnx::load_tensor(set / "output_0.pb"), tolerance);
}

/// Throws nn::Unsupported if the case is refused, and any other tl::Error if it fails.
template <tl::Architecture Arch>
void check_case(const std::filesystem::path& folder, const Arch& arch, std::optional<float> tolerance) {
    int sets = 0;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        if (!entry.is_directory() || !entry.path().filename().string().starts_with("test_data_set_")) continue;
        check_data_set(folder / "model.onnx", entry.path(), arch, tolerance);
        ++sets;
    }
    if (sets == 0) throw tl::Error("there is no test_data_set_* folder.");
}
