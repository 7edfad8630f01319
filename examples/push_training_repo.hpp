// What push_training needs besides the pushing: a datarepo played as a stream, and a net that fits its samples.
#pragma once

#include <tensorloader/io/datarepo.hpp>
#include <tensorloader/nn.hpp>
#include <tensorloader/tensorloader.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

namespace tl = tensorloader;
namespace nn = tensorloader::nn;

/// Returns as many of the repo's first samples as training and validation take, with the fields "input" and "label".
inline tl::AnyDataset open_first_samples(const std::string& json_file, const std::string& data_file,
                                         tl::Index training_samples, tl::Index validation_samples) {
    const tl::AnyDataset repo = tl::open_datarepo(json_file, {.names = {"input", "label"}, .data = data_file});
    if (training_samples > repo.size() || validation_samples > repo.size() - training_samples)
        throw tl::Error("--train and --validate add up to more than the repo's " + std::to_string(repo.size()) +
                        " samples.");
    std::vector<tl::Index> indices(training_samples + validation_samples);
    std::iota(indices.begin(), indices.end(), 0);
    return tl::subset(repo, indices);
}

/// Returns a loader that gives one sample at a time, in order, with each field flat. A label of one value is a class,
/// and becomes an integer. All else becomes floats.
inline tl::DataLoader<tl::AnyDataset> one_at_a_time(const tl::AnyDataset& data) {
    tl::LoaderOptions options{.batch_size = 1, .workers = 0};
    for (const tl::Field& field : data.schema()) {
        const bool is_class = field.name == "label" && field.shape.elements() == 1;
        const tl::DType dtype = is_class ? tl::DType::i64 : tl::DType::f32;
        options.transforms.push_back(tl::on(field.name, tl::cast(dtype), tl::reshape({field.shape.elements()})));
    }
    return tl::DataLoader(data, options);
}

/// Plays a dataset's samples in order, and starts over after the last.
class SampleStream {
public:
    /// Its parts are views, which last as long as the sample does.
    struct Sample {
        tl::Batch<> batch;

        tl::Part input() const { return batch.get<float>("input"); }

        tl::Part label() const {
            const bool is_one_hot = batch.schema()[1].dtype == tl::DType::f32;
            if (is_one_hot) return batch.get<float>("label");
            return batch.get<tl::Index>("label");
        }
    };

    explicit SampleStream(const tl::AnyDataset& data) : loader_(one_at_a_time(data)) {}

    tl::Schema schema() const { return loader_.schema(); }
    Sample next() { return {loader_.next()}; }

private:
    tl::DataLoader<tl::AnyDataset> loader_;
};

/// Returns a net with one hidden layer. It first divides the input by the largest magnitude in the training samples.
/// That is part of the graph, so that the saved model takes the repo's own values.
inline nn::Graph make_graph(const tl::AnyDataset& data, tl::Index training_samples) {
    const tl::Schema schema = data.schema();
    const tl::Index label_values = schema[1].shape.elements();
    const bool is_one_hot = label_values > 1;

    tl::Index classes = label_values;
    float largest = 1;
    for (auto& sample : one_at_a_time(data)) {
        if (!is_one_hot) classes = std::max(classes, sample.get<tl::Index>("label")(0, 0) + 1);
        if (sample.indices()[0] >= training_samples) continue;
        for (const float value : sample.get<float>("input")) largest = std::max(largest, std::fabs(value));
    }

    constexpr tl::Index hidden_units = 128;
    nn::Graph graph(/*seed*/ 1);
    const std::string input = graph.input("input", {schema[0].shape.elements()});
    const std::string scaled = nn::mul(graph, input, graph.constant("scale", {}, {1 / largest}));
    const std::string hidden = nn::relu(graph, nn::dense(graph, scaled, hidden_units));
    graph.output(nn::dense(graph, hidden, classes));
    return graph;
}
