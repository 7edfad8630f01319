// Defines the entry points of session.hpp.
#pragma once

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

TENSORLOADER_ENTRY Session::Session(Graph graph, std::shared_ptr<Math> math)
    : state_(std::make_unique<SessionState>(std::move(graph), std::move(math))) {}

TENSORLOADER_ENTRY Session::~Session() = default;

TENSORLOADER_ENTRY Session::Prediction Session::predict(const Feed& feed) {
    const PassTensor& output = forward_batch(*state_, feed);
    return {output.data, output.shape};
}

TENSORLOADER_ENTRY HostTensor Session::run(const std::map<std::string, HostTensor>& inputs) {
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
}

TENSORLOADER_ENTRY void Session::evaluate(const Feed& feed, const Objective& loss) {
    state_->scorer.score(feed, loss, forward_batch(*state_, feed));
}

TENSORLOADER_ENTRY void Session::backward(const Feed& feed, const Objective& loss) {
    state_->scorer.score(feed, loss, forward_batch(*state_, feed, state_->backward_passes));
    state_->executor.backward(feed.rows > 0);
    ++state_->backward_passes;
}

TENSORLOADER_ENTRY void Session::update(const Sgd& sgd) {
    const Executor& executor = state_->executor;
    state_->moments.update(*state_->math, sgd, executor.gradients(), executor.parameters(), executor.parameter_count());
}

TENSORLOADER_ENTRY void Session::update(const Adam& adam) {
    const Executor& executor = state_->executor;
    state_->moments.update(*state_->math, adam, executor.gradients(), executor.parameters(),
                           executor.parameter_count());
}

TENSORLOADER_ENTRY bool Session::on_host() const { return state_->math->on_host(); }

TENSORLOADER_ENTRY std::span<float> Session::gradients() {
    return {state_->executor.gradients(), static_cast<std::size_t>(state_->executor.parameter_count())};
}

TENSORLOADER_ENTRY std::vector<float> Session::download_gradients() {
    return download(*state_->math, state_->executor.gradients(), state_->executor.parameter_count());
}

TENSORLOADER_ENTRY void Session::upload_gradients(std::span<const float> values) {
    upload(*state_->math, values, state_->executor.gradients());
}

TENSORLOADER_ENTRY Metrics Session::metrics() {
    const Tally tally = state_->scorer.tally();
    const auto samples = static_cast<double>(std::max<Index>(tally.samples, 1));
    return {.samples = tally.samples,
            .loss = tally.loss / samples,
            .accuracy = static_cast<double>(tally.correct) / samples};
}

TENSORLOADER_ENTRY void Session::reset_metrics() { state_->scorer.reset(); }

TENSORLOADER_ENTRY Graph Session::graph() {
    state_->scorer.check_labels();
    return state_->executor.graph();
}

TENSORLOADER_ENTRY std::vector<float> Session::gradient(const std::string& parameter) {
    state_->scorer.check_labels();
    const PassTensor& tensor = state_->executor.tensor(state_->executor.data().find_parameter(parameter));
    return download(*state_->math, tensor.gradient, tensor.size());
}

} // namespace tensorloader::nn::detail
