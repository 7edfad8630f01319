#include "onnx/files.hpp"

#include <cmath>
#include <filesystem>
#include <string>

namespace proto {
namespace {

nn::Graph every_operator() {
    nn::Graph g(1);
    const auto fixed = [&](const char* name) { return g.constant(name, {2}, {1, 2}); };
    std::string x = nn::conv(g, g.input("image", {1, 8, 8}), 2, 3, {{"pads", {1, 1, 1, 1}}});
    x = nn::batch_normalization(g, x, g.parameter("scale", {2}, {2, 3}), fixed("bias"), fixed("mean"),
                                fixed("variance"), 0.01);
    x = nn::average_pool(g, nn::max_pool(g, nn::relu(g, x), 2), 2, {{"dilations", {1, 2}}, {"auto_pad", "VALID"}});
    x = nn::sub(g, nn::sigmoid(g, x), nn::tanh(g, nn::global_average_pool(g, x)));
    x = nn::reshape(g, nn::transpose(g, nn::mul(g, x, g.parameter("one", {}, {1.5})), {0, 2, 1, 3}), {0, -1, 2});
    x = nn::div(g, nn::add(g, x, nn::softmax(g, x, 1)), fixed("divisor"));
    x = nn::flatten(g, nn::identity(g, nn::matmul(g, x, g.parameter("w", {2, 2}, {1, 2, 3, 4}))));
    g.output(nn::log_softmax(g, nn::dense(g, nn::dropout(g, x, 0.25), 4)));
    return g;
}

TEST_CASE("a saved graph loads as it was, and trains on as it would have") {
    const ScratchFolder folder;
    const nn::Graph graph = every_operator();
    tl::onnx::save(graph, folder.path / "m.onnx");
    const nn::Graph loaded = tl::onnx::load(folder.path / "m.onnx", {.seed = 1});
    CHECK(loaded.summary() == graph.summary());
    CHECK(loaded.parameters() == graph.parameters());
    nn::Model<tl::Reference> a(graph);
    nn::Model<tl::Reference> b(loaded);
    for (auto& batch : Loader<tl::Reference>(patches(20), {.batch_size = 7})) {
        a.train(batch, {}, nn::Adam{});
        b.train(batch, {}, nn::Adam{});
    }
    CHECK(weights_of(b.graph()) == weights_of(a.graph()));
    CHECK(weights_of(b.graph()) != weights_of(loaded));
}

TEST_CASE("a user's operator is saved with its attributes, and loads where it is registered") {
    const nn::Operator op{
        "Mine",
        [](const nn::ShapeInferContext& c) {
            c.set_output_shape(0, {c.attr_strings("a")[0], int(c.attr_floats("b")[1]), c.attr_ints("c").size()});
        },
        [](const nn::OperatorContext& /*pass*/) {}};
    nn::Graph graph;
    graph.register_operator(op);
    graph.output(nn::apply(graph, "Mine", {}, {{"a", {"A"}}, {"b", {1., 2.}}, {"c", List{}}}));
    const ScratchFolder folder;
    tl::onnx::save(graph, folder.path / "m.onnx");
    CHECK(output_shape(tl::onnx::load(folder.path / "m.onnx", {.operators = {op}})) == "[A, 2, 0]");
    CHECK_ERROR("(custom.Mine): the operator is not supported", tl::onnx::load(folder.path / "m.onnx"));
}

TEST_CASE("a registered operator that stands in for one of ONNX's is saved with its opset") {
    const nn::Operator op{.type = "Gelu",
                          .infer = nn::detail::same_shape,
                          .forward = [](const nn::OperatorContext& /*pass*/) {},
                          .domain = ""};
    const Bytes gelu = input("x", {2}) + node("Gelu", {"x"}, "y");
    const ScratchFolder folder;
    tl::onnx::save(load(model(gelu, 20), {.operators = {op}}), folder.path / "m.onnx");
    CHECK(folder.read("m.onnx").ends_with(number(2, 20)));
    CHECK_ERROR("the meaning of opset 9",
                tl::onnx::save(load(model(gelu, 9), {.operators = {op}}), folder.path / "m.onnx"));
}

TEST_CASE("a mean over an image's sides is a GlobalAveragePool") {
    const auto mean = [](const List& axes, int keep) {
        return load(model(input("x", {-1, 2, 1, 2}) + integers("axes", {2}, axes) +
                              node("ReduceMean", {"x", "axes"}, "y", attribute("keepdims", keep)),
                          18));
    };
    CHECK(output_shape(mean({-1, -2}, 1)) == "[batch, 2, 1, 1]");
    CHECK(output_shape(mean({2, 3}, 0)) == "[batch, 2]");
    CHECK(run(mean({2, 3}, 0), {1, 2, 1, 2}, {1, 3, 5, 9}) == Floats{2, 7});
    CHECK_ERROR("(ReduceMean): the operator is not supported", mean({1, 2}, 1));
}

TEST_CASE("tensor data is read raw, typed, or from a file beside the model, also when listed as an input") {
    const ScratchFolder folder;
    folder.write("w.data", "1234" + raw({1, 2}));
    const auto outside = [](const std::string& name, const std::string& offset) {
        return part(13, part(1, "location") + part(2, name)) + part(13, part(1, "offset") + part(2, offset)) +
               number(14, 1);
    };
    const auto sum = [&](const Bytes& data) {
        const Bytes graph =
            input("x", {2}) + input("w", {2}) + initializer("w", {2}, 1, data) + node("Add", {"x", "w"}, "y");
        return run(tl::onnx::load(folder.write("m.onnx", model(graph))), {2}, {10, 20});
    };
    for (const Bytes& data :
         {part(9, raw({1, 2})), part(4, raw({1, 2})), "\x25" + raw({1}) + "\x25" + raw({2}), outside("w.data", "4")})
        CHECK(sum(data) == Floats{11, 22});
    CHECK_ERROR("has 4 bytes, not 8", sum(part(9, raw({1}))));
    CHECK_ERROR("has 3 values", sum(part(4, raw({1, 2, 3}))));
    CHECK_ERROR("w.data: it has 12 bytes, and a tensor needs 8 from 5 on", sum(outside("w.data", "5")));
    CHECK_ERROR("gone: it cannot be opened", sum(outside("gone", "0")));
    const ScratchFolder elsewhere;
    std::filesystem::create_symlink(elsewhere.write("w", raw({1, 2})), folder.path / "link");
    CHECK_ERROR("outside the model's folder", sum(outside("link", "0")));
    CHECK_ERROR("outside the model's folder", sum(outside("a/../../w.data", "0")));
}

TEST_CASE("the chain that PyTorch writes for view is folded, and the nodes may be in any order") {
    const auto view = [](const Names& parts) {
        return load(model(node("Reshape", {"x", "target"}, "y") +
                          node("Concat", parts, "target", attribute("axis", 0)) +
                          node("Unsqueeze", {"rows", "axes"}, "n") + node("Gather", {"shape", "zero"}, "rows") +
                          node("Shape", {"x"}, "shape") + input("x", {-1, 2, 3}) + integers("zero", {}, {0}) +
                          integers("axes", {1}, {0}) + integers("rest", {1}, {-1})));
    };
    CHECK(output_shape(view({"n", "rest"})) == "[batch, 6]");
    CHECK(output_shape(view({"rest", "n"})) == "[6, batch]");
    CHECK(run(view({"n", "rest"}), {5, 2, 3}, Floats(30, 1)).size() == 30);
}

TEST_CASE("a batch of one becomes N only where rows stay rows") {
    const auto reshaped = [](const List& target) {
        return model(input("x", {1, 2, 2}) + integers("t", {2}, target) + node("Reshape", {"x", "t"}, "y"));
    };
    CHECK(output_shape(load(reshaped({1, 4}))) == "[N, 4]");
    CHECK(output_shape(load(reshaped({1, 4}), {.free_batch = false})) == "[1, 4]");
    CHECK_ERROR("needs \"x\" f32 [1, 2, 2]", run(load(reshaped({2, -1})), {2, 2, 2}, Floats(8)));
    const Bytes x = input("x", {1, 2});
    CHECK(output_shape(load(model(x + node("Softmax", {"x"}, "y", attribute("axis", 0))))) == "[1, 2]");
    CHECK(output_shape(load(model(x + node("Gemm", {"x", "x"}, "g", attribute("transB", 1)) +
                                  node("Div", {"x", "g"}, "y")))) == "[1, 2]");
}

TEST_CASE("older opsets keep their meaning") {
    const Bytes softmax = input("x", {-1, 2, 2}) + node("Softmax", {"x"}, "y");
    CHECK(distance(run(load(model(softmax, 12)), {1, 2, 2}, Floats(4)), Floats(4, 0.25)) < 1e-6);
    CHECK(distance(run(load(model(softmax, 13)), {1, 2, 2}, Floats(4)), Floats(4, 0.5)) < 1e-6);
    const Bytes add = input("x", {2, 2}) + initializer("w", {2}, 1, part(9, raw({1, 2}))) +
                      node("Add", {"x", "w"}, "y", attribute("broadcast", 1) + attribute("axis", 0));
    CHECK(run(load(model(add, 6)), {2, 2}, Floats(4)) == Floats{1, 1, 2, 2});
}

TEST_CASE("vectors that an exporter stored once are trained apart, and statistics are not trained") {
    const nn::Graph graph =
        load(model(input("x", {-1, 2}) + initializer("a", {2}, 1, part(9, raw({1, 1}))) + node("Identity", {"a"}, "b") +
                   node("BatchNormalization", {"x", "a", "b", "a", "b"}, "y")));
    CHECK(graph.parameters() == Names{"a", "b"});
    nn::Model<tl::Reference> trained(graph);
    trained.backward(Loader<tl::Reference>(tl::array(Floats{3, 3}, {1, 2}, "x")).next(),
                     nn::MeanSquaredError{.label = "x"});
    CHECK(std::fabs(trained.gradient("a")[0]) < 1e-3);

    const auto copies = [](int count) {
        Bytes nodes = initializer("0", {50000}, 1, part(9, raw(Floats(50000))));
        for (int i = 1; i <= count; ++i)
            nodes +=
                node("Identity", {"0"}, "copy" + std::to_string(i)) +
                node("Add", {std::to_string(i - 1), "copy" + std::to_string(i)}, i < count ? std::to_string(i) : "y");
        return load(model(nodes)).parameters().size();
    };
    CHECK(copies(3) == 4);
    CHECK_ERROR("limit of 64 times", copies(1000));
}

TEST_CASE("what is not supported is named") {
    const auto refusal = [](const Bytes& bytes) -> std::string {
        try {
            load(bytes);
        } catch (const tl::onnx::Unsupported& error) {
            return error.what();
        }
        return "it loaded";
    };
    const Bytes x = input("x", {2});
    check_mentions(refusal(model(x + node("Erf", {"x"}, "y"))), "m.onnx: y (Erf): the operator is not supported",
                   __LINE__);
    check_mentions(refusal(model(x + node("Relu", {"x"}, "y", attribute("slope", 1)))), "the attribute \"slope\"",
                   __LINE__);
    check_mentions(refusal(model(input("x", {2}, 11) + node("Relu", {"x"}, "y"))), "the type double", __LINE__);
    check_mentions(refusal(model(initializer("w", {1}, 10, "") + node("Relu", {"w"}, "y"))), "\"w\": the type float16",
                   __LINE__);
    check_mentions(refusal(model(x + node("Relu", {"x"}, "y"), 99)), "opset 99", __LINE__);
}

TEST_CASE("a cyclic, oversized or inconsistent file gets a clear error") {
    CHECK_ERROR("a cycle through \"y\"", load(model(node("Relu", {"z"}, "y") + node("Relu", {"y"}, "z"))));
    CHECK_ERROR("nothing makes the value \"x\"", load(model(node("Relu", {"x"}, "y"))));
    CHECK_ERROR("two values are named \"y\"", load(model(input("y", {1}) + node("Relu", {"y"}, "y"))));
    CHECK_ERROR("limit of 2^31 - 1", load(model(initializer("y", {1 << 20, 1 << 20}, 1, ""))));
    CHECK_ERROR("[2000000000] has 0 values", load(model(initializer("y", {2000000000}, 1, ""))));
    CHECK_ERROR("Git LFS pointer", load("version https://git-lfs.github.com/spec/v1\n"));
    const ScratchFolder folder;
    std::filesystem::resize_file(folder.write("large", ""), Index{1} << 31);
    CHECK_ERROR("limit of 2 GiB", tl::onnx::load(folder.path / "large"));

    Bytes chain = input("0", {1});
    for (int i = 0; i < 20000; ++i) chain += node("Relu", {std::to_string(i)}, i < 19999 ? std::to_string(i + 1) : "y");
    CHECK(run(load(model(chain)), {1}, {2}) == Floats{2});
}

TEST_CASE("every cut of a file is an error, and no changed byte is worse than one") {
    const ScratchFolder folder;
    tl::onnx::save(every_operator(), folder.path / "good");
    const Bytes good = folder.read("good");
    for (std::size_t length = 1; length < good.size(); length += length < 30 || length + 30 > good.size() ? 1 : 13)
        CHECK_ERROR("cut short", tl::onnx::load(folder.write("bad", good.substr(0, length))));
    tl::Rng rng(1);
    int ran = 0;
    for (int round = 0; round < 1500; ++round) {
        Bytes bad = good;
        bad[rng.below(std::ssize(bad))] = char(round % 2 == 0 ? rng.below(10) : rng.below(256));
        error_of([&] {
            const nn::Graph graph = tl::onnx::load(folder.write("bad", bad));
            nn::Model<tl::Cpu>(graph, {}, {.threads = 1}).run({{"image", {{2, 1, 8, 8}, Floats(128)}}});
            ++ran;
        });
    }
    CHECK((ran > 100 && ran < 1400));
}

// The expected values are the model zoo's.
TEST_CASE("the zoo's MNIST model gives its three reference outputs, alone and as one batch" *
          doctest::test_suite("public files")) {
    const nn::Graph graph = tl::onnx::load(DATA_DIR "/onnx/mnist-8.onnx");
    Floats inputs;
    Floats outputs;
    for (const char* set : {"0", "1", "2"}) {
        const std::string folder = DATA_DIR "/onnx/mnist-8_test_data_set_" + std::string(set);
        const Floats x = tl::onnx::load_tensor(folder + "/input_0.pb").floats;
        const Floats y = tl::onnx::load_tensor(folder + "/output_0.pb").floats;
        CHECK(distance(run(graph, {1, 1, 28, 28}, x), y) < 1e-5);
        inputs.insert(inputs.end(), x.begin(), x.end());
        outputs.insert(outputs.end(), y.begin(), y.end());
    }
    CHECK(distance(nn::Model(graph).run({{"Input3", {{3, 1, 28, 28}, inputs}}}).values, outputs) < 1e-5);
    CHECK(graph.parameters().size() == 6);
}

} // namespace
} // namespace proto
