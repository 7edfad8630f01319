// What the names in a file stand for in the graph that is being built. A stored tensor is read when it is first used.
#pragma once

#include <tensorloader/onnx/integers.hpp>
#include <tensorloader/onnx/tensor.hpp>

namespace tensorloader::onnx::detail {

class Scope {
public:
    Scope(const ModelFile& file, const std::filesystem::path& path, nn::Graph& graph)
        : reader(path), file_(file), graph_(graph) {}

    void define(const std::string& name, Integers integers) { integers_[name] = std::move(integers); }

    void define(const std::string& name, Tensor tensor, bool trained) {
        if (tensor.is_float) {
            room_ += 64 * std::ssize(tensor.floats);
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
        open(name);
        const auto found = integers_.find(name);
        return found != integers_.end() ? &found->second : nullptr;
    }

    /// Null if the value is computed, or an input.
    const Tensor* stored(const std::string& name) {
        open(name);
        const auto found = stored_.find(name);
        return found != stored_.end() ? found->second.tensor.get() : nullptr;
    }

    /// Gives a stored tensor a second name, which becomes a value of its own if it is used.
    void define_copy(const std::string& name, const std::string& original) {
        const Stored& entry = stored_.at(original);
        stored_[name] = Stored{entry.tensor, entry.trained};
    }

    /// The name of a float32 value in the graph. With `frozen`, an initializer is added as a constant.
    std::string value(const std::string& name, bool frozen = false) {
        if (!file_.sources.contains(name) && detail_graph(graph_).numbers.contains(name)) return name; // From `fresh`.
        if (integers(name) != nullptr) refuse({"\"", name, "\" is an integer tensor, and only float32 is supported."});
        if (stored(name) == nullptr) {
            if (!detail_graph(graph_).numbers.contains(name))
                refuse({"\"", name, "\" is a second output, which is not supported."});
            return name;
        }
        Stored& entry = stored_[name];
        const bool trained = entry.trained && !frozen && !entry.tensor->floats.empty();
        std::string& added = trained ? entry.parameter : entry.constant;
        if (added.empty()) {
            if ((room_ -= std::ssize(entry.tensor->floats)) < 0)
                fail({"its copies of tensors are over the limit of 64 times their size."});
            const std::string own = detail_graph(graph_).numbers.contains(name) ? fresh(name) : name;
            added = trained ? graph_.parameter(own, entry.tensor->shape, entry.tensor->floats)
                            : graph_.constant(own, entry.tensor->shape, entry.tensor->floats);
        }
        return added;
    }

    /// A name that neither the file nor the graph has.
    std::string fresh(std::string name) const {
        do name += '\'';
        while (file_.sources.contains(name) || detail_graph(graph_).numbers.contains(name));
        return name;
    }

    TensorReader reader;

private:
    struct Stored {
        std::shared_ptr<const Tensor> tensor;
        bool trained = false;
        std::string parameter{}, constant{}; ///< Its names in the graph, once it is there.
    };

    void open(const std::string& name) {
        const ModelFile::Source& source = file_.source_of(name);
        if (source.kind != ModelFile::Source::Kind::initializer || stored_.contains(name) || integers_.contains(name))
            return;
        try {
            Tensor tensor = reader.read(source.message);
            // Other exporters also keep plain numbers, such as a scale, as initializers.
            const bool trained = file_.is_ours || tensor.shape.rank() > 0;
            define(name, std::move(tensor), trained);
        } catch (const Error&) {
            fail_within({"the initializer \"", name, "\""});
        }
    }

    const ModelFile& file_;
    nn::Graph& graph_;
    Index room_ = 1 << 20; ///< The floats that may still be added to the graph.
    std::unordered_map<std::string, Stored> stored_;
    std::unordered_map<std::string, Integers> integers_;
};

} // namespace tensorloader::onnx::detail
