// Defines the entry points of checkpoint.hpp.
#pragma once

#include <tensorloader/core/system/mapped_file.hpp>
#include <tensorloader/io/replace_file.hpp>
#include <tensorloader/nn/checkpoint.hpp>
#include <tensorloader/nn/checkpoint_format.hpp>
#include <tensorloader/nn/session_state.hpp>

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::nn::detail {

/// The name and the shape of each parameter, by which a checkpoint is matched with a model.
inline std::vector<std::string> describe_parameters(const GraphData& graph) {
    std::vector<std::string> lines;
    for (const Value& value : graph.values)
        if (value.kind == Value::Kind::parameter)
            lines.push_back(join({"\"", value.name, "\" ", to_string(value.type.shape)}));
    return lines;
}

/// Reads the list of parameters, and throws unless it is the graph's.
inline void match_parameters(CheckpointReader& in, const GraphData& graph) {
    const std::vector<std::string> parameters = describe_parameters(graph);
    const Index saved = in.count();
    for (Index i = 0; i < std::max(saved, std::ssize(parameters)); ++i) {
        const std::string_view theirs = i < saved ? in.text() : "missing";
        const std::string_view ours = i < std::ssize(parameters) ? std::string_view(parameters[i]) : "missing";
        if (theirs != ours)
            fail({"it has other parameters: parameter ", i, " is ", theirs, " there, and ", ours, " here."});
    }
}

TENSORLOADER_ENTRY void save_session(const std::filesystem::path& path, Session& session, const Checkpoint& rest) try {
    SessionState& state = session.state();
    const Tally tally = state.scorer.tally();
    const OptimizerMoments& moments = state.moments;

    CheckpointWriter out;
    out.text(rest.loader.to_string());
    out.text(rest.notes);

    const std::vector<std::string> parameters = describe_parameters(state.executor.data());
    out.number(std::ssize(parameters));
    for (const std::string& parameter : parameters) out.text(parameter);

    out.number(state.executor.data().seed);
    out.number(state.backward_passes);
    out.number(moments.sgd_updates);
    out.number(moments.adam_updates);
    out.number(tally.loss);
    out.number(tally.correct);
    out.number(tally.samples);

    const Index count = state.executor.parameter_count();
    out.floats(*state.math, state.executor.parameters(), count);
    out.floats(*state.math, moments.velocity.data(), moments.sgd_updates > 0 ? count : 0);
    out.floats(*state.math, moments.mean.data(), moments.adam_updates > 0 ? count : 0);
    out.floats(*state.math, moments.square.data(), moments.adam_updates > 0 ? count : 0);
    // These come last, where a reader that knows only the plain accuracy passes over them.
    if (tally.correct_weight != static_cast<double>(tally.correct) ||
        tally.weight != static_cast<double>(tally.samples)) {
        out.number(tally.correct_weight);
        out.number(tally.weight);
    }
    replace_file(path, out.finish());
} catch (...) {
    rethrow_as_error("save_checkpoint");
}

TENSORLOADER_ENTRY Checkpoint load_session(const std::filesystem::path& path, Session& session) {
    SessionState& state = session.state();
    const MappedFile file(path.c_str());
    CheckpointReader in(file.bytes());

    // The members of a braced list are evaluated in order, so these read the parts in the file's order.
    Checkpoint rest{.loader = LoaderState::parse(in.text()), .notes = std::string(in.text())};
    match_parameters(in, state.executor.data());
    const auto seed = in.number<Key>();
    const Index backward_passes = in.count();
    OptimizerMoments moments{.sgd_updates = in.count(), .adam_updates = in.count()};
    Tally tally{.loss = in.number<double>(), .correct = in.count(), .samples = in.count()};

    const Index count = state.executor.parameter_count();
    const std::string_view values = in.floats(count);
    const std::string_view velocity = in.floats(moments.sgd_updates > 0 ? count : 0);
    const std::string_view mean = in.floats(moments.adam_updates > 0 ? count : 0);
    const std::string_view square = in.floats(moments.adam_updates > 0 ? count : 0);
    const bool has_weights = in.has_more(2 * sizeof(double));
    tally.correct_weight = has_weights ? in.number<double>() : static_cast<double>(tally.correct);
    tally.weight = has_weights ? in.number<double>() : static_cast<double>(tally.samples);

    Math& math = *state.math;
    const auto restore = [&](MathArray<float>& array, std::string_view part) {
        math.upload(part.data(), array.reserve(math, std::ssize(part) / float_bytes), std::ssize(part));
    };
    restore(moments.velocity, velocity);
    restore(moments.mean, mean);
    restore(moments.square, square);

    // The model changes only from here on, when every check and allocation has succeeded.
    math.upload(values.data(), state.executor.parameters(), std::ssize(values));
    state.scorer.store(tally);
    state.moments = moments;
    state.backward_passes = backward_passes;
    state.gradients_pending = false;
    state.executor.set_seed(seed);
    return rest;
}

} // namespace tensorloader::nn::detail
