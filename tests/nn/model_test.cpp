#include "nn/nets.hpp"
#include "support/warnings.hpp"

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace {

const nn::SoftmaxCrossEntropy weighted{.label = "y", .weight = "w"};

/// The class is the place of the largest of the first three values.
tl::AnyDataset points(Index size) {
    return tl::generate(size, {{"x", DType::f32, {2, 3}}, {"y", DType::u8, {}}, {"w", DType::f32, {}}},
                        [](Index i, tl::Row row) {
                            tl::Rng rng(i);
                            const std::span<float> x = row.get<float>("x");
                            for (float& value : x) value = static_cast<float>(2 * rng.uniform() - 1);
                            row.get<std::uint8_t>("y")[0] =
                                static_cast<std::uint8_t>(std::max_element(x.begin(), x.begin() + 3) - x.begin());
                            row.get<float>("w")[0] = static_cast<float>(0.5 + rng.uniform());
                        });
}

/// Uses one weight twice.
nn::Graph deep_graph() {
    nn::Graph graph(1);
    std::string x = nn::relu(graph, nn::dense(graph, nn::flatten(graph, graph.input("x", {2, 3})), 5));
    x = nn::tanh(graph, nn::dense(graph, nn::flatten(graph, x), 5));
    const std::vector<std::string> names = graph.parameters();
    x = nn::sigmoid(graph, nn::gemm(graph, x, names[2], names[3]));
    graph.output(nn::dense(graph, x, 3));
    return graph;
}

/// Its output is its bias, `logits`.
nn::Graph constant_graph(const std::vector<float>& logits) {
    nn::Graph graph;
    const std::string weight = graph.parameter("weight", {1, 2}, {0, 0});
    const std::string bias = graph.parameter("bias", {2}, logits);
    graph.output(nn::gemm(graph, graph.input("x", {1}), weight, bias));
    return graph;
}

template <class Arch>
tl::Batch<Arch> zeros_with(const List& labels, const std::vector<float>& weights,
                           tl::LoaderOptions options = {.batch_size = 4, .tail = tl::Tail::pad}) {
    const std::size_t size = labels.size();
    return DataLoader(tl::zip(tl::array(std::vector<float>(size), {size, 1}, "x"), tl::array(labels, {size}, "y"),
                              tl::array(weights, {size}, "w")),
                      options, Arch{})
        .next();
}

} // namespace

TEST_CASE_TEMPLATE("the loss is the weighted mean over the valid rows", Arch, NET_ARCHITECTURES) {
    nn::Model<Arch> model(constant_graph({1000, 1000 + std::log(3.f)})); // Probabilities 1/4 and 3/4.
    const auto batch = zeros_with<Arch>({0, 1}, {2, 1});
    model.backward(batch, weighted);
    CHECK(model.metrics().samples == 2);
    CHECK(model.metrics().loss == doctest::Approx((2 * std::log(4) + std::log(4 / 3.)) / 2).epsilon(1e-4));
    CHECK(model.metrics().accuracy == 0.5);
    CHECK(model.gradient("bias")[0] == doctest::Approx((2 * -0.75 + 0.25) / 2).epsilon(1e-4));
    CHECK(model.predict(batch).shape() == tl::Shape{2, 2});
    model.reset_metrics();
    model.train(zeros_with<Arch>({0}, {1}, {.shard = {1, 2}}), weighted, nn::Sgd{.weight_decay = 1});
    CHECK(model.metrics().samples == 0);
    CHECK(model.graph().values("bias")[0] == 1000);
}

TEST_CASE_TEMPLATE("gradients match finite differences", Arch, NET_ARCHITECTURES) {
    const auto batch = DataLoader(points(7), {.batch_size = 7}, Arch{}).next();
    nn::Graph graph = deep_graph();
    nn::Model<Arch> model(graph);
    model.backward(batch, weighted);
    model.backward(batch, weighted);
    for (const std::string& name : graph.parameters()) {
        const std::vector<float> gradient = model.gradient(name);
        for (std::size_t i = 0; i < gradient.size(); ++i) {
            const auto loss_at = [&](float shift) {
                nn::Graph moved = graph;
                moved.values(name)[i] += shift;
                nn::Model<Arch> probe(moved);
                probe.evaluate(batch, weighted);
                return probe.metrics().loss;
            };
            INFO(name << " " << i);
            CHECK(std::fabs((loss_at(2e-3f) - loss_at(-2e-3f)) / 4e-3 - gradient[i]) < 1e-4);
        }
    }
}

