// Runs a graph forwards and backwards on one architecture's math.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/nn/definition.hpp>
#include <tensorloader/nn/graph.hpp>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace tensorloader::nn::detail {

/// Owns the memory of a graph's values and gradients, and runs the nodes' passes in order. The parameters lie end to
/// end in one array, and so do their gradients. The other arrays grow to fit the largest batch.
class Executor {
public:
    Executor(Graph graph, Math& math)
        : graph_(std::move(graph)), math_(math), values_(data().values.size()), nodes_(data().nodes.size()) {
        output_ = &values_[data().result()].tensor;
        allocate_parameters();
        place_values();
        mark_needed();
        for (std::size_t n = 0; n < nodes_.size(); ++n) connect(data().nodes[n], nodes_[n]);
    }

    const GraphData& data() const { return detail_graph(graph_); }
    /// The ids of the graph's inputs, in order. The caller sets each one's shape and data before a forward pass.
    std::span<const std::size_t> inputs() const { return inputs_; }
    PassTensor& tensor(std::size_t id) { return values_[id].tensor; }

    void set_seed(std::uint64_t seed) { detail_graph(graph_).seed = seed; }

    Index parameter_count() const { return parameter_count_; }
    float* parameters() const { return parameters_.data(); }
    float* gradients() const { return gradients_.data(); }

    /// Returns the output. In training, `training_step` counts the backward passes so far, and each value that depends
    /// on a parameter gets room for its gradient. In inference it is empty.
    PassTensor& forward(std::optional<Index> training_step, Index first_row = 0) {
        first_row_ = first_row;
        training_ = training_step.has_value();
        key_ = epoch_key(Purpose::dropout, data().seed, training_step.value_or(0));
        const std::vector<Shape>& shapes = current_shapes();
        for (std::size_t n = 0; n < nodes_.size(); ++n) {
            if (!nodes_[n].needed) continue;
            for (const std::size_t output : data().nodes[n].outputs) make_room(values_[output], shapes[output]);
            run(n, data().nodes[n].op->forward);
        }
        return *output_;
    }

    /// Works back from the gradient of the value `start`, or from none if that is empty. It replaces the parameters'
    /// gradients, or with `adds` it adds to them.
    void backward(std::optional<std::size_t> start, bool adds) {
        for (std::size_t id = 0; id < values_.size(); ++id)
            tensor(id).gradient_written = adds && data().values[id].kind == Value::Kind::parameter;
        if (start) tensor(*start).gradient_written = tensor(*start).gradient != nullptr;
        const auto has_gradient = [](const PassTensor* y) { return y->gradient_written && y->gradient != nullptr; };
        for (Index n = std::ssize(nodes_) - 1; n >= 0; --n)
            if (std::any_of(nodes_[n].outputs.begin(), nodes_[n].outputs.end(), has_gradient))
                run(n, data().nodes[n].op->backward);
        // This zeroes the gradient of each parameter that no node has written.
        for (std::size_t id = 0; id < values_.size(); ++id)
            if (data().values[id].kind == Value::Kind::parameter) values_[id].tensor.gradient_accumulator(math_);
    }

    /// A copy of the graph, with the parameters as they are now.
    Graph graph() const {
        Graph current = graph_;
        std::vector<Value>& copies = detail_graph(current).values;
        for (std::size_t id = 0; id < copies.size(); ++id)
            if (copies[id].kind == Value::Kind::parameter)
                copies[id].values = download(math_, values_[id].tensor.data, values_[id].tensor.size());
        return current;
    }

private:
    /// The shapes are kept for this many sizes of batch.
    static constexpr std::size_t remembered_sizes = 8;

    struct ValueState {
        PassTensor tensor;
        MathArray<float> data;     ///< Unused for an input or a parameter, whose memory is elsewhere.
        MathArray<float> gradient; ///< Used only for a computed value.
        bool trained = false;      ///< Whether it is a parameter or depends on one.
        bool needed = false;       ///< Whether the graph's output depends on it.
    };

    struct NodeState {
        std::vector<PassTensor*> inputs;
        std::vector<PassTensor*> outputs;
        MathArray<float> scratch;
        bool needed = false; ///< A node that the graph's output does not depend on never runs.
    };

    void allocate_parameters() {
        for (const Value& value : data().values)
            if (value.kind == Value::Kind::parameter) parameter_count_ += std::ssize(value.values);
        if (parameter_count_ > max_elements)
            fail({"the graph's ", parameter_count_, " parameters are over the limit of 2^31 - 1."});
        parameters_.reserve(math_, parameter_count_);
        gradients_.zeroed(math_, parameter_count_);
    }

    /// Lists the inputs, and copies the parameters and the constants into the architecture's memory.
    void place_values() {
        Index parameter_offset = 0;
        for (std::size_t id = 0; id < values_.size(); ++id) {
            const Value& value = data().values[id];
            ValueState& state = values_[id];
            state.tensor.dtype = value.type.dtype;
            if (value.kind == Value::Kind::input) inputs_.push_back(id);
            if (value.kind == Value::Kind::input || value.kind == Value::Kind::computed) continue;
            state.tensor.shape = concrete(value.type.shape);
            if (value.kind == Value::Kind::parameter) {
                state.trained = true;
                state.tensor.data = parameters() + parameter_offset;
                state.tensor.gradient = gradients() + parameter_offset;
                parameter_offset += std::ssize(value.values);
            } else {
                state.tensor.data = state.data.reserve(math_, state.tensor.size());
            }
            upload(math_, value.values, state.tensor.data);
        }
    }

