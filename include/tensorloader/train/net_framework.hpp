// The built-in framework: the library's own net.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/system/signals_blocked.hpp>
#include <tensorloader/nn/model.hpp>
#include <tensorloader/onnx/load.hpp>
#include <tensorloader/onnx/save.hpp>
#include <tensorloader/train/framework.hpp>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct NetSettings {
    /// The model, unless the trainer's `load_path` names an ONNX file.
    std::optional<nn::Graph> graph{};
    /// Its label becomes the trainer's.
    std::variant<nn::SoftmaxCrossEntropy, nn::BinaryCrossEntropy, nn::MeanSquaredError> loss{};
    std::variant<nn::Adam, nn::Sgd> optimizer{};
    nn::ModelOptions model{};
};

namespace detail {

/// `settings.graph` with the trainer's seed, or the model at `load_path`.
nn::Graph graph_for(const NetSettings& settings, const TrainerOptions& options);

/// The field that feeds each of the graph's inputs: the one of its name, or else the next of those that name no input.
std::vector<std::string> fields_for(const nn::Graph& graph, const TrainerOptions& options);

/// The graph with these names for its inputs, in order.
nn::Graph with_input_names(nn::Graph graph, const std::vector<std::string>& names);

/// Throws if a file cannot be written there. It leaves any file that is there as it is.
void check_writable(const std::filesystem::path& path);

void check_parameters_finite(const nn::Graph& graph);

template <Architecture Arch> class NetFramework final : public Framework<Arch> {
public:
    NetFramework(const NetSettings& settings, const Schema& schema, const TrainerOptions& options, const Arch& arch)
        : NetFramework(graph_for(settings, options), settings, schema, options, arch) {}

    void start(Phase phase, Index /*epoch*/) override {
        phase_ = phase;
        model_.reset_metrics();
    }

    void take(const Batch<Arch>& batch) override {
        // The model starts its threads here. A handler that called `stop` on one of them would wait for itself.
        const SignalsBlocked blocked;
        if (phase_ == Phase::training) {
            std::visit([&](const auto& loss) { model_.backward(batch, loss); }, loss_);
            std::visit([&](const auto& optimizer) { model_.update(optimizer); }, optimizer_);
        } else {
            std::visit([&](const auto& loss) { model_.evaluate(batch, loss); }, loss_);
        }
    }

    nn::Metrics status() override {
        const nn::Metrics metrics = model_.metrics();
        if (phase_ == Phase::training && !is_finite(metrics.loss))
            fail({"the loss is not finite. Check the samples, or lower the learning rate."});
        return metrics;
    }

    /// It throws if the model has diverged, so that the model is not saved.
    void stop() override { check_parameters_finite(model_.graph()); }

    void save(const std::filesystem::path& path) override {
        onnx::save(with_input_names(model_.graph(), own_inputs_), path);
    }

private:
    NetFramework(nn::Graph graph, const NetSettings& settings, const Schema& schema, const TrainerOptions& options,
                 const Arch& arch)
        : loss_(settings.loss), optimizer_(settings.optimizer), own_inputs_(graph.inputs()),
          model_(fed_by_fields(std::move(graph), schema, options), arch, settings.model) {
        std::visit([&](auto& loss) { loss.label = options.labels[0]; }, loss_);
        // This is done now, so that a warning comes on the caller's thread.
        std::visit([&](const auto& loss) { detail_session(model_).check_loss(loss); }, loss_);
        if (!options.save_path.empty()) check_writable(options.save_path);
    }

    static nn::Graph fed_by_fields(nn::Graph graph, const Schema& schema, const TrainerOptions& options) {
        const std::vector<std::string> fields = fields_for(graph, options);
        graph = with_input_names(std::move(graph), fields);
        graph.check(schema);
        return graph;
    }

    decltype(NetSettings::loss) loss_;
    decltype(NetSettings::optimizer) optimizer_;
    std::vector<std::string> own_inputs_; ///< The names that the inputs came with, and are saved with.
    nn::Model<Arch> model_;
    Phase phase_ = Phase::training;
};

} // namespace detail

/// A registry that has the net as "tensorloader". It saves its model as ONNX.
template <Architecture Arch = Cpu> FrameworkRegistry<Arch> built_in_frameworks(NetSettings settings = {}) {
    FrameworkRegistry<Arch> registry;
    registry.add("tensorloader",
                 [kept = std::move(settings)](const Schema& schema, const TrainerOptions& options, const Arch& arch) {
                     return std::make_unique<detail::NetFramework<Arch>>(kept, schema, options, arch);
                 });
    return registry;
}

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/train/net_framework.ipp>
#endif
