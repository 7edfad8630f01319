// The net on Cuda.
#include "cuda/architectures.cuh"

#include <tensorloader/nn.cuh>

// NOLINTBEGIN(bugprone-suspicious-include)
#include "nn/checkpoint_test.cpp"
#include "nn/model_test.cpp"
#include "nn/operators_test.cpp"
// NOLINTEND(bugprone-suspicious-include)

/// The weights after an epoch in which the caller never waits.
template <class Arch> Floats after_an_epoch(const Arch& arch) {
    nn::Model<Arch> model(small_cnn(), arch);
    for (auto& batch : Loader<Arch>(patches(100), {.batch_size = 8, .workers = 0, .slots = 2}, arch))
        model.train(batch, {}, nn::Sgd{.momentum = 0.5});
    return weights_of(model.graph());
}

TEST_CASE("the net trains on the loader's stream, and refuses another stream's batch or a host's operator") {
    const gpu::Stream stream = gpu::make_stream();
    const Cuda arch{.stream = stream.get()};
    CHECK(distance(after_an_epoch(arch), after_an_epoch(Reference{})) < 1e-4);
    CHECK_ERROR("another stream", nn::Model<Cuda>(small_cnn(), arch).predict(Loader<Cuda>(patches(1)).next()));

    nn::Graph graph;
    graph.register_operator({"Mine", nn::detail::same_shape, [](const nn::OperatorContext& /*pass*/) {}});
    graph.output(nn::apply(graph, "Mine", {graph.input("x", {})}));
    CHECK_ERROR("runs only on Reference and Cpu", nn::Model<Cuda>(graph));
}

#ifdef STAND_IN
TEST_CASE("a product that cuBLAS runs on the wrong stream is caught") {
    stand_in::reset({.fault = stand_in::Fault::blas_stream_not_set});
    const gpu::Stream stream = gpu::make_stream();
    nn::Model<Cuda> model(constant_graph({1, 2}), {.stream = stream.get()});
    const nn::HostTensor nan{{1, 1}, {NAN}};
    CHECK_FALSE(std::isnan(model.run({{"x", nan}}).values[0]));
    cudaStreamSynchronize(nullptr);
    stand_in::reset({});
    CHECK(std::isnan(nn::Model<Cuda>(constant_graph({1, 2}), {.stream = stream.get()}).run({{"x", nan}}).values[0]));
}

TEST_CASE("a training step neither allocates, copies nor waits") {
    nn::Model<Cuda> model(small_cnn());
    const auto batch = Loader<Cuda>(patches(8), {.batch_size = 8, .workers = 0}).next();
    model.train(batch, {}, nn::Adam{});
    stand_in::reset({});
    model.train(batch, {}, nn::Adam{});
    model.reset_metrics();
    const stand_in::Counts counts = stand_in::counts();
    CHECK(counts.launches > 20);
    CHECK(List{counts.allocations, counts.uploads, counts.stream_waits} == List{0, 0, 0});
}

TEST_CASE("a failure of any call of the net is an error that leaks nothing") {
    int errors = 0;
    for (long failing = 0; failing == 0 || stand_in::counts().calls >= failing; ++failing) {
        stand_in::reset({.failing_call = failing});
        const long resources = stand_in::counts().resources;
        errors += error_of([] {
                      nn::Model<Cuda>(constant_graph({1, 2})).run({{"x", {{1, 1}, {0}}}});
                  }).find("failed while") != std::string::npos;
        REQUIRE(stand_in::counts().resources == resources);
    }
    stand_in::reset({});
    CHECK(errors > 20);
}
#endif
