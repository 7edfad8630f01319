// A graph made ready to run and to train on one architecture.
#pragma once

#include <tensorloader/loader/batch.hpp>
#include <tensorloader/nn/executor.hpp>

namespace tensorloader::nn {

/// Takes the graph's inputs from a batch's fields of the same names, and ignores padding rows.
template <Architecture Arch = Cpu> class Model {
public:
    explicit Model(Graph graph, const Arch& arch = {})
        : executor_(std::make_unique<detail::Executor>(std::move(graph), detail::MathFor<Arch>::make(arch))) {}

    /// The output for the valid rows. The view lasts until the model's next batch.
    typename Batch<Arch>::template View<const float> predict(const Batch<Arch>& batch) {
        const detail::Tensor& output = executor().forward(feed(batch));
        return {output.data, output.shape};
    }

    /// Adds the batch to the metrics.
    void evaluate(const Batch<Arch>& batch, const SoftmaxCrossEntropy& loss) {
        executor().score(feed(batch), loss, false);
    }

    /// Adds the batch to the metrics, and replaces the gradients with its own.
    void backward(const Batch<Arch>& batch, const SoftmaxCrossEntropy& loss) {
        executor().score(feed(batch), loss, true);
    }

    /// Moves the parameters along the gradients of the last `backward`.
    template <Optimizer Settings> void update(const Settings& optimizer) { executor().update(optimizer); }

    /// `backward`, then `update`. A batch with no valid rows changes no parameter.
    template <Optimizer Settings>
    void train(const Batch<Arch>& batch, const SoftmaxCrossEntropy& loss, const Settings& optimizer) {
        backward(batch, loss);
        if (batch.valid() > 0) update(optimizer);
    }

    /// Over the batches since `reset_metrics`.
    Metrics metrics() const { return executor().metrics(); }
    void reset_metrics() { executor().reset_metrics(); }

    /// The graph with the parameters as they are now.
    Graph graph() const { return executor().graph(); }
    /// A copy of a parameter's gradient.
    std::vector<float> gradient(const std::string& parameter) const { return executor().gradient(parameter); }

private:
    static detail::Feed feed(const Batch<Arch>& batch) {
        return {batch.schema(), detail_lease(batch).buffers().outputs, batch.valid()};
    }

    detail::Executor& executor() const {
        if (!executor_) detail::fail({"this model was moved from. Use the one that it was moved to."});
        return *executor_;
    }

    std::unique_ptr<detail::Executor> executor_;
};

} // namespace tensorloader::nn