TEST_CASE_TEMPLATE("the optimizers follow their textbook formulas", Arch, NET_ARCHITECTURES) {
    const auto batch = zeros_with<Arch>({0}, {1});
    nn::Model<Arch> by_sgd(constant_graph({1, -1}));
    nn::Model<Arch> by_adam(constant_graph({1, -1}));
    const auto slope = [](double bias) { return 1 / (1 + std::exp(-2 * bias)) - 1; };
    double s = 1;
    double velocity = 0;
    double a = 1;
    double mean = 0;
    double square = 0;
    for (int step = 1; step <= 5; ++step) {
        by_sgd.train(batch, weighted, nn::Sgd{.learning_rate = 0.5, .momentum = 0.9, .weight_decay = 0.01});
        velocity = 0.9 * velocity + slope(s) + 0.01 * s;
        s -= 0.5 * velocity;
        CHECK(by_sgd.graph().values("bias")[0] == doctest::Approx(s).epsilon(1e-4));

        by_adam.train(batch, weighted, nn::Adam{.learning_rate = 0.2, .epsilon = 0.01, .weight_decay = 0.1});
        mean = 0.9 * mean + 0.1 * slope(a);
        square = 0.999 * square + 0.001 * slope(a) * slope(a);
        a -= 0.2 *
             (0.1 * a + mean / (1 - std::pow(0.9, step)) / (std::sqrt(square / (1 - std::pow(0.999, step))) + 0.01));
        CHECK(by_adam.graph().values("bias")[0] == doctest::Approx(a).epsilon(1e-4));
    }
}

TEST_CASE_TEMPLATE("a net learns", Arch, NET_ARCHITECTURES) {
    nn::Model<Arch> model(deep_graph());
    DataLoader loader(points(1000), {.batch_size = 32, .sampler = tl::Shuffle{}}, Arch{});
    for (int epoch = 0; epoch < 20; ++epoch) {
        model.reset_metrics();
        for (auto& batch : loader) model.train(batch, weighted, nn::Adam{.learning_rate = 0.01});
    }
    CHECK(model.metrics().samples == 1000);
    CHECK(model.metrics().accuracy > 0.95);
}

TEST_CASE_TEMPLATE("the binary and squared losses are weighted means over the valid rows", Arch, NET_ARCHITECTURES) {
    const auto batch_with = [](const Floats& labels) {
        const auto data = tl::zip(tl::array(Floats(2), {2, 1}, "x"), tl::array(labels, {2, 2}, "label"),
                                  tl::array(Floats{2, 1}, {2}, "w"));
        return Loader<Arch>(
                   data,
                   {.batch_size = 3, .transforms = {tl::on("label", tl::cast(DType::f16))}, .tail = tl::Tail::pad})
            .next();
    };
    nn::Model<Arch> model(constant_graph({std::log(3.F), -200})); // Probabilities 3/4 and nearly 0.
    model.backward(batch_with({1, 0, 0.25, 1}), nn::BinaryCrossEntropy{.weight = "w"});
    CHECK(model.metrics().loss ==
          doctest::Approx((2 * -std::log(0.75) - 0.25 * std::log(0.75) - 0.75 * std::log(0.25) + 200) / 4));
    CHECK(model.metrics().accuracy == 0.5);
    CHECK(distance(model.gradient("bias"), {(2 * -0.25F + 0.5F) / 4, -0.25F}) < 1e-5);
    const auto score_negative_label = [&] {
        model.evaluate(batch_with({1, 0, -1, 1}), nn::BinaryCrossEntropy{});
        model.metrics();
    };
    CHECK_ERROR("has the label -1, but a label for each output is from 0 to 1", score_negative_label());

    model = nn::Model<Arch>(constant_graph({std::log(3.F), 0}));
    model.backward(batch_with({1, 0, 0.25, 0.75}), nn::SoftmaxCrossEntropy{.weight = "w"});
    CHECK(model.metrics().loss == doctest::Approx(-(2.25 * std::log(0.75) + 0.75 * std::log(0.25)) / 2));
    CHECK(model.metrics().accuracy == 0.5);
    CHECK(distance(model.gradient("bias"), {0, 0}, 1) < 1e-6); // 2 * (3/4 - 1) + (3/4 - 1/4)

    model = nn::Model<Arch>(constant_graph({1, 2}));
    model.backward(batch_with({0, 0, 4, 2}), nn::MeanSquaredError{.weight = "w"});
    CHECK(model.metrics().loss == (2 * (1 + 4) + 9) / 4.);
    CHECK(model.gradient("bias") == Floats{(2 * 2 - 6) / 4.F, 2 * 4 / 4.F});
    CHECK_ERROR("a label for each output, but 2 rows give [2, 2]",
                model.evaluate(batch_with({0, 0, 0, 0}), nn::MeanSquaredError{.label = "w"}));
}

