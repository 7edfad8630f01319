// Each operator's gradients against finite differences, and each architecture against Reference. ONNX's own cases check
// the forward values.
#include "nn/nets.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

namespace {

struct Case {
    std::string type;
    std::vector<tl::Shape> shapes;
    nn::Attributes attributes{};
};

/// One row. The node is there twice, so its backward pass both replaces gradients and adds to them.
nn::Graph graph_for(const Case& c) {
    nn::Graph graph(3);
    std::vector<std::string> inputs;
    for (const tl::Shape& shape : c.shapes) {
        const std::size_t number = inputs.size();
        inputs.push_back(
            graph.parameter("p" + std::to_string(number), shape, spread_values(shape.elements(), number, number == 4)));
        if (number >= 3) graph.freeze(inputs.back()); // BatchNormalization's statistics.
    }
    const std::string first = nn::apply(graph, c.type, inputs, c.attributes);
    const std::string second = nn::apply(graph, c.type, inputs, c.attributes);
    graph.output(nn::reshape(graph, nn::add(graph, first, second), {1, -1}));
    return graph;
}

template <class Arch> tl::Batch<Arch> labels_for(const nn::Graph& graph) {
    const Index width = graph.shape(graph.output())[1].number();
    return Loader<Arch>(tl::array(spread_values(width, 9), {1, width}, "label"), {.workers = 0, .slots = 1}).next();
}

template <class Arch> void compare_with_reference(const Case& c) {
    const nn::Graph graph = graph_for(c);
    INFO(graph.summary());
    nn::Model<Arch> model(graph);
    nn::Model<tl::Reference> oracle(graph);
    CHECK(distance(model.run({}).values, oracle.run({}).values) < 1e-5);
    model.backward(labels_for<Arch>(graph), nn::MeanSquaredError{});
    oracle.backward(labels_for<tl::Reference>(graph), nn::MeanSquaredError{});
    for (const std::string& name : graph.parameters())
        CHECK(distance(model.gradient(name), oracle.gradient(name)) < 1e-4);
}

std::vector<Case> operator_cases() {
    std::vector<Case> cases{
        {"Conv", {{2, 2, 5, 4}, {3, 2, 3, 2}, {3}}},
        {"Conv",
         {{1, 4, 6, 5}, {6, 2, 2, 3}},
         {{"group", 2}, {"strides", {2, 1}}, {"dilations", {2, 1}}, {"pads", {1, 0, 2, 1}}}},
        {"Conv", {{2, 1, 5, 5}, {2, 1, 2, 4}, {2}}, {{"auto_pad", "SAME_LOWER"}, {"strides", {2, 2}}}},
        {"MaxPool", {{2, 2, 4, 11}}, {{"kernel_shape", {2, 2}}, {"strides", {2, 2}}}},
        {"GlobalAveragePool", {{2, 3, 4, 2}}},
        {"Gemm", {{3, 4}, {4, 2}}},
        {"Gemm", {{4, 3}, {4, 2}, {3, 1}}, {{"transA", 1}, {"alpha", 0.5}, {"beta", -2}}},
        {"Gemm", {{3, 4}, {2, 4}, {2}}, {{"transB", 1}}},
        {"Gemm", {{4, 3}, {2, 4}, {}}, {{"transA", 1}, {"transB", 1}}},
        {"MatMul", {{2, 3, 4}, {4, 5}}},
        {"MatMul", {{2, 3, 4}, {2, 4, 2}}},
        {"MatMul", {{2, 1, 3, 2}, {3, 2, 4}}},
        {"MatMul", {{3}, {2, 3, 4}}},
        {"MatMul", {{2, 3}, {3}}},
        {"Reshape", {{2, 3, 4}}, {{"shape", {0, -1, 2}}}},
        {"Flatten", {{2, 3, 4}}, {{"axis", -1}}},
        {"Transpose", {{2, 3, 1, 4}}, {{"perm", {1, 3, 2, 0}}}},
        {"Transpose", {{2, 3, 4}}},
        {"Dropout", {{5, 9}}, {{"ratio", 0.3}}},
        {"BatchNormalization", {{2, 3, 2, 2}, {3}, {3}, {3}, {3}}, {{"epsilon", 0.1}}},
        {"BatchNormalization", {{4, 3}, {3}, {3}, {3}, {3}}}};
    for (const char* type : {"Relu", "Sigmoid", "Tanh", "Identity", "Softmax", "LogSoftmax"})
        cases.push_back({type, {{3, 7}}});
    for (const char* type : {"Softmax", "LogSoftmax"}) cases.push_back({type, {{2, 3, 4}}, {{"axis", 1}}});
    for (const char* type : {"Add", "Sub", "Mul", "Div"})
        for (const tl::Shape& other : {tl::Shape{2, 1, 4}, tl::Shape{3, 1}, tl::Shape{}})
            cases.push_back({type, {{2, 1, 4}, other}});
    const nn::Attributes window{
        {"kernel_shape", {3, 2}}, {"strides", {2, 2}}, {"dilations", {1, 2}}, {"pads", {1, 0, 1, 1}}, {"ceil_mode", 1}};
    for (const char* type : {"MaxPool", "AveragePool", "AveragePool"}) cases.push_back({type, {{1, 2, 6, 7}}, window});
    cases.back().attributes.emplace_back("count_include_pad", 1);
    return cases;
}

} // namespace

