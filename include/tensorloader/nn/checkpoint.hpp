// All that a training run needs to go on: the weights, the optimizer's moments, the metrics and the loader's position.
// docs/net.md gives the format.
#pragma once

#include <tensorloader/core/system/mapped_file.hpp>
#include <tensorloader/io/replace_file.hpp>
#include <tensorloader/loader/state.hpp>
#include <tensorloader/nn/model.hpp>

#include <bit>

namespace tensorloader::nn {

/// What a checkpoint holds beside the model's own state.
struct Checkpoint {
    LoaderState loader;
    std::string notes{}; ///< Any bytes of yours, such as settings or a history.
};

namespace detail {

static_assert(std::endian::native == std::endian::little, "Checkpoints and ONNX files are little-endian.");

inline constexpr std::string_view checkpoint_title = "tensorloader-checkpoint v", checkpoint_version = "1\n";

/// SplitMix64 over the length and the 8-byte words, the last one filled with zeros.
inline Key checksum(std::string_view bytes) {
    Key sum = bytes.size();
    for (std::size_t at = 0; at < bytes.size(); at += 8) {
        std::uint64_t word = 0;
        std::memcpy(&word, bytes.data() + at, std::min<std::size_t>(8, bytes.size() - at));
        sum = derive(sum, word);
    }
    return sum;
}

struct CheckpointWriter {
    template <OneOf<Index, Key, double> T> void number(T value) {
        bytes.append(reinterpret_cast<const char*>(&value), 8);
    }
    void text(std::string_view value) { number(std::ssize(value)), bytes += value; }
    void floats(Math& math, const float* values, Index count) {
        number(4 * count);
        bytes.resize(bytes.size() + 4 * count);
        math.download(values, bytes.data() + bytes.size() - 4 * count, 4 * count);
    }

    std::string bytes = join({checkpoint_title, checkpoint_version});
};

struct CheckpointReader {
    std::string_view take(Index count) {
        if (count < 0 || count > std::ssize(rest)) fail({"it is damaged: a part is longer than the file."});
        const std::string_view part = rest.substr(0, count);
        rest.remove_prefix(count);
        return part;
    }
    template <OneOf<Index, Key, double> T> T number() {
        return load<T>(reinterpret_cast<const std::byte*>(take(8).data()));
    }
    Index count() {
        const auto value = number<Index>();
        if (value < 0 || value > max_size) fail({"it is damaged: it has a count of ", value, "."});
        return value;
    }
    std::string_view text() { return take(count()); }
    std::string_view floats(Index expected) {
        const std::string_view part = text();
        if (std::ssize(part) != 4 * expected)
            fail({"it is damaged: an array has ", part.size(), " bytes, not ", 4 * expected, "."});
        return part;
    }

    std::string_view rest;
};

inline std::vector<std::string> describe_parameters(const GraphData& graph) {
    std::vector<std::string> lines;
    for (const Value& value : graph.values)
        if (value.kind == Value::Kind::parameter)
            lines.push_back(join({"\"", value.name, "\" ", to_string(value.type.shape)}));
    return lines;
}

inline std::string write_checkpoint(Session& session, const Checkpoint& rest) {
    CheckpointWriter out;
    const Tally tally = session.scorer.tally();
    const Moments& moments = session.moments;
    const Index count = session.executor.parameter_count();
    out.text(rest.loader.to_string()), out.text(rest.notes);
    const std::vector<std::string> parameters = describe_parameters(session.executor.data());
    out.number(std::ssize(parameters));
    for (const std::string& parameter : parameters) out.text(parameter);
    out.number(session.executor.data().seed), out.number(session.passes), out.number(moments.sgd_steps),
        out.number(moments.adam_steps);
    out.number(tally.loss), out.number(tally.correct), out.number(tally.samples);
    out.floats(*session.math, session.executor.parameters(), count);
    out.floats(*session.math, moments.velocity.data(), moments.sgd_steps > 0 ? count : 0);
    out.floats(*session.math, moments.mean.data(), moments.adam_steps > 0 ? count : 0);
    out.floats(*session.math, moments.square.data(), moments.adam_steps > 0 ? count : 0);
    out.number(checksum(out.bytes));
    return std::move(out.bytes);
}

/// Checks everything before it changes the model.
inline Checkpoint read_checkpoint(Session& session, std::string_view bytes) {
    if (!bytes.starts_with(checkpoint_title)) fail({"this is not a checkpoint."});
    CheckpointReader in{bytes.substr(checkpoint_title.size())};
    if (!in.rest.starts_with(checkpoint_version))
        fail({"its version is not 1. Read it with the tensorloader that wrote it, or a newer one."});
    in.take(checkpoint_version.size());
    if (in.rest.size() < 8 ||
        CheckpointReader{bytes.substr(bytes.size() - 8)}.number<Key>() != checksum(bytes.substr(0, bytes.size() - 8)))
        fail({"it is cut short or damaged: the checksum differs."});

    Checkpoint rest{LoaderState::parse(in.text()), std::string(in.text())};
    const std::vector<std::string> parameters = describe_parameters(session.executor.data());
    const Index saved = in.count();
    for (Index i = 0; i < std::max(saved, std::ssize(parameters)); ++i) {
        const std::string_view theirs = i < saved ? in.text() : "missing",
                               ours = i < std::ssize(parameters) ? std::string_view(parameters[i]) : "missing";
        if (theirs != ours)
            fail({"it has other parameters: parameter ", i, " is ", theirs, " there, and ", ours, " here."});
    }
    const auto seed = in.number<Key>();
    const Index passes = in.count(), sgd_steps = in.count(), adam_steps = in.count(),
                count = session.executor.parameter_count();
    const Tally tally{in.number<double>(), in.count(), in.count()};
    const std::string_view values = in.floats(count), velocity = in.floats(sgd_steps > 0 ? count : 0),
                           mean = in.floats(adam_steps > 0 ? count : 0), square = in.floats(adam_steps > 0 ? count : 0);

    Math& math = *session.math;
    Moments moments{.sgd_steps = sgd_steps, .adam_steps = adam_steps};
    const auto restore = [&](Array<float>& array, std::string_view part) {
        math.upload(part.data(), array.reserve(math, std::ssize(part) / 4), std::ssize(part));
    };
    restore(moments.velocity, velocity), restore(moments.mean, mean), restore(moments.square, square);
    math.upload(values.data(), session.executor.parameters(), std::ssize(values));
    session.scorer.store(tally);
    session.moments = moments, session.passes = passes;
    session.executor.set_seed(seed);
    return rest;
}

} // namespace detail

/// Replaces the file in one step. Call it between steps, with the state of the loader that feeds the model.
template <Architecture Arch>
void save_checkpoint(const std::filesystem::path& path, const Model<Arch>& model, const Checkpoint& rest) {
    replace_file(path, detail::write_checkpoint(detail_session(model), rest));
}

/// The model must have the same parameters, on any architecture. After an error it is unchanged.
template <Architecture Arch>
[[nodiscard]] Checkpoint load_checkpoint(const std::filesystem::path& path, Model<Arch>& model) try {
    return detail::read_checkpoint(detail_session(model), detail::MappedFile(path.c_str()).bytes());
} catch (...) {
    detail::fail_within({path.string()});
}

} // namespace tensorloader::nn
