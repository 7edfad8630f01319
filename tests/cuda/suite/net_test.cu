// The net on Cuda.
#include "cuda/architectures.cuh"

#include <tensorloader/nn.cuh>

#include <thread>

#include <climits>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>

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

namespace device_jobs {

using namespace nn::detail;

/// Small whole numbers, whose sums are exact in any order. None is 0, so a term that is missed changes its sum.
inline Floats whole_numbers(Index count, std::uint64_t seed) {
    tl::Rng rng(seed);
    Floats values(count);
    for (float& value : values) value = static_cast<float>(1 + rng.below(7));
    return values;
}

struct SumCase {
    tl::Shape whole;
    tl::Shape result;
    Term term = Term::x;
};

/// The sums as they replace the target, and then as they are added to it. The target has a spare element at its end.
template <class Arch> Floats sums_on(const SumCase& c) {
    const std::shared_ptr<Math> math = MathFor<Arch>::make({}, 1);
    const auto filled = [&](MathArray<float>& array, Index count, std::uint64_t seed) {
        upload(*math, whole_numbers(count + 1, seed), array.reserve(*math, count + 1));
        return array.data();
    };
    const Index results = c.result.elements();
    MathArray<float> x;
    MathArray<float> y;
    MathArray<float> target;
    Readings readings{Reading(filled(x, c.whole.elements(), 1), c.whole)};
    if (c.term != Term::x) {
        readings[1] = Reading(filled(y, results, 2), c.result);
        readings[2] = readings[0];
    }
    Floats all;
    for (const bool add : {false, true}) {
        math->run(Zip(c.term, c.whole, readings, c.result, {filled(target, results, 3), add}, 0.5F));
        const Floats sums = download(*math, target.data(), results + 1);
        all.insert(all.end(), sums.begin(), sums.end());
    }
    return all;
}

inline void check_sums(const SumCase& c) {
    const std::string shapes = tl::to_string(c.whole) + " to " + tl::to_string(c.result);
    INFO(shapes);
    CHECK(sums_on<Cuda>(c) == sums_on<Reference>(c));
}

TEST_CASE("sums along the innermost axis agree with Reference") {
    check_sums({{3, 5}, {3, 1}});
    check_sums({{70, 49}, {70, 1}});
    check_sums({{37, 700}, {37, 1}});
    // These are cut into pieces: with two tiles, with one result, and with three operands.
    check_sums({{5, 19, 230}, {19, 1}});
    check_sums({{9001}, {}});
    check_sums({{7, 3, 611}, {3, 1}, Term::x_minus_y_times_z});
}

TEST_CASE("sums that keep the innermost axis agree with Reference") {
    check_sums({{3, 1100}, {1100}});
    check_sums({{257, 10}, {10}});
    check_sums({{67, 301}, {301}, Term::x_times_y});
    // These are cut into pieces: with two tiles, and with more lanes than a warp.
    check_sums({{1100, 19}, {19}});
    check_sums({{4500, 3}, {3}});
}

TEST_CASE("sums along every other axis agree with Reference") {
    check_sums({{3, 2, 5, 3, 2, 3, 3, 2}, {2, 1, 3, 1, 3, 1, 2}});
    check_sums({{2, 3, 2, 5, 3, 7}, {2, 1, 2, 1, 3, 1}, Term::x_times_y});
}

TEST_CASE("sums of one term, of no term and with no result agree with Reference") {
    check_sums({{3, 101}, {3, 101}});
    check_sums({{3, 101}, {3, 101}, Term::x_minus_y_times_z});
    check_sums({{0, 5}, {5}});
    check_sums({{5, 0}, {5, 1}});
    check_sums({{5, 0}, {0}});
}

} // namespace device_jobs