    /// Walks back from the graph's output.
    void mark_needed() {
        values_[data().result()].needed = true;
        const auto is_needed = [&](std::size_t id) { return values_[id].needed; };
        for (Index n = std::ssize(nodes_) - 1; n >= 0; --n) {
            const Node& node = data().nodes[n];
            nodes_[n].needed = std::any_of(node.outputs.begin(), node.outputs.end(), is_needed);
            if (!nodes_[n].needed) continue;
            for (const std::size_t input : node.inputs) values_[input].needed = true;
        }
    }

    /// Points a node at its tensors, and marks its outputs as trained if an input is.
    void connect(const Node& node, NodeState& state) {
        if (state.needed && node.op->from_user && !math_.on_host())
            refuse({data().title(node), ": a registered operator runs only on Reference and Cpu."});
        bool trained = false;
        for (const std::size_t input : node.inputs) {
            state.inputs.push_back(&values_[input].tensor);
            trained = trained || values_[input].trained;
        }
        for (const std::size_t output : node.outputs) {
            state.outputs.push_back(&values_[output].tensor);
            values_[output].trained = trained && values_[output].tensor.dtype == DType::f32;
        }
    }

    void make_room(ValueState& value, const Shape& shape) {
        PassTensor& tensor = value.tensor;
        tensor.shape = shape;
        const Index floats = std::max<Index>(divide_up(tensor.size() * size_of(tensor.dtype), sizeof(float)), 1);
        tensor.data = value.data.reserve(math_, floats);
        tensor.gradient = training_ && value.trained ? value.gradient.reserve(math_, floats) : nullptr;
    }

    /// Every value's shape, for the inputs as they are set now. A size of batch that was seen lately costs no
    /// inference.
    const std::vector<Shape>& current_shapes() {
        for (const std::vector<Shape>& known : known_shapes_) {
            const auto is_same = [&](std::size_t id) { return known[id] == values_[id].tensor.shape; };
            if (std::all_of(inputs_.begin(), inputs_.end(), is_same)) return known;
        }
        if (known_shapes_.size() == remembered_sizes) known_shapes_.pop_front();
        return known_shapes_.emplace_back(infer_shapes());
    }

    /// Throws if a symbol would stand for two different numbers.
    std::vector<SymbolicShape> input_shapes() const {
        std::vector<SymbolicShape> given;
        std::unordered_map<std::string, Index> symbols;
        for (const std::size_t input : inputs_) {
            const Value& declared = data().values[input];
            const Shape& shape = values_[input].tensor.shape;
            for (int axis = 0; axis < shape.rank(); ++axis) {
                const auto known = symbols.emplace(to_string(declared.type.shape[axis]), shape[axis]).first;
                if (known->second != shape[axis])
                    fail({"the input \"", declared.name, "\" ", to_string(declared.type.shape), " was given ",
                          to_string(shape), ", but ", known->first, " is ", known->second, " elsewhere."});
            }
            given.push_back(symbolic(shape));
        }
        return given;
    }

    std::vector<Shape> infer_shapes() const {
        std::vector<Shape> shapes;
        Index bytes = 0;
        for (const Type& type : data().infer_all(input_shapes())) {
            const Value& value = data().values[shapes.size()];
            if (!product(type.shape).is_number() || type.dtype != value.type.dtype)
                fail({"the shape rule of \"", value.name, "\" gave ", to_string(type.dtype), " ", to_string(type.shape),
                      " for inputs without symbols. It must give numbers, and always one type."});
            shapes.push_back(concrete(type.shape));
            bytes += shapes.back().elements() * size_of(type.dtype);
            if (bytes > max_bytes) fail({"the net's values are over the limit of 64 GiB. Use a smaller batch."});
        }
        return shapes;
    }

    /// Runs the forward or backward pass of node `n`, unless its outputs are all empty.
    void run(std::size_t n, const Definition::PassFunction& function) {
        const Node& node = data().nodes[n];
        NodeState& state = nodes_[n];
        const auto has_elements = [](const PassTensor* y) { return y->size() > 0; };
        if (std::none_of(state.outputs.begin(), state.outputs.end(), has_elements)) return;
        try {
            function({AttributeReader(node.attributes), math_, state.inputs, state.outputs, training_, derive(key_, n),
                      first_row_, state.scratch});
        } catch (...) {
            fail_within({data().title(node)});
        }
    }

    Graph graph_;
    Math& math_;
    std::vector<ValueState> values_; ///< In the order of the graph's values.
    std::vector<NodeState> nodes_;   ///< In the order of the graph's nodes.
    std::vector<std::size_t> inputs_;
    PassTensor* output_ = nullptr;
    std::deque<std::vector<Shape>> known_shapes_;
    Index parameter_count_ = 0;
    MathArray<float> parameters_;
    MathArray<float> gradients_;

    // The last forward pass sets these, and the backward pass uses them too.
    bool training_ = false;
    Key key_ = 0;
    Index first_row_ = 0;
};

} // namespace tensorloader::nn::detail
