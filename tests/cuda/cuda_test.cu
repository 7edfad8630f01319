// The contract suite and the tests of stream order. nvcc builds this for a GPU, and the host compiler for the stand-in.
#include "architectures.cuh"
#include "consumer.cuh"

#include <tensorloader/loader/shared_field.hpp>

// One translation unit, so that the kernels are compiled once.
// NOLINTBEGIN(bugprone-suspicious-include)
#include "contract/bad_samples_test.cpp"
#include "contract/batch_test.cpp"
#include "contract/bytes_test.cpp"
#include "contract/dataset_test.cpp"
#include "contract/derived_test.cpp"
#include "contract/epoch_test.cpp"
#include "contract/push_test.cpp"
#include "contract/stages_test.cpp"
#include "nn/checkpoint_test.cpp"
#include "nn/model_test.cpp"
#include "nn/operators_test.cpp"
#include "tmva/loader_test.cpp"
// NOLINTEND(bugprone-suspicious-include)

using tl::Residency;

static_assert(std::same_as<decltype(tl::DeviceView<float>().begin()), thrust::device_ptr<float>>);

TEST_CASE("a caller that never waits sees every batch whole") {
    for (const Residency residency : {Residency::host, Residency::device})
        for (const int workers : {0, 2}) {
            HastyCaller caller;
            for (auto& batch : caller.make_loader(residency, workers)) caller.take(batch, caller.stream.get());
            CHECK(caller.seen(caller.stream.get()) == iota(HastyCaller::rows * HastyCaller::batches));
        }
}

TEST_CASE("a clone outlives its slot's next fills, without a wait") {
    HastyCaller caller;
    std::vector<tl::Batch<Cuda>> clones;
    for (auto& batch : caller.make_loader(Residency::host, 1)) clones.push_back(batch.clone());
    for (const auto& clone : clones) caller.take(clone, caller.stream.get());
    clones.clear();
    CHECK(caller.seen(caller.stream.get()) == iota(HastyCaller::rows * HastyCaller::batches));
}

TEST_CASE("a field that another library holds is on the batch's device, and outlives the batch") {
    DataLoader loader(counting(100), {.batch_size = 2, .slots = 2}, Cuda{.device = 0});
    const tl::detail::SharedField field(detail_lease(loader.next()), "x", "a test");
    for (int taken = 0; taken < 5; ++taken) loader.next();
    List held(2);
    gpu::copy(held.data(), field.data, 16, cudaMemcpyDeviceToHost, nullptr);
    cudaStreamSynchronize(nullptr);
    CHECK(held == List{0, 1});
    CHECK(field.device == 0);
}

TEST_CASE("a TCuda caller that never waits sees every batch whole") {
    for (const std::size_t streams : {1, 3}) {
        constexpr std::size_t rows = HastyCaller::rows;
        constexpr std::size_t count = rows * HastyCaller::batches;
        const Matrices source(count, 1, 1, 1, true);
        tmva::TTensorDataLoader<tmva::TensorInput, tmva::TCuda<double>> loader(source.data, count, rows, 1, rows, 1, 1,
                                                                               streams);
        const gpu::DeviceMemory kept = gpu::allocate_device(count * sizeof(double));
        auto* to = reinterpret_cast<double*>(kept.get());
        for (auto batch : loader) {
            gpu::copy(to, batch.GetInput().GetRawDataPointer(), rows * sizeof(double), cudaMemcpyDeviceToDevice,
                      nullptr);
            to += rows;
        }
        std::vector<double> seen(count);
        gpu::copy(seen.data(), kept.get(), count * sizeof(double), cudaMemcpyDeviceToHost, nullptr);
        gpu::check(cudaStreamSynchronize(nullptr), {"reading the test's results"});
        CHECK(std::equal(seen.begin(), seen.end(), source.inputs[0].GetMatrixArray()));
    }
}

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

TEST_CASE("slots are used in rotation, and views give Thrust iterators") {
    Loader<Cuda> loader(counting(100), {.batch_size = 5, .workers = 0, .slots = 3});
    std::vector<const Index*> places;
    for (auto& batch : loader) {
        const tl::DeviceView<Index> x = batch.get<Index>("x");
        REQUIRE(x.end() - x.begin() == 5);
        places.push_back(thrust::raw_pointer_cast(x.begin()));
    }
    CHECK(std::set<const Index*>(places.begin(), places.begin() + 3).size() == 3);
    CHECK(std::equal(places.begin() + 3, places.end(), places.begin()));
}

TEST_CASE("data in memory is resident unless told otherwise, and stats say so") {
    const auto in_use = [](const tl::AnyDataset& data, Residency asked) {
        return Loader<Cuda>(data, {}, {.residency = asked}).stats().residency;
    };
    const tl::AnyDataset mixed = tl::zip(counting(4), generated(4, 0, "y"));
    CHECK(in_use(tl::split(counting(4), 0.5).first, Residency::automatic) == Residency::device);
    CHECK(in_use(counting(4), Residency::host) == Residency::host);
    CHECK(in_use(mixed, Residency::automatic) == Residency::host);
    CHECK_ERROR("\"y\" does not lie in memory", in_use(mixed, Residency::device));
}

TEST_CASE("a dataset that is uploaded in several pieces arrives whole") {
    const tl::LoaderOptions options{.batch_size = 5000, .sampler = tl::Shuffle{}};
    const tl::AnyDataset data = counting(5000000);
    CHECK(xs(Loader<Cuda>(data, options, {.residency = Residency::device}).next()) ==
          xs(Loader<Reference>(data, options).next()));
}

TEST_CASE("a bad device id is refused") {
    CHECK_ERROR("Cuda{.device = 999}: cudaErrorInvalidDevice", Loader<Cuda>(counting(1), {}, {.device = 999}));
    CHECK_ERROR("Cuda{.device = -1}", Loader<Cuda>(counting(1), {}, {.device = -1}));
}