/// Scores one batch for `constant_graph`, which has two classes. The rows in `bad_rows` get their own number as a
/// label.
template <class Arch> void evaluate_rows(nn::Model<Arch>& model, Index rows, const List& bad_rows = {}) {
    List labels(rows);
    for (Index row = 0; row < rows; ++row) labels[row] = row % 3 == 0 ? 1 : 0;
    for (const Index row : bad_rows) labels[row] = row;
    const auto data = tl::zip(tl::array(Floats(rows), {rows, 1}, "x"), tl::array(std::move(labels), {rows}, "y"),
                              tl::array(spread_values(rows, 1, true), {rows}, "w"));
    model.evaluate(Loader<Arch>(data, {.batch_size = rows, .workers = 0, .slots = 1}).next(), weighted);
}

TEST_CASE("the scores of more rows than a block has threads add up as on Reference") {
    nn::Model<Cuda> model(constant_graph({1, 2}), {}, {.weighted_accuracy = true});
    nn::Model<Reference> oracle(constant_graph({1, 2}), {}, {.weighted_accuracy = true});
    for (const Index rows : {2101, 77}) {
        evaluate_rows(model, rows);
        evaluate_rows(oracle, rows);
        CHECK(model.metrics().samples == oracle.metrics().samples);
        CHECK(model.metrics().loss == doctest::Approx(oracle.metrics().loss).epsilon(1e-6));
        CHECK(model.metrics().accuracy == doctest::Approx(oracle.metrics().accuracy).epsilon(1e-9));
    }
}

TEST_CASE("the first bad label is reported, whichever thread meets it, and its batch adds nothing") {
    nn::Model<Cuda> model(constant_graph({1, 2}));
    evaluate_rows(model, 5);
    // In a block of 256 threads, the later rows go to an earlier thread, to the same one and to a later one.
    evaluate_rows(model, 2101, {1000, 1024, 1256, 1270});
    evaluate_rows(model, 5, {3});
    CHECK_ERROR("row 1000 of an earlier batch has the label 1000", model.metrics());
    CHECK(model.metrics().samples == 5);
}

/// Leaves this thread's last error set, as a caller does who handles a failure by its status alone.
inline void fail_an_allocation() {
    constexpr std::size_t too_many_bytes = std::size_t{1} << 50;
    void* memory = nullptr;
    REQUIRE(cudaMalloc(&memory, too_many_bytes) == cudaErrorMemoryAllocation);
    REQUIRE(cudaPeekAtLastError() == cudaErrorMemoryAllocation);
}

TEST_CASE("a failed call of the caller's own does not fail the net") {
    // The first job of each pass goes to Thrust, so no call of cuBLAS can clear the error before it.
    nn::Graph graph(1);
    graph.output(nn::dense(graph, nn::flatten(graph, nn::relu(graph, graph.input("image", {1, 8, 8}))), 4));
    const auto batch = Loader<Cuda>(patches(4), {.batch_size = 4, .workers = 0}).next();
    fail_an_allocation();
    nn::Model<Cuda> model(graph);
    const auto after_a_failure = [](const auto& call) {
        fail_an_allocation();
        CHECK_NOTHROW(call());
    };
    after_a_failure([&] { model.predict(batch); });
    after_a_failure([&] { model.run({{"image", {{1, 1, 8, 8}, Floats(64)}}}); });
    after_a_failure([&] { model.evaluate(batch, {}); });
    after_a_failure([&] { model.reset_metrics(); });
    after_a_failure([&] { model.backward(batch, {}); });
    after_a_failure([&] { model.accumulate(batch, {}); });
    after_a_failure([&] { model.update(nn::Adam{}); });
    after_a_failure([&] { model.train(batch, {}, nn::Sgd{}); });
    after_a_failure([&] { CHECK(model.metrics().samples == 12); });
    cudaGetLastError();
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

#ifdef STAND_IN
TEST_CASE("a model on device 1 runs and is destroyed without any use of device 0") {
    stand_in::reset({});
    // This thread has used device 0 already.
    std::thread([] { CHECK(distance(after_an_epoch(Cuda{.device = 1}), after_an_epoch(Reference{})) < 1e-4); }).join();
    CHECK(stand_in::counts().uses_of_device[0] == 0);
}
#endif
