// The built-in framework: the library's own net.
#pragma once

#include <tensorloader/nn/model.hpp>
#include <tensorloader/onnx/load.hpp>
#include <tensorloader/onnx/save.hpp>
#include <tensorloader/train/framework.hpp>

#include <cmath>
#include <filesystem>
#include <memory>
#include <optional>
#include <utility>
#include <variant>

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
nn::Graph graph_for(const NetSettings& settings, const Schema& schema, const TrainerOptions& options);

/// Throws if a file cannot be written there. It leaves any file that is there as it is.
void check_writable(const std::filesystem::path& path);

void check_parameters_finite(const nn::Graph& graph);

template <Architecture Arch> class NetFramework final : public Framework<Arch> {
public:
    NetFramework(const NetSettings& settings, const Schema& schema, const TrainerOptions& options, const Arch& arch)
        : loss_(settings.loss), optimizer_(settings.optimizer),
          model_(graph_for(settings, schema, options), arch, settings.model) {
        std::visit([&](auto& loss) { loss.label = options.labels[0]; }, loss_);
        if (!options.save_path.empty()) check_writable(options.save_path);
    }

    void start(Phase phase, Index /*epoch*/) override {
        phase_ = phase;
        model_.reset_metrics();
    }

    void take(const Batch<Arch>& batch) override {
        if (phase_ == Phase::training) {
            std::visit([&](const auto& loss) { model_.backward(batch, loss); }, loss_);
            std::visit([&](const auto& optimizer) { model_.update(optimizer); }, optimizer_);
        } else {
            std::visit([&](const auto& loss) { model_.evaluate(batch, loss); }, loss_);
        }
    }

    nn::Metrics status() override {
        const nn::Metrics metrics = model_.metrics();
        if (phase_ == Phase::training && !std::isfinite(metrics.loss))
            fail({"the loss is not finite. Check the samples, or lower the learning rate."});
        return metrics;
    }

    /// It throws if the model has diverged, so that the model is not saved.
    void stop() override { check_parameters_finite(model_.graph()); }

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

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/train/net_framework.ipp>
#endif
