// Runs a graph forwards and backwards on one architecture's math.
#pragma once

#include <tensorloader/nn/graph.hpp>

#include <deque>

namespace tensorloader::nn::detail {

/// The parameters lie end to end in one array, and so do their gradients. Other arrays grow to the largest batch.
class Executor {
public:
    Executor(Graph graph, Math& math)
        : graph_(std::move(graph)), math_(math), cells_(data().values.size()), turns_(data().nodes.size()) {
        output_ = &cells_[data().result()].tensor;
        place_stored_values();
        // Nodes that the output does not depend on are left out.
        cells_[data().result()].used = true;
        for (std::size_t n = turns_.size(); n-- > 0;) {
            const Node& node = data().nodes[n];
            for (const std::size_t output : node.outputs) turns_[n].used = turns_[n].used || cells_[output].used;
            for (const std::size_t input : node.inputs) cells_[input].used = cells_[input].used || turns_[n].used;
        }
        for (std::size_t n = 0; n < turns_.size(); ++n) connect(data().nodes[n], turns_[n]);
    }

    const GraphData& data() const { return detail_graph(graph_); }
    /// The graph's inputs, in order. The caller sets each one's shape and data before a forward pass.
    std::span<const std::size_t> inputs() const { return inputs_; }
    Tensor& tensor(std::size_t value) { return cells_[value].tensor; }

    void set_seed(std::uint64_t seed) { detail_graph(graph_).seed = seed; }

    Index parameter_count() const { return parameter_count_; }
    float* parameters() const { return parameters_.data(); }
    float* gradients() const { return gradients_.data(); }

    /// With `training`, which counts the backward passes so far, the output gets room for its gradient.
    Tensor& forward(std::optional<Index> training, Index first_row = 0) {
        first_row_ = first_row;
        training_ = training.has_value();
        key_ = epoch_key(Purpose::dropout, data().seed, training.value_or(0));
        const std::vector<Shape>& shapes = plan();
        for (std::size_t n = 0; n < turns_.size(); ++n) {
            if (!turns_[n].used) continue;
            for (const std::size_t output : data().nodes[n].outputs) {
                Cell& cell = cells_[output];
                cell.tensor.shape = shapes[output];
                const Index floats =
                    std::max<Index>(divide_up(cell.tensor.size() * size_of(cell.tensor.dtype), sizeof(float)), 1);
                cell.tensor.data = cell.data.reserve(math_, floats);
                cell.tensor.gradient = training_ && cell.trained ? cell.gradient.reserve(math_, floats) : nullptr;
            }
            run(n, &Definition::forward);
        }
        return *output_;
    }

    /// Replaces the parameters' gradients. `from_output` is false if the output has no gradient to start from.
    void backward(bool from_output) {
        for (Cell& cell : cells_) cell.tensor.reached = false;
        output_->reached = from_output && output_->gradient != nullptr;
        const auto is_reached = [](const Tensor* output) { return output->reached && output->gradient != nullptr; };
        for (std::size_t n = turns_.size(); n-- > 0;)
            if (std::any_of(turns_[n].outputs.begin(), turns_[n].outputs.end(), is_reached))
                run(n, &Definition::backward);
        for (std::size_t i = 0; i < cells_.size(); ++i)
            if (data().values[i].kind == Value::Kind::parameter) cells_[i].tensor.accumulator(math_);
    }

    Graph graph() const {
        Graph current = graph_;
        std::vector<Value>& copies = detail_graph(current).values;
        for (std::size_t i = 0; i < copies.size(); ++i)
            if (copies[i].kind == Value::Kind::parameter)
                copies[i].values = download(math_, cells_[i].tensor.data, cells_[i].tensor.size());
        return current;
    }

private:
    /// One value's part in a pass.
    struct Cell {
        Tensor tensor;
        Array<float> data, gradient;
        bool trained = false; ///< Whether it is a parameter or depends on one.
        bool used = false;
    };

    /// One node's part in a pass.
    struct Turn {
        std::vector<Tensor*> inputs, outputs;
        Array<float> scratch;
        bool used = false;
    };