TEST_CASE("each operator's gradients match finite differences") {
    for (const Case& c : operator_cases()) {
        nn::Graph graph = graph_for(c);
        INFO(graph.summary());
        const auto batch = labels_for<tl::Reference>(graph);
        const auto after_backward = [&] {
            nn::Model<tl::Reference> model(graph);
            model.backward(batch, nn::MeanSquaredError{});
            return model;
        };
        for (const std::string& name : graph.parameters()) {
            Floats slopes;
            for (float& value : graph.values(name)) {
                const float middle = value;
                const float low = middle - 1e-3F;
                const float high = middle + 1e-3F;
                value = high;
                const double above = after_backward().metrics().loss;
                value = low;
                slopes.push_back(float((above - after_backward().metrics().loss) / (high - low)));
                value = middle;
            }
            CHECK(distance(after_backward().gradient(name), slopes) < 5e-3);
        }
    }
}

TEST_CASE_TEMPLATE("each operator agrees with Reference", Arch, FAST_NET_ARCHITECTURE) {
    for (const Case& c : operator_cases()) compare_with_reference<Arch>(c);
    // Past the sizes of blocks, runs and tasks.
    for (const Case& c : {Case{"Gemm", {{130, 270}, {270, 70}, {70}}},
                          Case{"Gemm", {{270, 130}, {70, 270}}, {{"transA", 1}, {"transB", 1}}},
                          Case{"Mul", {{40, 3, 1100}, {3, 1}}}, Case{"Div", {{300, 1, 40}, {7, 40}}},
                          Case{"Tanh", {{70000}}}, Case{"Conv", {{3, 19, 17, 16}, {35, 19, 2, 2}, {35}}}})
        compare_with_reference<Arch>(c);
}

TEST_CASE_TEMPLATE("random windows agree with Reference", Arch, FAST_NET_ARCHITECTURE) {
    tl::Rng rng(1);
    const auto from = [&](Index low, Index high) { return low + rng.below(high - low + 1); };
    for (int round = 0; round < 90; ++round) {
        const Index height = from(1, 3);
        const Index width = from(1, 4);
        const Index groups = from(1, 3);
        const Index channels = round % 9 == 0 ? 17 : from(1, 3);
        const tl::Shape x{from(1, 3), groups * channels, from(5, 9), from(7, 12)};
        nn::Attributes window{{"kernel_shape", {height, width}},
                              {"strides", {from(1, 3), from(1, 2)}},
                              {"dilations", {from(1, 2), from(1, 2)}},
                              {"pads",
                               {from(0, height - 1), from(0, width - 1) * (round % 2), from(0, height - 1),
                                from(0, width - 1) * (round % 2)}}};
        window.emplace_back(round % 3 == 0 ? "group" : "ceil_mode", round % 3 == 0 ? groups : from(0, 1));
        if (round % 3 == 0)
            compare_with_reference<Arch>({"Conv", {x, {groups * from(1, 20), channels, height, width}}, window});
        else
            compare_with_reference<Arch>({round % 3 == 1 ? "MaxPool" : "AveragePool", {x}, window});
    }
}

TEST_CASE_TEMPLATE("NaN passes through Relu and MaxPool, so a loss that has diverged shows it", Arch,
                   NET_ARCHITECTURES) {
    nn::Graph graph;
    graph.output(nn::relu(graph, nn::max_pool(graph, graph.input("x", {1, 2, 32}), 2)));
    nn::Model<Arch> model(graph);
    for (const int place : {0, 1, 32, 33}) {
        nn::HostTensor x{{1, 1, 2, 32}, Floats(64, 1)};
        x.values[place] = NAN;
        const Floats y = model.run({{"x", x}}).values;
        CHECK((std::isnan(y[0]) && y[1] == 1));
    }
}

TEST_CASE_TEMPLATE("dropout drops its share anew at each step of training, and nothing otherwise", Arch,
                   NET_ARCHITECTURES) {
    nn::Graph graph;
    graph.output(nn::dropout(graph, graph.parameter("p", {1, 4000}, Floats(4000, 3)), 0.25));
    nn::Model<Arch> model(graph);
    const auto zeros = Loader<Arch>(tl::array(Floats(4000), {1, 4000}, "label")).next();
    model.backward(zeros, nn::MeanSquaredError{});
    const Floats first = model.gradient("p");
    const auto dropped = std::count(first.begin(), first.end(), 0.F);
    CHECK(std::abs(dropped - 1000) < 100);
    CHECK(model.metrics().loss == doctest::Approx(16. * double(4000 - dropped) / 4000));
    model.backward(zeros, nn::MeanSquaredError{});
    CHECK(model.gradient("p") != first);
    CHECK(model.run({}).values == Floats(4000, 3));
}
