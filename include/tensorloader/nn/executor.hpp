// Runs a graph forwards and backwards on one architecture's math.
#pragma once

#include <tensorloader/nn/graph.hpp>
#include <tensorloader/nn/loss.hpp>
#include <tensorloader/nn/optimizer.hpp>

namespace tensorloader::nn::detail {

/// A batch of any architecture.
struct Feed {
    const Schema& schema;
    std::span<std::byte* const> fields;
    Index rows; ///< The valid ones.

    std::size_t find(const std::string& name) const {
        const Index field = find_field(schema, name);
        if (field < 0) fail({"the model needs the field \"", name, "\", but the batch has ", list_names(schema), "."});
        return field;
    }

    float* floats(const std::string& name, const Shape& shape) const {
        const std::size_t field = find(name);
        const bool single = shape.rank() == 0 && schema[field].shape.elements() == 1;
        if (schema[field].dtype != DType::f32 || (schema[field].shape != shape && !single))
            fail({"the model needs \"", name, "\" f32 ", to_string(shape), ", but the batch has ",
                  describe(schema[field]), ". Add a scale, cast or reshape step."});
        return reinterpret_cast<float*>(fields[field]);
    }
};

/// The parameters lie end to end in one array, and so do their gradients. Other arrays grow to the largest batch.
class Executor {
public:
    Executor(Graph graph, std::unique_ptr<Math> math)
        : graph_(std::move(graph)), math_(std::move(math)), cells_(nodes().size()) {
        const GraphData& data = detail_graph(graph_);
        if (data.output.empty()) fail({"the graph has no output. Call graph.output(value) first."});
        output_ = &cells_[data.find(data.output)].tensor;
        for (const Node& node : nodes()) parameter_count_ += std::ssize(node.values);
        float* values = values_.reserve(*math_, parameter_count_);
        float* gradients = gradients_.zeroed(*math_, parameter_count_);
        for (std::size_t i = 0; i < cells_.size(); ++i) {
            const Node& node = nodes()[i];
            Cell& cell = cells_[i];
            for (const std::size_t input : node.inputs) {
                cell.inputs.push_back(&cells_[input].tensor);
                cell.trained = cell.trained || cells_[input].trained;
            }
            if (node.kind != Node::Kind::parameter) continue;
            cell.trained = true;
            cell.tensor = {node.shape, values, gradients};
            math_->upload(node.values.data(), values, std::ssize(node.values) * Index{sizeof(float)});
            values += node.values.size(), gradients += node.values.size();
        }
        tally_.zeroed(*math_, 1);
    }

    const Tensor& forward(const Feed& feed) {
        for (std::size_t i = 0; i < cells_.size(); ++i) {
            const Node& node = nodes()[i];
            Cell& cell = cells_[i];
            if (node.kind == Node::Kind::input) {
                const Shape sample = without_first_axis(node.shape);
                cell.tensor = {with_first_axis(feed.rows, sample), feed.floats(node.name, sample)};
            } else if (node.op) {
                node.op->infer({cell.inputs, cell.tensor.shape});
                cell.tensor.data = cell.data.reserve(*math_, cell.tensor.shape.elements());
                if (cell.tensor.shape.elements() > 0) node.op->forward(*math_, cell.inputs, cell.tensor);
            }
        }
        return *output_;
    }

    /// Adds the batch to the metrics and, if asked, replaces the gradients with the batch's.
    void score(const Feed& feed, const SoftmaxCrossEntropy& loss, bool with_gradients) {
        const std::size_t label = feed.find(loss.label);
        const Field& field = feed.schema[label];
        if (is_float(field.dtype) || field.shape.elements() != 1)
            fail({"the loss needs one integer a sample, but the batch has ", describe(field),
                  ". Give the class, not one_hot."});
        const float* weights = loss.weight.empty() ? nullptr : feed.floats(loss.weight, {});
        const Shape& shape = forward(feed).shape;
        if (shape.rank() != 2 || shape[0] != feed.rows)
            fail(
                {"the loss needs an output of [rows, classes], but ", feed.rows, " rows give ", to_string(shape), "."});

        if (with_gradients) clear_gradients();
        if (feed.rows == 0) return;
        math_->read_labels(feed.fields[label], field.dtype, labels_.reserve(*math_, feed.rows), feed.rows, shape[1]);
        math_->softmax_cross_entropy({output_->data, feed.rows, shape[1], labels_.data(), weights,
                                      with_gradients ? output_->gradient : nullptr, tally_.data()});
        samples_ += feed.rows;
        for (std::size_t i = cells_.size(); with_gradients && i-- > 0;)
            if (nodes()[i].op && cells_[i].trained) nodes()[i].op->backward(*math_, cells_[i].inputs, cells_[i].tensor);
    }

    template <Optimizer Settings> void update(const Settings& settings) {
        moments_.update(*math_, settings, gradients_.data(), values_.data(), parameter_count_);
    }

    Metrics metrics() const {
        if (samples_ == 0) return {};
        Tally tally;
        math_->download(tally_.data(), &tally, sizeof tally);
        const auto samples = static_cast<double>(samples_);
        return {samples_, tally.loss / samples, static_cast<double>(tally.correct) / samples};
    }

    void reset_metrics() {
        tally_.zeroed(*math_, 1);
        samples_ = 0;
    }

    Graph graph() const {
        Graph current = graph_;
        std::vector<Node>& copies = detail_graph(current).nodes;
        for (std::size_t i = 0; i < copies.size(); ++i)
            if (copies[i].kind == Node::Kind::parameter) copies[i].values = download(cells_[i].tensor.data, copies[i]);
        return current;
    }

    std::vector<float> gradient(const std::string& parameter) const {
        const std::size_t node = detail_graph(graph_).find_parameter(parameter);
        return download(cells_[node].tensor.gradient, nodes()[node]);
    }

private:
    /// One node's part in a pass.
    struct Cell {
        Tensor tensor;
        std::vector<const Tensor*> inputs;
        Array<float> data, gradient;
        bool trained = false; ///< Whether it is a parameter or depends on one.
    };

    const std::vector<Node>& nodes() const { return detail_graph(graph_).nodes; }

    void clear_gradients() {
        gradients_.zeroed(*math_, parameter_count_);
        for (Cell& cell : cells_)
            if (cell.trained && !cell.inputs.empty())
                cell.tensor.gradient = cell.gradient.zeroed(*math_, cell.tensor.shape.elements());
    }

    std::vector<float> download(const float* from, const Node& parameter) const {
        std::vector<float> values(parameter.values.size());
        math_->download(from, values.data(), std::ssize(values) * Index{sizeof(float)});
        return values;
    }

    Graph graph_;
    std::unique_ptr<Math> math_;
    std::vector<Cell> cells_;
    const Tensor* output_ = nullptr;
    Index parameter_count_ = 0, samples_ = 0;
    Array<float> values_, gradients_;
    Array<Index> labels_;
    Array<Tally> tally_;
    Moments moments_;
};

} // namespace tensorloader::nn::detail