    void place_stored_values() {
        for (const Value& value : data().values)
            parameter_count_ += value.kind == Value::Kind::parameter ? std::ssize(value.values) : 0;
        if (parameter_count_ > max_elements)
            fail({"the graph's ", parameter_count_, " parameters are over the limit of 2^31 - 1."});
        float *next = parameters_.reserve(math_, parameter_count_),
              *gradient = gradients_.zeroed(math_, parameter_count_);
        for (std::size_t i = 0; i < cells_.size(); ++i) {
            const Value& value = data().values[i];
            Cell& cell = cells_[i];
            cell.tensor.dtype = value.type.dtype;
            if (value.kind == Value::Kind::input) inputs_.push_back(i);
            if (value.kind == Value::Kind::input || value.kind == Value::Kind::computed) continue;
            cell.tensor.shape = numbers(value.type.shape);
            cell.trained = value.kind == Value::Kind::parameter;
            cell.tensor.data = cell.trained ? std::exchange(next, next + value.values.size())
                                            : cell.data.reserve(math_, cell.tensor.size());
            if (cell.trained) cell.tensor.gradient = std::exchange(gradient, gradient + value.values.size());
            upload(math_, value.values, cell.tensor.data);
        }
    }

    void connect(const Node& node, Turn& turn) {
        if (turn.used && node.op->from_user && !math_.on_host())
            refuse({data().title(node), ": a registered operator runs only on Reference and Cpu."});
        bool trained = false;
        for (const std::size_t input : node.inputs) {
            turn.inputs.push_back(&cells_[input].tensor);
            trained = trained || cells_[input].trained;
        }
        for (const std::size_t output : node.outputs) {
            turn.outputs.push_back(&cells_[output].tensor);
            cells_[output].trained = trained && cells_[output].tensor.dtype == DType::f32;
        }
    }

    /// Every value's shape. The last few answers are kept, so a step infers nothing.
    const std::vector<Shape>& plan() {
        for (const std::vector<Shape>& known : plans_)
            if (std::all_of(inputs_.begin(), inputs_.end(),
                            [&](std::size_t i) { return known[i] == cells_[i].tensor.shape; }))
                return known;
        if (plans_.size() == 8) plans_.pop_front();
        return plans_.emplace_back(infer_shapes());
    }

    std::vector<Shape> infer_shapes() const {
        std::vector<SymbolicShape> given;
        std::unordered_map<std::string, Index> symbols;
        for (const std::size_t input : inputs_) {
            const Value& declared = data().values[input];
            const Shape& shape = cells_[input].tensor.shape;
            for (int axis = 0; axis < shape.rank(); ++axis)
                if (const auto known = symbols.emplace(to_string(declared.type.shape[axis]), shape[axis]).first;
                    known->second != shape[axis])
                    fail({"the input \"", declared.name, "\" ", to_string(declared.type.shape), " was given ",
                          to_string(shape), ", but ", known->first, " is ", known->second, " elsewhere."});
            given.push_back(symbolic(shape));
        }
        std::vector<Shape> shapes;
        Index bytes = 0;
        for (const Type& type : data().infer_all(given)) {
            const Value& value = data().values[shapes.size()];
            if (!product(type.shape).is_number() || type.dtype != value.type.dtype)
                fail({"the shape rule of \"", value.name, "\" gave ", to_string(type.dtype), " ", to_string(type.shape),
                      " for inputs without symbols. It must give numbers, and always one type."});
            bytes += shapes.emplace_back(numbers(type.shape)).elements() * size_of(type.dtype);
            if (bytes > max_bytes) fail({"the net's values are over the limit of 64 GiB. Use a smaller batch."});
        }
        return shapes;
    }

    void run(std::size_t n, std::function<void(const Step&)> Definition::*pass) {
        const Node& node = data().nodes[n];
        Turn& turn = turns_[n];
        if (std::none_of(turn.outputs.begin(), turn.outputs.end(), [](const Tensor* y) { return y->size() > 0; }))
            return;
        try {
            (*node.op.*pass)({AttributeReader(node.attributes), math_, turn.inputs, turn.outputs, training_,
                              derive(key_, n), first_row_, turn.scratch});
        } catch (...) {
            fail_within({data().title(node)});
        }
    }

    Graph graph_;
    Math& math_;
    std::vector<Cell> cells_;
    std::vector<Turn> turns_;
    std::vector<std::size_t> inputs_;
    Tensor* output_ = nullptr;
    std::deque<std::vector<Shape>> plans_;
    Index parameter_count_ = 0;
    Array<float> parameters_, gradients_;
    bool training_ = false;
    Key key_ = 0;
    Index first_row_ = 0;
};

} // namespace tensorloader::nn::detail
