// The built-in framework: the library's own net.
#pragma once

#include <tensorloader/nn/model.hpp>
#include <tensorloader/onnx/load.hpp>
#include <tensorloader/onnx/save.hpp>
#include <tensorloader/train/framework.hpp>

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

/// The graph's inputs take the trainer's by name or, if the names differ, in order.
inline nn::Graph graph_for(const NetSettings& settings, const Schema& schema, const TrainerOptions& options) {
    if (settings.graph.has_value() == !options.load_path.empty())
        fail({"the built-in framework needs a graph or a load_path, and not both."});
    if (options.labels.size() != 1)
        fail({"the built-in framework has one output, and so takes one label, not ", options.labels.size(), "."});
    nn::Graph graph = settings.graph ? *settings.graph : onnx::load(options.load_path, {.seed = options.seed});
    const std::vector<std::string> own = graph.inputs();
    if (own.size() != options.inputs.size())
        fail({"the model has ", own.size(), " inputs, but the trainer names ", options.inputs.size(), "."});
    if (!std::is_permutation(own.begin(), own.end(), options.inputs.begin())) {
        // In two steps, because a new name may be another input's old one.
        for (const std::string& name : own) graph.rename(name, "input " + name);
        for (std::size_t i = 0; i < own.size(); ++i) graph.rename("input " + own[i], options.inputs[i]);
    }
    graph.check(schema);
    return graph;
}

template <Architecture Arch> class NetFramework final : public Framework<Arch> {
public:
    NetFramework(const NetSettings& settings, const Schema& schema, const TrainerOptions& options, const Arch& arch)
        : loss_(settings.loss), optimizer_(settings.optimizer),
          model_(graph_for(settings, schema, options), arch, settings.model) {
        std::visit([&](auto& loss) { loss.label = options.labels[0]; }, loss_);
        if (!options.save_path.empty()) Replacement{options.save_path}; // Throws now if it cannot be written.
    }

    void start(Phase phase, Index /*epoch*/) override { phase_ = phase, model_.reset_metrics(); }

    void take(const Batch<Arch>& batch) override {
        std::visit(
            [&](const auto& loss) {
                phase_ == Phase::training ? model_.backward(batch, loss) : model_.evaluate(batch, loss);
            },
            loss_);
        if (phase_ == Phase::training) std::visit([&](const auto& optimizer) { model_.update(optimizer); }, optimizer_);
    }

    nn::Metrics status() override {
        const nn::Metrics metrics = model_.metrics();
        if (phase_ == Phase::training && !std::isfinite(metrics.loss))
            fail({"the loss is not finite. Check the samples, or lower the learning rate."});
        return metrics;
    }

    /// So that a model that has diverged is not saved.
    void stop() override {
        const nn::Graph graph = model_.graph();
        for (const std::string& name : graph.parameters())
            for (const float value : graph.values(name))
                if (!std::isfinite(value))
                    fail({"the parameter \"", name, "\" is not finite. Lower the learning rate."});
    }

    void save(const std::filesystem::path& path) override { onnx::save(model_.graph(), path); }

private:
    decltype(NetSettings::loss) loss_;
    decltype(NetSettings::optimizer) optimizer_;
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
