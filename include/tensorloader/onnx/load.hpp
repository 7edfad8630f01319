// Reads ONNX models and tensors.
#pragma once

#include <tensorloader/nn/operators.hpp>
#include <tensorloader/onnx/tensor.hpp>

#include <cmath> // Unused here, but released programs rely on this header to include it.
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace tensorloader::onnx {

/// The order of the members is part of the interface: new ones go last.
struct LoadOptions {
    /// The value to compute. It is needed only if the file has several outputs.
    std::string output{};
    /// Registered with the graph, and found by their type and domain.
    std::vector<nn::Operator> operators{};
    /// Fixed values for the inputs of the same names, such as a Reshape's target.
    std::vector<Tensor> constants{};
    /// Makes a batch of one the symbol N, where every node keeps the rows as its first axis.
    bool free_batch = true;
    std::uint64_t seed = 0; ///< The graph's.
    /// Whether an Identity of an initializer is that same parameter, or a second one that starts equal to it. Left out,
    /// it is the same, unless all its values are equal or PyTorch has given it a parameter's name.
    std::optional<bool> tie_copies{};
};

/// Initializers become parameters, so the graph can be trained further. Throws `Unsupported`, with its name, for what
/// ONNX allows and the net does not do.
nn::Graph load(const std::filesystem::path& path, const LoadOptions& options = {});

/// A .pb file such as those in ONNX's test cases.
Tensor load_tensor(const std::filesystem::path& path);

} // namespace tensorloader::onnx

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/onnx/load.ipp>
#endif
