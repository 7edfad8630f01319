// The part of a Model that is not a template.
#pragma once

#include <tensorloader/nn/feed.hpp>
#include <tensorloader/nn/graph.hpp>
#include <tensorloader/nn/loss.hpp>
#include <tensorloader/nn/optimizer.hpp>

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tensorloader::nn {

/// Row-major values in host memory.
struct HostTensor {
    Shape shape{};
    std::vector<float> values{};
};

namespace detail {

class Math;
struct SessionState;

/// Model documents the members that it has too. The architecture shows only in the math.
class Session {
public:
    /// The graph's output, in the architecture's memory.
    struct Prediction {
        const float* data;
        Shape shape;
    };

    Session(Graph graph, std::shared_ptr<Math> math, bool weighted_accuracy);
    ~Session();

    Prediction predict(const Feed& feed);
    HostTensor run(const std::map<std::string, HostTensor>& inputs);
    void evaluate(const Feed& feed, const Objective& loss);
    void backward(const Feed& feed, const Objective& loss);
    void accumulate(const Feed& feed, const Objective& loss, double scale);
    /// Throws if the loss does not suit the way that the net ends, or warns, once, if it probably does not.
    void check_loss(const Objective& loss);
    void update(const Sgd& sgd);
    void update(const Adam& adam);

    bool on_host() const;
    /// All the parameters' gradients, end to end, in the architecture's memory.
    std::span<float> gradients();
    std::vector<float> download_gradients();
    void upload_gradients(std::span<const float> values);

    Metrics metrics();
    void reset_metrics();
    Graph graph();
    std::vector<float> gradient(const std::string& parameter);

    /// For checkpoints.
    SessionState& state() { return *state_; }

private:
    std::unique_ptr<SessionState> state_;
};

} // namespace detail
} // namespace tensorloader::nn

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/nn/session.ipp>
#endif
