#include "support/check.hpp"
#include "support/scratch_folder.hpp"

#include <tensorloader/tmva/event.hpp>
#include <tensorloader/train.hpp>

#include <cstdlib>
#include <string>
#include <vector>

namespace {

namespace nn = tl::nn;
using tl::DType;

/// The compiler takes it that no number is NaN or infinite, so these come from text.
float parsed(const char* text) { return std::strtof(text, nullptr); }

/// Its outputs are relu(x) and relu(-x).
nn::Graph two_sided() {
    nn::Graph graph;
    const std::string weight = graph.parameter("w", {1, 2}, {1, -1});
    graph.output(nn::relu(graph, nn::gemm(graph, graph.input("x", {1}), weight, graph.parameter("b", {2}, {0, 0}))));
    return graph;
}

tl::Batch<> one_row(float x, const std::vector<float>& label) {
    const tl::AnyDataset row = tl::zip(tl::array(std::vector{x}, {1, 1}, "x"), tl::array(label, {1, 2}, "label"));
    return tl::DataLoader(row, {.workers = 0}).next().clone();
}

} // namespace

TEST_CASE("with -ffast-math, a model that is not finite does not replace a good file") {
    const ScratchFolder folder;
    const auto train = [&](float x, float label, double rate, Index samples) {
        tl::Trainer trainer(
            {{"x", DType::f32, {1}}, {"y", DType::f32, {2}}},
            {.inputs = {"x"}, .labels = {"y"}, .training_samples = samples, .save_path = folder.write("m", "good")},
            tl::built_in_frameworks(
                {.graph = two_sided(), .loss = nn::MeanSquaredError{}, .optimizer = nn::Sgd{.learning_rate = rate}}));
        REQUIRE(trainer.push({x, std::vector{label, label}}));
        trainer.close();
        std::string error = error_of([&] { trainer.wait(); });
        CHECK((folder.read("m") == "good") == !error.empty());
        return error;
    };
    // With two samples to an epoch, it is cut short.
    for (const Index samples : {1, 2}) {
        CHECK(train(1, 0, 0.1, samples).empty());
        check_mentions(train(parsed("nan"), 0, 0.1, samples), "is not finite", __LINE__);
        check_mentions(train(1, parsed("nan"), 0.1, samples), "the loss is not finite", __LINE__);
        check_mentions(train(parsed("inf"), 0, 0.1, samples), "is not finite", __LINE__);
        check_mentions(train(1e10F, 0, 1e30, samples), "the parameter \"w\" is not finite", __LINE__);
    }
}

TEST_CASE("with -ffast-math, the gradients are right") {
    nn::Model model(two_sided());
    model.backward(one_row(0.25F, {1, 1}), nn::MeanSquaredError{});
    CHECK(model.gradient("b") == std::vector{-0.75F, 0.F});
}

TEST_CASE("with -ffast-math, NaN is refused as a label, a setting or a class") {
    const float nan = parsed("nan");
    nn::Model model(two_sided());
    CHECK_ERROR("has the label nan", model.evaluate(one_row(1, {nan, 0}), nn::BinaryCrossEntropy{}));
    CHECK_ERROR("has the label nan", model.evaluate(one_row(1, {nan, 0}), nn::SoftmaxCrossEntropy{}));
    CHECK_ERROR("the scale is nan", model.accumulate(one_row(1, {1, 0}), {}, nan));
    CHECK_ERROR("learning_rate is nan", model.update(nn::Sgd{.learning_rate = nan}));
    CHECK_ERROR("weight_decay is inf", model.update(nn::Sgd{.weight_decay = parsed("inf")}));
    CHECK_ERROR("beta1 is nan", model.update(nn::Adam{.beta1 = nan}));
    CHECK_ERROR("epsilon is nan", model.update(nn::Adam{.epsilon = nan}));
    nn::Graph graph = two_sided();
    CHECK_ERROR("the ratio is nan", nn::dropout(graph, "x", nan));
    CHECK_ERROR("class is nan", tl::tmva::Event({1.F}, nan));
}

TEST_CASE("with -ffast-math, a NaN goes through the operators as it does without") {
    const auto nans_after = [](const char* type, const nn::Attributes& attributes, Index place) {
        nn::Graph graph;
        graph.output(nn::apply(graph, type, {graph.input("x", {1, 2, 8})}, attributes));
        std::vector<float> x(16, 1);
        x[place] = parsed("nan");
        const nn::HostTensor y = nn::Model(graph).run({{"x", {{1, 1, 2, 8}, x}}});
        return std::count_if(y.values.begin(), y.values.end(), [](float value) { return tl::detail::is_nan(value); });
    };
    for (const Index place : {0, 1, 8, 9}) {
        CHECK(nans_after("Relu", {}, place) == 1);
        CHECK(nans_after("Sigmoid", {}, place) == 1);
        CHECK(nans_after("Tanh", {}, place) == 1);
        CHECK(nans_after("Softmax", {}, place) == 8);
        CHECK(nans_after("MaxPool", {{"kernel_shape", {2, 2}}, {"strides", {2, 2}}}, place) == 1);
        CHECK(nans_after("MaxPool", {{"kernel_shape", {2, 4}}, {"strides", {2, 4}}}, place) == 1);
    }
}
