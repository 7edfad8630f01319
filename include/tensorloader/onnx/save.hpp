// Writes a graph as an ONNX model.
#pragma once

#include <tensorloader/io/replace_file.hpp>
#include <tensorloader/nn/graph.hpp>
#include <tensorloader/onnx/common.hpp>

#include <filesystem>

namespace tensorloader::onnx {

/// Replaces the file atomically. For a trained model, give `model.graph()`.
void save(const nn::Graph& graph, const std::filesystem::path& path);

} // namespace tensorloader::onnx

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/onnx/save.ipp>
#endif
