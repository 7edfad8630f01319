// Shape inference, users' operators, the summary and the threads.
#include "nn/nets.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace {

std::string shape_after(const std::string& type, const std::vector<nn::SymbolicShape>& shapes,
                        const nn::Attributes& attributes = {}) {
    nn::Graph graph;
    for (const nn::SymbolicShape& shape : shapes)
        graph.input_tensor("x" + std::to_string(graph.inputs().size()), shape);
    return to_string(graph.shape(nn::apply(graph, type, graph.inputs(), attributes)));
}

/// Gives x * factor, and the number of elements as i64.
nn::Operator scale_and_count() {
    return {.type = "Scale",
            .infer =
                [](const nn::ShapeInferContext& context) {
                    if (context.input_count() != 1 || context.input_type(0) != DType::f32)
                        throw std::runtime_error("one f32, please");
                    context.set_output_shape(0, context.input_shape(0));
                    context.set_output_shape(1, {}, DType::i64);
                },
            .forward =
                [](const nn::OperatorContext& pass) {
                    std::transform(pass.input(0).begin(), pass.input(0).end(), pass.output().begin(),
                                   [&](float x) { return x * pass.attr_float("factor"); });
                    pass.output<Index>(1)() = pass.input(0).size();
                },
            .backward =
                [](const nn::OperatorContext& pass) {
                    for (Index i = 0; i < pass.input(0).size(); ++i)
                        pass.input_gradient(0).data()[i] +=
                            pass.attr_float("factor") * pass.output_gradient().data()[i];
                },
            .outputs = 2};
}

} // namespace

TEST_CASE("symbols pass through the shape rules") {
    CHECK(shape_after("Flatten", {{"N", 3, 4}}, {{"axis", 2}}) == "[3*N, 4]");
    CHECK(shape_after("Reshape", {{"N", 16, 4, 4}}, {{"shape", {-1, 256}}}) == "[N, 256]");
    CHECK(shape_after("Reshape", {{"N", "T", 6}}, {{"shape", {-1, 2}}}) == "[3*N*T, 2]");
    CHECK(shape_after("Add", {{"N", 1, "T"}, {5, 7}}) == "[N, 5, 7]");
    CHECK(shape_after("MatMul", {{"N", 1, 2, 3}, {5, 3, "M"}}) == "[N, 5, 2, M]");
    CHECK(shape_after("Transpose", {{"N", 2, 3}}) == "[3, 2, N]");
    CHECK(shape_after("Conv", {{"N", 3, "H", 9}, {8, 3, 3, 3}}, {{"strides", {2, 2}}}) == "[N, 8, ?2.2, 4]");
}

TEST_CASE("a node that does not fit is refused with its name and shapes, and leaves the graph as it was") {
    CHECK_ERROR("add2 (Add) on \"x0\" [N, 3] and \"x1\" [4]: the extents 3 and 4", shape_after("Add", {{"N", 3}, {4}}));
    CHECK_ERROR("must be [N, K] and [K, M]", shape_after("Gemm", {{"N", 3}, {4, 5}}));
    CHECK_ERROR("broadcast to [N, 5]", shape_after("Gemm", {{"N", 3}, {3, 5}, {4}}));
    CHECK_ERROR("6 elements cannot be divided by 4", shape_after("Reshape", {{"N", 6}}, {{"shape", {0, 4, -1}}}));
    CHECK_ERROR("each of the 2 axes once", shape_after("Transpose", {{2, 3}}, {{"perm", {0, 0}}}));
    CHECK_ERROR("no axis 2 among 2", shape_after("Softmax", {{2, 3}}, {{"axis", 2}}));
    CHECK_ERROR("\"axis\" must be an int, but it is a float", shape_after("Softmax", {{2}}, {{"axis", 0.}}));
    CHECK_ERROR("the attribute \"stride\" is not supported", shape_after("MaxPool", {{1, 1, 4, 4}}, {{"stride", 2}}));
    CHECK_ERROR("\"strides\" has 0", shape_after("Conv", {{1, 1, 4, 4}, {1, 1, 1, 1}}, {{"strides", {0, 1}}}));
    CHECK_ERROR("from 1 to 1 inputs, not 0", shape_after("Relu", {}));
    CHECK_ERROR("the operator \"Erf\" is not supported", shape_after("Erf", {{1}}));
    CHECK_ERROR("limit of 2^31 - 1", shape_after("Add", {{65536, 1}, {65536}}));

    nn::Graph graph;
    const std::string x = graph.input("x", {2, 3, 3});
    const std::string before = graph.summary();
    CHECK_ERROR("Flatten it first", nn::dense(graph, x, 4));
    CHECK_ERROR("spans 5 does not fit an extent of 3", nn::conv(graph, x, 4, 5));
    CHECK_ERROR("no value \"z\"", nn::relu(graph, "z"));
    CHECK_ERROR("already has", graph.input("x", {1}));
    CHECK_ERROR("3 values", graph.parameter("p", {2}, {1, 2, 3}));
    CHECK_ERROR("no output", nn::Model<>(graph));
    CHECK(graph.summary() == before);
}

