// Defines the entry points of session.hpp.
#pragma once

#include <tensorloader/core/warning.hpp>
#include <tensorloader/nn/inputs.hpp>
#include <tensorloader/nn/session.hpp>
#include <tensorloader/nn/session_state.hpp>

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::nn::detail {

/// Points the graph's inputs at the batch's fields, and runs the forward pass.
inline const PassTensor& forward_batch(SessionState& state, const Feed& feed, std::optional<Index> training_step = {}) {
    state.math->check_batch(feed.buffers);
    Executor& executor = state.executor;
    for (const std::size_t id : executor.inputs()) {
        const Value& input = executor.data().values[id];
        const std::size_t field = needed_field(feed.schema, input.name);
        executor.tensor(id).shape = input_shape(executor.data(), input, feed.schema[field], feed.rows);
        executor.tensor(id).data = reinterpret_cast<float*>(feed.buffers.outputs[field]);
    }
    return executor.forward(training_step, feed.first_row);
}

/// Runs the forward pass and the loss. Returns the id of the value that was scored: the output, or the logits before it
/// if the outputs are probabilities. Those give the same loss, with no probability rounded to zero on the way.
inline std::size_t score_batch(SessionState& state, const Feed& feed, const Objective& loss,
                               std::optional<Index> training_step, float scale) {
    const Shape& output_shape = forward_batch(state, feed, training_step).shape;
    const std::size_t id = loss.from_logits.value_or(true) ? state.executor.data().result() : state.ending.logits;
    PassTensor scored = state.executor.tensor(id);
    scored.shape = output_shape;
    state.scorer.score(feed, loss, scored, scale);
    return id;
}

/// With `adds`, the batch's gradients are added to those that are there.
inline void backward_batch(SessionState& state, const Feed& feed, const Objective& loss, float scale, bool adds) {
    const std::size_t scored = score_batch(state, feed, loss, state.backward_passes, scale);
    state.executor.backward(feed.rows > 0 ? std::optional(scored) : std::nullopt, adds);
    ++state.backward_passes;
    state.gradients_pending = true;
}

/// The tensor that was given for an input. Throws if there is none, or if it does not fit.
inline const HostTensor& given_for(const GraphData& graph, const Value& input,
                                   const std::map<std::string, HostTensor>& given) {
    const auto found = given.find(input.name);
    if (found == given.end()) fail_input(graph, input, "it was not given.");
    const HostTensor& host = found->second;
    if (!fits(input, host.shape) || std::ssize(host.values) != host.shape.elements())
        fail_input(graph, input,
                   join({"it was given ", to_string(host.shape), " with ", host.values.size(), " values."}));
    return host;
}

TENSORLOADER_ENTRY Session::Session(Graph graph, std::shared_ptr<Math> math, bool weighted_accuracy)
    : state_(std::make_unique<SessionState>(std::move(graph), std::move(math), weighted_accuracy)) {}

TENSORLOADER_ENTRY Session::~Session() = default;

TENSORLOADER_ENTRY Session::Prediction Session::predict(const Feed& feed) try {
    const PassTensor& output = forward_batch(*state_, feed);
    return {output.data, output.shape};
} catch (...) {
    rethrow_as_error("Model::predict");
}

TENSORLOADER_ENTRY HostTensor Session::run(const std::map<std::string, HostTensor>& inputs) try {
    Math& math = *state_->math;
    Executor& executor = state_->executor;
    const GraphData& data = executor.data();
    for (const auto& entry : inputs)
        if (data.values[data.find(entry.first)].kind != Value::Kind::input)
            fail({"\"", entry.first, "\" is not an input."});
    state_->uploads.resize(executor.inputs().size());
    for (std::size_t i = 0; i < executor.inputs().size(); ++i) {
        const std::size_t id = executor.inputs()[i];
        const HostTensor& host = given_for(data, data.values[id], inputs);
        PassTensor& tensor = executor.tensor(id);
        tensor.shape = host.shape;
        tensor.data = state_->uploads[i].reserve(math, host.shape.elements());
        upload(math, host.values, tensor.data);
    }
    const PassTensor& output = executor.forward(std::nullopt);
    return {output.shape, download(math, output.data, output.size())};
} catch (...) {
    rethrow_as_error("Model::run");
}

TENSORLOADER_ENTRY void Session::evaluate(const Feed& feed, const Objective& loss) try {
    check_loss(loss);
    score_batch(*state_, feed, loss, std::nullopt, 1);
} catch (...) {
    rethrow_as_error("Model::evaluate");
}

TENSORLOADER_ENTRY void Session::backward(const Feed& feed, const Objective& loss) try {
    check_loss(loss);
    backward_batch(*state_, feed, loss, 1, false);
} catch (...) {
    rethrow_as_error("Model::backward");
}

TENSORLOADER_ENTRY void Session::accumulate(const Feed& feed, const Objective& loss, double scale) try {
    if (!is_finite(scale)) fail({"accumulate: the scale is ", scale, ". It must be finite."});
    check_loss(loss);
    backward_batch(*state_, feed, loss, static_cast<float>(scale), state_->gradients_pending);
} catch (...) {
    rethrow_as_error("Model::accumulate");
}

TENSORLOADER_ENTRY void Session::check_loss(const Objective& loss) {
    const Ending& ending = state_->ending;
    const char* applied = loss.kind == LossKind::binary_cross_entropy ? "Sigmoid" : "Softmax";
    if (!loss.from_logits.value_or(true) && !ending.is_part_of(loss.kind))
        fail({"the loss has from_logits = false, but the net does not end in a ", applied,
              " of each row that it computes. Leave from_logits out, or add that operator."});

    const bool expects_logits = loss.kind != LossKind::mean_squared_error && !loss.from_logits.has_value();
    if (!expects_logits || !ending.gives_probabilities() || state_->warned_of_ending) return;
    warn({"the net ends in ", ending.kind == Ending::Kind::sigmoid ? "Sigmoid" : "Softmax", ", and the loss applies ",
          applied, " to that, so the net learns badly. ",
          ending.is_part_of(loss.kind) ? "Give the loss from_logits = false to apply it once"
                                       : "Use the other cross-entropy with from_logits = false",
          ", or set from_logits = true to keep both."});
    state_->warned_of_ending = true;
}

TENSORLOADER_ENTRY void Session::update(const Sgd& sgd) try {
    const Executor& executor = state_->executor;
    state_->moments.update(*state_->math, sgd, executor.gradients(), executor.parameters(), executor.parameter_count());
    state_->gradients_pending = false;
} catch (...) {
    rethrow_as_error("Model::update");
}

TENSORLOADER_ENTRY void Session::update(const Adam& adam) try {
    const Executor& executor = state_->executor;
    state_->moments.update(*state_->math, adam, executor.gradients(), executor.parameters(),
                           executor.parameter_count());
    state_->gradients_pending = false;
} catch (...) {
    rethrow_as_error("Model::update");
}

TENSORLOADER_ENTRY bool Session::on_host() const { return state_->math->on_host(); }

TENSORLOADER_ENTRY std::span<float> Session::gradients() {
    return {state_->executor.gradients(), static_cast<std::size_t>(state_->executor.parameter_count())};
}

TENSORLOADER_ENTRY std::vector<float> Session::download_gradients() try {
    return download(*state_->math, state_->executor.gradients(), state_->executor.parameter_count());
} catch (...) {
    rethrow_as_error("Model::edit_gradients");
}

TENSORLOADER_ENTRY void Session::upload_gradients(std::span<const float> values) {
    upload(*state_->math, values, state_->executor.gradients());
}

TENSORLOADER_ENTRY Metrics Session::metrics() {
    const Tally tally = state_->scorer.tally();
    const auto samples = static_cast<double>(std::max<Index>(tally.samples, 1));
    return {.samples = tally.samples,
            .loss = tally.loss / samples,
            .accuracy = tally.weight == 0 ? 0 : tally.correct_weight / tally.weight};
}

TENSORLOADER_ENTRY void Session::reset_metrics() { state_->scorer.reset(); }

TENSORLOADER_ENTRY Graph Session::graph() try {
    state_->scorer.check_labels();
    return state_->executor.graph();
} catch (...) {
    rethrow_as_error("Model::graph");
}

TENSORLOADER_ENTRY std::vector<float> Session::gradient(const std::string& parameter) try {
    state_->scorer.check_labels();
    const PassTensor& tensor = state_->executor.tensor(state_->executor.data().find_parameter(parameter));
    return download(*state_->math, tensor.gradient, tensor.size());
} catch (...) {
    rethrow_as_error("Model::gradient");
}

} // namespace tensorloader::nn::detail