TEST_CASE_TEMPLATE("a CNN learns, and takes any number of rows", Arch, NET_ARCHITECTURES) {
    nn::Model<Arch> model(small_cnn());
    Loader<Arch> loader(patches(210), {.batch_size = 20, .sampler = tl::Shuffle{}});
    for (int epoch = 0; epoch < 5; ++epoch)
        for (auto& batch : loader) model.train(batch, {}, nn::Adam{.learning_rate = 0.02});
    model.reset_metrics();
    for (auto& batch : Loader<Arch>(patches(301), {.batch_size = 100})) model.evaluate(batch, {});
    CHECK(model.metrics().samples == 301);
    CHECK(model.metrics().accuracy > 0.97);
    CHECK(model.predict(Loader<Arch>(patches(1), {.shard = {1, 2}}).next()).shape() == tl::Shape{0, 4});
}

TEST_CASE_TEMPLATE("a batch that does not fit is refused", Arch, NET_ARCHITECTURES) {
    nn::Model<Arch> model(constant_graph({0, 0}));
    // A device tells at the next wait, and resetting the metrics does not hide it.
    const auto score_and_reset = [&] {
        model.evaluate(zeros_with<Arch>({0, 2}, {1, 1}), weighted);
        model.reset_metrics();
        model.metrics();
    };
    CHECK_ERROR("the label 2, but the graph has 2", score_and_reset());
    CHECK(model.metrics().samples == 0);
    CHECK_ERROR("needs the field \"label\"", model.evaluate(zeros_with<Arch>({0}, {1}), {}));
    CHECK_ERROR("one integer", model.evaluate(zeros_with<Arch>({0}, {1}), {.label = "w"}));
    CHECK_ERROR("gemm3 (Gemm) needs \"x\" f32 [N, 1], but the batch has f32 [N, 2, 3]",
                model.predict(Loader<Arch>(points(1)).next()));
    CHECK_ERROR("it was not given", model.run({}));
    CHECK_ERROR("it was given [2, 1] with 1 values", model.run({{"x", {{2, 1}, {0}}}}));
    CHECK_ERROR("momentum is 1", model.update(nn::Sgd{.momentum = 1}));
    CHECK_ERROR("learning_rate is -1", model.update(nn::Adam{.learning_rate = -1}));
}

TEST_CASE_TEMPLATE("the shards' gradients, weighted by their rows, are those of the whole batch", Arch,
                   NET_ARCHITECTURES) {
    const auto gradients = [](Index batch_size, tl::Shard shard) {
        nn::Model model(small_cnn(), Arch{}); // It has dropout.
        const auto batch = Loader<Arch>(patches(7), {.batch_size = batch_size, .shard = shard}).next();
        model.backward(batch, {});
        Floats all;
        model.edit_gradients([&](std::span<float> own) {
            for (float& value : own) all.push_back(std::exchange(value, 0) * float(batch.valid()));
        });
        model.update(nn::Sgd{});
        CHECK(weights_of(model.graph()) == weights_of(small_cnn()));
        return all;
    };
    Floats joined = gradients(4, {0, 2});
    std::ranges::transform(joined, gradients(4, {1, 2}), joined.begin(), std::plus());
    CHECK(distance(joined, gradients(8, {})) < 1e-5);
}

