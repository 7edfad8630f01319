// What the names in a file stand for in the graph that is being built. A stored tensor is read when it is first used.
#pragma once

#include <tensorloader/nn/graph.hpp>
#include <tensorloader/onnx/integers.hpp>
#include <tensorloader/onnx/model_file.hpp>
#include <tensorloader/onnx/tensor_reader.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace tensorloader::onnx::detail {

/// A name stands for one of three things: integers, which never enter the graph; a stored float32 tensor, which enters
/// it as a parameter or a constant when a node uses it; or an input or a node's output, which is in the graph already.
class Scope {
public:
    Scope(const ModelFile& file, const std::filesystem::path& path, nn::Graph& graph)
        : reader_(path), file_(file), graph_(graph) {}

    void define(const std::string& name, Integers integers) { integers_[name] = std::move(integers); }

    /// With `trained`, a float32 tensor becomes a parameter when it is used, and otherwise a constant.
    void define(const std::string& name, Tensor tensor, bool trained) {
        if (tensor.is_float) {
            room_ += max_copies * std::ssize(tensor.floats);
            stored_[name] = {std::make_shared<const Tensor>(std::move(tensor)), trained};
            return;
        }
        if (tensor.shape.rank() > 1 || tensor.integers.size() > Integers::longest)
            refuse({"\"", name, "\" is an integer tensor of ", to_string(tensor.shape),
                    ", and only shapes are supported."});
        define(name, Integers{{tensor.integers.begin(), tensor.integers.end()}, tensor.shape.rank() == 0});
    }

    /// Null if the value is float32.
    const Integers* integers(const std::string& name) {
        read_initializer(name);
        const auto found = integers_.find(name);
        return found != integers_.end() ? &found->second : nullptr;
    }

    /// Null if the value is computed, or an input.
    const Tensor* stored(const std::string& name) {
        read_initializer(name);
        const auto found = stored_.find(name);
        return found != stored_.end() ? found->second.tensor.get() : nullptr;
    }

    /// Gives a stored tensor a second name, which becomes a value of its own if it is used.
    void define_copy(const std::string& name, const std::string& original) {
        const Stored& entry = stored_.at(original);
        stored_[name] = Stored{entry.tensor, entry.trained};
    }

    /// Gives a stored tensor a second name for the same value.
    void define_alias(const std::string& name, const std::string& original) {
        const Stored& entry = stored_.at(original);
        stored_[name] = Stored{.tensor = entry.tensor,
                               .trained = entry.trained,
                               .same_as = entry.same_as.empty() ? original : entry.same_as};
    }

    /// Whether a stored tensor becomes a parameter when it is used.
    bool is_trained(const std::string& name) const { return stored_.at(name).trained; }

    /// The name of a float32 value in the graph. With `frozen`, an initializer is added as a constant.
    std::string value(const std::string& name, bool frozen = false) {
        if (!file_.origins.contains(name) && in_graph(name)) return name; // The name came from `fresh`.
        if (integers(name) != nullptr) refuse({"\"", name, "\" is an integer tensor, and only float32 is supported."});
        if (stored(name) != nullptr) return add_stored(name, frozen);
        if (!in_graph(name)) refuse({"\"", name, "\" is a second output, which is not supported."});
        return name;
    }

    /// A name that neither the file nor the graph has.
    std::string fresh(std::string name) const {
        name += '\'';
        while (file_.origins.contains(name) || in_graph(name)) name += '\'';
        return name;
    }

    Tensor read_tensor(std::string_view message) { return reader_.read(message); }

private:
    /// The graph may hold this many copies of each stored float, and `spare_floats` more. Without a limit, a small file
    /// could ask for any amount of memory.
    static constexpr Index max_copies = 64;
    static constexpr Index spare_floats = Index{1} << 20;

    struct Stored {
        std::shared_ptr<const Tensor> tensor;
        bool trained = false;
        std::string parameter{}; ///< Its name in the graph, once it is there as a parameter.
        std::string constant{};  ///< The same as a constant. One tensor can be used as both.
        std::string same_as{};   ///< For an alias, the name that it stands for.
    };

    bool in_graph(const std::string& name) const { return detail_graph(graph_).ids.contains(name); }

    /// Adds a stored tensor to the graph unless it is there, and returns its name there.
    std::string add_stored(const std::string& name, bool frozen) {
        Stored& entry = stored_[name];
        if (!entry.same_as.empty()) return add_stored(entry.same_as, frozen);
        const Tensor& tensor = *entry.tensor;
        const bool trained = entry.trained && !frozen && !tensor.floats.empty();
        std::string& added = trained ? entry.parameter : entry.constant;
        if (!added.empty()) return added;
        room_ -= std::ssize(tensor.floats);
        if (room_ < 0) fail({"its copies of tensors are over the limit of 64 times their size."});
        const std::string own = in_graph(name) ? fresh(name) : name;
        added = trained ? graph_.parameter(own, tensor.shape, tensor.floats)
                        : graph_.constant(own, tensor.shape, tensor.floats);
        return added;
    }

    /// Does nothing unless the name is that of an initializer that has not been read.
    void read_initializer(const std::string& name) {
        const ValueOrigin& origin = file_.origin_of(name);
        if (origin.kind != ValueOrigin::Kind::initializer || stored_.contains(name) || integers_.contains(name)) return;
        try {
            Tensor tensor = read_tensor(origin.message);
            // Other exporters also keep plain numbers, such as a scale, as initializers.
            const bool trained = file_.is_ours || tensor.shape.rank() > 0;
            define(name, std::move(tensor), trained);
        } catch (const Error&) {
            fail_within({"the initializer \"", name, "\""});
        }
    }

    TensorReader reader_;
    const ModelFile& file_;
    nn::Graph& graph_;
    Index room_ = spare_floats; ///< The floats that may still be added to the graph.
    std::unordered_map<std::string, Stored> stored_;
    std::unordered_map<std::string, Integers> integers_;
};

} // namespace tensorloader::onnx::detail
