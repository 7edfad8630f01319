// A graph made ready to run and to train on one architecture.
#pragma once

#include <tensorloader/loader/batch.hpp>
#include <tensorloader/nn/math/math_for.hpp>
#include <tensorloader/nn/session.hpp>

#include <concepts>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::nn {

/// The order of the members is part of the interface: new ones go last.
struct ModelOptions {
    /// How many threads Cpu uses, counting the caller's. 0 means the cores that this process may use. The results do
    /// not depend on it.
    int threads = 0;
    /// Whether a row counts in the accuracy by its weight in the loss. Otherwise every row counts the same.
    bool weighted_accuracy = false;
};

/// Takes the graph's inputs from a batch's fields of the same names, and ignores padding rows.
template <Architecture Arch = Cpu> class Model {
public:
    explicit Model(Graph graph, const Arch& arch = {}, const ModelOptions& options = {}) try {
        if (options.threads < 0 || options.threads > max_threads)
            detail::fail({"a model has from 0 to 1024 threads, not ", options.threads, "."});
        session_ = std::make_unique<detail::Session>(
            std::move(graph), detail::MathFor<Arch>::make(arch, options.threads), options.weighted_accuracy);
    } catch (...) {
        detail::rethrow_as_error("Model");
    }

    /// The output for the valid rows. The view lasts until the model's next batch.
    typename Batch<Arch>::template View<const float> predict(const Batch<Arch>& batch) {
        const detail::Session::Prediction output = session().predict(feed(batch));
        return {output.data, output.shape};
    }

    /// The output for inputs that are not from a loader, given whole and by name.
    HostTensor run(const std::map<std::string, HostTensor>& inputs) { return session().run(inputs); }

    /// Adds the batch to the metrics.
    template <Loss L = SoftmaxCrossEntropy> void evaluate(const Batch<Arch>& batch, const L& loss) {
        session().evaluate(feed(batch), loss);
    }

    /// Adds the batch to the metrics, and replaces the gradients with its own.
    template <Loss L = SoftmaxCrossEntropy> void backward(const Batch<Arch>& batch, const L& loss) {
        session().backward(feed(batch), loss);
    }

    /// As `backward`, but it adds its gradients, times `scale`, to those since the last `update`. For the mean over
    /// several batches, give each its share of their rows.
    template <Loss L = SoftmaxCrossEntropy> void accumulate(const Batch<Arch>& batch, const L& loss, double scale = 1) {
        session().accumulate(feed(batch), loss, scale);
    }

    /// Lets `function` change the gradients, all end to end in host memory: to clip them, or to
    /// average them over processes.
    template <std::invocable<std::span<float>> Function> void edit_gradients(Function function) {
        if (session().on_host()) {
            const std::span<float> gradients = session().gradients();
            static_cast<void>(function(gradients));
            return;
        }
        std::vector<float> copy = session().download_gradients();
        function(std::span(copy));
        session().upload_gradients(copy);
    }

    /// Changes the parameters by the gradients that `backward` or `accumulate` left.
    template <Optimizer Settings> void update(const Settings& optimizer) { session().update(optimizer); }

    /// `backward`, then `update`. A batch with no valid rows changes no parameter.
    template <Optimizer Settings, Loss L = SoftmaxCrossEntropy>
    void train(const Batch<Arch>& batch, const L& loss, const Settings& optimizer) {
        backward(batch, loss);
        if (batch.valid() > 0) update(optimizer);
    }

    /// Over the batches since `reset_metrics`. On a device, this and the copies below wait for the stream.
    Metrics metrics() const { return session().metrics(); }
    void reset_metrics() { session().reset_metrics(); }

    /// The graph with the parameters as they are now.
    Graph graph() const { return session().graph(); }

    /// A copy of a parameter's gradient.
    std::vector<float> gradient(const std::string& parameter) const { return session().gradient(parameter); }

    /// For the library's own code.
    friend detail::Session& detail_session(const Model& model) { return model.session(); }

private:
    static constexpr int max_threads = 1024;

    static detail::Feed feed(const Batch<Arch>& batch) {
        const detail::Lease& lease = detail_lease(batch);
        return {.schema = batch.schema(),
                .buffers = lease.buffers(),
                .rows = batch.valid(),
                .first_row = lease.info().first_row};
    }

    detail::Session& session() const {
        if (!session_) detail::fail({"this model was moved from. Use the one that it was moved to."});
        return *session_;
    }

    std::unique_ptr<detail::Session> session_;
};

} // namespace tensorloader::nn