TEST_CASE_TEMPLATE("accumulate adds to the gradients since the last update, and backward replaces them", Arch,
                   NET_ARCHITECTURES) {
    nn::Graph graph(1);
    const std::string x = nn::conv(graph, graph.input("image", {1, 8, 8}), 2, 3);
    const std::string y = nn::dense(graph, nn::flatten(graph, x), 2);
    graph.output(nn::matmul(graph, nn::mul(graph, y, graph.parameter("scale", {2}, {1, 2})),
                            graph.parameter("last", {2, 4}, spread_values(8, 1))));
    nn::Model<Arch> model(graph);
    const auto gradients = [&] {
        Floats all;
        model.edit_gradients([&](std::span<float> own) { all.assign(own.begin(), own.end()); });
        return all;
    };
    for (auto& batch : Loader<Arch>(patches(7), {.batch_size = 4})) model.backward(batch, {});
    model.backward(Loader<Arch>(patches(7), {.batch_size = 7}).next(), {});
    const Floats whole = gradients();
    model.update(nn::Sgd{.learning_rate = 0});
    for (auto& batch : Loader<Arch>(patches(7), {.batch_size = 3})) model.accumulate(batch, {}, batch.valid() / 7.);
    model.accumulate(Loader<Arch>(patches(1), {.shard = {1, 2}}).next(), {}); // It has no rows.
    CHECK(distance(gradients(), whole) < 1e-5);
}

TEST_CASE_TEMPLATE("the accuracy counts rows by their weights only if asked to", Arch, NET_ARCHITECTURES) {
    for (const bool by_weight : {false, true}) {
        nn::Model<Arch> model(constant_graph({0, 1}), {}, {.weighted_accuracy = by_weight});
        model.evaluate(zeros_with<Arch>({0, 1}, {3, 1}), weighted);
        model.evaluate(zeros_with<Arch>({0, 1}, {3, 1}), weighted);
        CHECK(model.metrics().accuracy == (by_weight ? 0.25 : 0.5));
    }
}

TEST_CASE_TEMPLATE("a net that gives probabilities gets a warning, or with from_logits the loss of its logits", Arch,
                   NET_ARCHITECTURES) {
    const auto ending_in = [](const char* type) {
        nn::Graph graph = constant_graph({0, std::log(3.F)});
        graph.output(nn::identity(graph, nn::apply(graph, type, {graph.output()})));
        return nn::Model<Arch>(graph);
    };
    const auto batch = zeros_with<Arch>({0}, {1});
    const auto twice = [&](nn::Model<Arch> model, std::optional<bool> from_logits) {
        for (int i = 0; i < 2; ++i) model.backward(batch, {.label = "y", .from_logits = from_logits});
        return Floats{float(model.metrics().loss), model.gradient("bias")[0]};
    };
    CHECK_WARNING("ends in Softmax, and the loss applies Softmax", twice(ending_in("Softmax"), {}));
    CHECK_WARNING("ends in Sigmoid, and the loss applies Softmax", twice(ending_in("Sigmoid"), {}));
    CHECK_NO_WARNING(twice(ending_in("LogSoftmax"), {}));
    // The probabilities are 1/4 and 3/4.
    CHECK_NO_WARNING(twice(ending_in("Softmax"), true));
    CHECK(twice(ending_in("Softmax"), true)[0] == doctest::Approx(std::log(1 + std::exp(0.5))));
    CHECK(distance(twice(ending_in("Softmax"), false), {std::log(4.F), -0.75F}) < 1e-5);
    CHECK_ERROR("does not end in a Softmax", twice(ending_in("Relu"), false));

    // The probabilities are 1/2 and 3/4.
    const auto ones =
        Loader<Arch>(tl::zip(tl::array(Floats{0}, {1, 1}, "x"), tl::array(Floats{1, 1}, {1, 2}, "label"))).next();
    nn::Model<Arch> binary = ending_in("Sigmoid");
    CHECK_NO_WARNING(binary.evaluate(ones, nn::BinaryCrossEntropy{.from_logits = false}));
    CHECK(binary.metrics().loss == doctest::Approx(-std::log(0.5 * 0.75) / 2));
    CHECK_NO_WARNING(binary.evaluate(ones, nn::MeanSquaredError{}));
    CHECK_WARNING("the loss applies Sigmoid", binary.evaluate(ones, nn::BinaryCrossEntropy{}));
}

TEST_CASE("the net refuses a variable field, and takes one that is padded to a length") {
    const tl::AnyDataset data = tl::ragged(Floats{1}, List{0, 0, 1}, "x");
    nn::Model<tl::Reference> model(constant_graph({1, 2}));
    CHECK_ERROR("the model: \"x\" f32 [variable] varies in length",
                model.predict(DataLoader(data, {.batch_size = 2}, tl::Reference{}).next()));
    const tl::LoaderOptions padded{.batch_size = 2, .transforms = {tl::on("x", tl::pad({.length = 1}))}};
    CHECK(model.predict(DataLoader(data, padded, tl::Reference{}).next()).shape() == tl::Shape{2, 2});
}
