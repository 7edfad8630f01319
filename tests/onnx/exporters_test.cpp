// What PyTorch, Keras and scikit-learn write, in small. The expected values of Slice are ONNX Runtime's, and those of
// Gemm are from ONNX's reference evaluator. The others follow from the numbers beside them.
#include "onnx/files.hpp"

#include <cmath>
#include <cstdint>
#include <string>

namespace proto {
namespace {

Bytes floats(const std::string& name, const List& shape, const Floats& values) {
    return initializer(name, shape, 1, part(9, raw(values)));
}

Bytes real_attribute(const std::string& name, float value) {
    return part(5, part(1, name) + "\x15" + raw({value}) + number(20, 1));
}

TEST_CASE("a free batch gives each row the result that it has alone, or is not freed") {
    // "g" has one number for each row, and no other axis.
    const Bytes gate = input("x", {1, 2}) + floats("w", {2}, {1, 10}) + node("MatMul", {"x", "w"}, "g");
    const Bytes cube = integers("t", {3}, {1, 2, 1}) + node("Reshape", {"x", "t"}, "cube");
    const Floats x{1, 2, 3, 4};
    CHECK(run(load(model(gate + node("Mul", {"x", "g"}, "y"))), {2, 2}, x) == Floats{21, 42, 129, 172});
    CHECK(run(load(model(gate + node("Sub", {"g", "x"}, "y"))), {2, 2}, x) == Floats{20, 19, 40, 39});
    CHECK(run(load(model(gate + cube + node("Mul", {"cube", "x"}, "y"))), {2, 2}, x) ==
          Floats{1, 2, 2, 4, 9, 12, 12, 16});

    for (const Bytes& mixing :
         {node("MatMul", {"g", "x"}, "y"), cube + node("MatMul", {"x", "cube"}, "y"),
          cube + node("MatMul", {"cube", "g"}, "y"), floats("column", {1, 1}, {2}) + node("Add", {"g", "column"}, "y"),
          node("Gemm", {"x", "x"}, "y", attribute("transA", 1))})
        CHECK_ERROR("needs \"x\" f32 [1, 2]", run(load(model(gate + mixing)), {2, 2}, x));
}

TEST_CASE("a weight that is used twice through an Identity is one parameter, with both gradients") {
    const auto twice = [](const std::string& copy, const Floats& values) {
        return part(2, "pytorch") +
               model(input("x", {-1, 2}) + floats("w", {2, 2}, values) + node("Identity", {"w"}, copy) +
                     node("MatMul", {"x", "w"}, "h") + node("MatMul", {"h", copy}, "y"));
    };
    const Bytes shared = twice("onnx::MatMul_12", {1, 2, 3, 4});
    nn::Model<tl::Reference> trained(load(shared));
    REQUIRE(trained.graph().parameters() == Names{"w"});
    trained.backward(Loader<tl::Reference>(tl::array(Floats{1, 0}, {1, 2}, "x")).next(),
                     nn::MeanSquaredError{.label = "x"});
    // h is [1, 2] and the output's gradient is [6, 10]. The uses give [26, 58, 0, 0] and [6, 10, 12, 20].
    CHECK(trained.gradient("w") == Floats{32, 68, 12, 20});

    const Bytes cloned = twice("second.weight", {1, 2, 3, 4});
    CHECK(load(cloned).parameters().size() == 2);
    CHECK(load(twice("onnx::MatMul_12", {1, 1, 1, 1})).parameters().size() == 2);
    CHECK(load(cloned, {.tie_copies = true}).parameters().size() == 1);
    CHECK(load(shared, {.tie_copies = false}).parameters().size() == 2);
}

TEST_CASE("a pool that leaves out its last window is saved with opset 22, and no other is") {
    const auto saved_opset = [](const char* type, const nn::Extent& side, Index pad, Index ceil_mode) {
        nn::Graph graph;
        graph.output(nn::apply(
            graph, type, {graph.input_tensor("x", {"N", 1, 4, side})},
            {{"kernel_shape", {2, 2}}, {"strides", {2, 2}}, {"pads", List{0, pad, 0, pad}}, {"ceil_mode", ceil_mode}}));
        const ScratchFolder folder;
        tl::onnx::save(graph, folder.path / "m.onnx");
        return Index{folder.read("m.onnx").back()};
    };
    for (const char* type : {"MaxPool", "AveragePool"}) {
        CHECK(List{saved_opset(type, 5, 1, 1), saved_opset(type, "W", 1, 1)} == List{22, 22});
        CHECK(List{saved_opset(type, 5, 1, 0), saved_opset(type, 4, 1, 1), saved_opset(type, 5, 0, 1),
                   saved_opset(type, "W", 0, 1)} == List{15, 15, 15, 15});
    }
}

TEST_CASE("the chain that Keras writes for Flatten is folded, with any slice of the shape") {
    const auto reshaped = [](const List& shape, Index start, Index end, Index step) {
        return output_shape(load(model(
            input("x", shape) + node("Shape", {"x"}, "shape") + node("Cast", {"shape"}, "narrow", attribute("to", 6)) +
            integers("start", {1}, {start}) + integers("end", {1}, {end}) + integers("step", {1}, {step}) +
            node("Slice", {"narrow", "start", "end", "", "step"}, "kept") +
            initializer("rest", {1}, 6, numbers(5, {-1})) +
            node("Concat", {"kept", "rest"}, "joined", attribute("axis", 0)) +
            node("Cast", {"joined"}, "target", attribute("to", 7)) + node("Reshape", {"x", "target"}, "y"))));
    };
    CHECK(reshaped({-1, 3, 4, 5}, 0, 1, 1) == "[batch, 60]");
    CHECK(reshaped({2, 3, 4, 5}, -3, -1, 1) == "[3, 4, 10]");
    CHECK(reshaped({2, 3, 4, 5}, 1, INT64_MAX, 2) == "[3, 5, 8]");
    CHECK(reshaped({2, 3, 4, 5}, 9, INT64_MIN, -3) == "[5, 2, 12]");
    CHECK(reshaped({2, 3, 4, 5}, 3, 1, 1) == "[120]");
    CHECK_ERROR("a step that is not 0", reshaped({2, 3, 4, 5}, 0, 1, 0));
}

TEST_CASE("a Cast to float32, as scikit-learn starts with, changes nothing") {
    const auto cast = [](Index type) {
        return load(model(input("x", {-1, 2}) + floats("w", {2}, {1, 10}) +
                          node("Cast", {"x"}, "a", attribute("to", type)) +
                          node("Cast", {"w"}, "b", attribute("to", 1)) + node("MatMul", {"a", "b"}, "y")));
    };
    CHECK(run(cast(1), {2, 2}, {1, 2, 3, 4}) == Floats{21, 43});
    CHECK(cast(1).parameters() == Names{"w"});
    CHECK_ERROR("(Cast): the operator is not supported", cast(7));
}

TEST_CASE("from opset 29 a Gemm's first input has any rank, and a beta of 0 hides a NaN") {
    const auto gemm = [](const List& shape, const Floats& c, const Bytes& attributes, int opset = 29) {
        return load(model(input("x", shape) + floats("b", {2, 2}, {1, 2, 3, 4}) + floats("c", {2}, c) +
                              node("Gemm", {"x", "b", "c"}, "y", attributes),
                          opset));
    };
    const Bytes scaled = real_attribute("alpha", 2) + real_attribute("beta", 10);
    const Bytes flipped = attribute("transA", 1) + attribute("transB", 1);
    CHECK(run(gemm({2}, {1, 2}, scaled + flipped), {2}, {1, 2}) == Floats{20, 42});
    CHECK(run(gemm({-1, 2, 2}, {1, 2}, scaled), {1, 2, 2}, {1, 2, 3, 4}) == Floats{24, 40, 40, 64});
    CHECK(run(gemm({-1, 2, 2}, {1, 2}, flipped), {1, 2, 2}, {1, 2, 3, 4}) == Floats{8, 17, 11, 24});
    CHECK(run(gemm({-1, 2}, {NAN, INFINITY}, real_attribute("beta", 0)), {1, 2}, {1, 2}) == Floats{7, 10});
    CHECK(run(gemm({2}, {NAN, INFINITY}, real_attribute("beta", 0)), {2}, {1, 2}) == Floats{7, 10});
    CHECK_ERROR("must be [N, K]", gemm({-1, 2, 2}, {1, 2}, "", 13));
}

} // namespace
} // namespace proto
