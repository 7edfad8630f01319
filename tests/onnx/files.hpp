// Builds ONNX files field by field, with the numbers of onnx.proto and none of the library's code.
#pragma once

#include "nn/nets.hpp"
#include "support/scratch_folder.hpp"

#include <tensorloader/onnx.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace proto {

using Bytes = std::string;
using Names = std::vector<std::string>;

inline Bytes varint(std::uint64_t value) {
    return value < 128 ? Bytes(1, char(value)) : char(value | 128) + varint(value >> 7);
}
inline Bytes number(int field, Index value) { return varint(field << 3) + varint(value); }
inline Bytes part(int field, const Bytes& bytes) { return varint(field << 3 | 2) + varint(bytes.size()) + bytes; }
inline Bytes raw(const Floats& values) { return {reinterpret_cast<const char*>(values.data()), 4 * values.size()}; }

inline Bytes numbers(int field, const List& values) {
    Bytes bytes;
    for (const Index value : values) bytes += number(field, value);
    return bytes;
}

/// `data` holds the fields with the values.
inline Bytes initializer(const std::string& name, const List& shape, int type, const Bytes& data) {
    return part(5, numbers(1, shape) + number(2, type) + part(8, name) + data);
}
inline Bytes integers(const std::string& name, const List& shape, const List& values) {
    return initializer(name, shape, 7, numbers(7, values));
}
inline Bytes attribute(const std::string& name, Index value) {
    return part(5, part(1, name) + number(3, value) + number(20, 2));
}

inline Bytes node(const std::string& type, const Names& inputs, const std::string& output, const Bytes& more = "") {
    Bytes bytes;
    for (const std::string& input : inputs) bytes += part(1, input);
    return part(1, bytes + part(2, output) + part(4, type) + more);
}

/// -1 stands for the symbol "batch".
inline Bytes input(const std::string& name, const List& shape, int type = 1) {
    Bytes dims;
    for (const Index extent : shape) dims += part(1, extent < 0 ? part(2, "batch") : number(1, extent));
    return part(11, part(1, name) + part(2, part(1, number(1, type) + part(2, dims))));
}

/// Its output is "y".
inline Bytes model(const Bytes& graph, int opset = 13) {
    return part(7, graph + part(12, part(1, "y"))) + part(8, number(2, opset));
}

inline nn::Graph load(const Bytes& bytes, const tl::onnx::LoadOptions& options = {}) {
    return tl::onnx::load(ScratchFolder().write("m.onnx", bytes), options);
}

inline Floats run(const nn::Graph& graph, const tl::Shape& shape, const Floats& x) {
    return nn::Model<tl::Reference>(graph).run({{graph.inputs()[0], {shape, x}}}).values;
}

inline std::string output_shape(const nn::Graph& graph) { return to_string(graph.shape(graph.output())); }

} // namespace proto