TEST_CASE("a graph is checked against a schema") {
    nn::Graph graph;
    const std::string pixels = nn::flatten(graph, graph.input_tensor("image", {"N", "H", "W"}));
    graph.output(nn::matmul(graph, pixels, graph.parameter("w", {6, 1}, Floats(6))));
    CHECK_NOTHROW(graph.check({{"image", DType::f32, {2, 3}}}));
    CHECK_ERROR("matmul3 (MatMul) on \"flatten1\" [N, 8] and \"w\" [6, 1]",
                graph.check({{"image", DType::f32, {2, 4}}}));
    CHECK_ERROR("flatten1 (Flatten) needs \"image\" f32 [N, H, W], but the batch has u8 [N, 2, 3]",
                graph.check({{"image", DType::u8, {2, 3}}}));
    graph.rename("image", "picture");
    CHECK_ERROR("needs the field \"picture\"", graph.check({{"image", DType::f32, {2, 3}}}));
}

TEST_CASE("a symbol stands for one number") {
    nn::Graph graph;
    graph.input("a", {});
    graph.input("b", {});
    graph.output(nn::add(graph, "a", "b"));
    CHECK_ERROR("\"b\" [N] was given [1], but N is 2 elsewhere",
                nn::Model<>(graph).run({{"a", {{2}, {1, 2}}}, {"b", {{1}, {1}}}}));
}

TEST_CASE("the summary lists layers, shapes and parameter counts") {
    nn::Graph graph;
    nn::relu(graph, nn::dense(graph, graph.input("x", {3}), 20));
    CHECK(graph.summary() == "value  operator  shape    parameters\n"
                             "x      input     [N, 3]            0\n"
                             "gemm3  Gemm      [N, 20]          80\n"
                             "relu4  Relu      [N, 20]           0\n"
                             "total                             80\n");
}

TEST_CASE("a rule reads attributes of each kind") {
    nn::Graph graph;
    graph.register_operator({"Rule",
                             [](const nn::ShapeInferContext& context) {
                                 context.set_output_shape(
                                     0, {context.attr_int("a"), context.attr_ints("b")[1], int(context.attr_float("c")),
                                         int(context.attr_floats("d")[0]), std::string(context.attr_string("e")),
                                         context.attr_strings("f")[1], context.attr_int("g", 7)});
                             },
                             [](const nn::OperatorContext& /*pass*/) {}});
    const std::string y = nn::apply(graph, "Rule", {},
                                    {{"a", 1}, {"b", {0, 2}}, {"c", 3.5}, {"d", {4.5F}}, {"e", "E"}, {"f", {"", "F"}}});
    CHECK(to_string(graph.shape(y)) == "[1, 2, 3, 4, E, F, 7]");
    graph.output(y);
    CHECK_ERROR("It must give numbers", nn::Model<>(graph).run({}));
}

TEST_CASE("a user's operator is inferred, run and trained through") {
    const auto make = [](const nn::Operator& op) {
        nn::Graph graph;
        graph.register_operator(op);
        const std::vector<std::string> results =
            nn::apply_all(graph, "Scale", {graph.parameter("p", {1, 2}, {1, 2})}, {{"factor", 3.}});
        CHECK_ERROR("the type i64 is not supported", nn::relu(graph, results[1]));
        CHECK_ERROR("(Scale) on \"scale2\" []: one f32, please", nn::apply(graph, "Scale", {results[1]}));
        graph.output(results[0]);
        return nn::Model(graph);
    };
    const auto zeros = DataLoader(tl::array(Floats(2), {1, 2}, "label")).next();
    nn::Operator op = scale_and_count();
    nn::Model model = make(op);
    CHECK(model.run({}).values == Floats{3, 6});
    model.backward(zeros, nn::MeanSquaredError{});
    model.backward(zeros, nn::MeanSquaredError{});
    CHECK(model.gradient("p") == Floats{9, 18});
    op.backward = nullptr;
    CHECK_ERROR("scale1 (Scale): the operator has no backward pass", make(op).backward(zeros, nn::MeanSquaredError{}));
}

TEST_CASE("training gives the same bits on any number of threads, and goes on in a forked child") {
    const auto batch = DataLoader(patches(300), {.batch_size = 300, .workers = 0}).next();
    const auto train = [&](nn::Model<>& model) {
        model.train(batch, {}, nn::Adam{});
        model.train(batch, {}, nn::Adam{});
        return weights_of(model.graph());
    };
    nn::Model alone(small_cnn(20), tl::Cpu{}, {.threads = 1});
    nn::Model shared(small_cnn(20), tl::Cpu{}, {.threads = 5});
    CHECK(train(alone) == train(shared));
    const pid_t child = fork();
    if (child == 0) {
        const bool same = train(alone) == train(shared);
        shared = std::move(alone);
        _exit(same ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
}

// The values are those of the first release of `dense`.
TEST_CASE("a seed keeps giving the same first weights") {
    nn::Graph graph(7);
    nn::dense(graph, nn::flatten(graph, graph.input("x", {1, 2})), 1);
    CHECK(graph.values("dense2.weight")[1] == -0.604112864F);
}
