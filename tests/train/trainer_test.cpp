#include "nn/nets.hpp"
#include "support/scratch_folder.hpp"

#include <tensorloader/train.hpp>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <future>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace training {

using tl::Phase;
using tl::TrainerState;

struct Log {
    std::vector<std::pair<Phase, List>> phases{};
    int stops = 0;
    int saves = 0;
    Index poison = -1;

    List all() const {
        List samples;
        for (const auto& phase : phases) samples = samples + phase.second;
        return samples;
    }
};

/// A second framework. It records what it is given, and its loss is the sum of that.
class Recorder final : public tl::Framework<> {
public:
    explicit Recorder(Log& log) : log_(log) {}
    void start(Phase phase, Index /*epoch*/) override { log_.phases.push_back({phase, {}}); }
    void take(const tl::Batch<>& batch) override {
        for (const Index x : batch.get<Index>("x")) {
            if (x == log_.poison) throw std::runtime_error("poison");
            log_.phases.back().second.push_back(x);
        }
    }
    nn::Metrics status() override {
        const List& seen = log_.phases.back().second;
        return {std::ssize(seen), std::accumulate(seen.begin(), seen.end(), 0.)};
    }
    void stop() override { ++log_.stops; }
    void save(const std::filesystem::path& /*path*/) override { ++log_.saves; }

private:
    Log& log_;
};

inline std::unique_ptr<tl::Trainer<>> recording(Log& log, tl::TrainerOptions options) {
    tl::FrameworkRegistry<> registry = tl::built_in_frameworks();
    registry.add("recorder", [&](const tl::Schema&, const tl::TrainerOptions&, const tl::Cpu&) {
        return std::make_unique<Recorder>(log);
    });
    options.framework = "recorder";
    options.inputs = {"x"};
    options.save_path = "unused";
    return std::make_unique<tl::Trainer<>>(tl::Schema{{"x", DType::i64, {}}}, options, registry);
}

/// Until one is refused, or `count` are in. Returns how many were.
inline Index feed(tl::Trainer<>& trainer, Index count = INT64_MAX) {
    Index i = 0;
    while (i < count && trainer.push({i})) ++i;
    return i;
}

TEST_CASE("an epoch is its training samples, shuffled, and then its validation samples, in order") {
    Log log;
    List events;
    const auto trainer =
        recording(log, {.training_samples = 23,
                        .validation_samples = 7,
                        .epochs = 3,
                        .batch_size = 5,
                        .shuffle_buffer = 10,
                        .on_epoch = [&](const tl::TrainerStatus& now) { events.push_back(now.epochs); },
                        .on_complete = [&](const tl::TrainerStatus& /*now*/) { events.push_back(-log.saves); }});
    for (Index epoch = 0; epoch < 3; ++epoch) {
        for (Index i = 0; i < 30; ++i) REQUIRE(trainer->push({30 * epoch + i}));
        const tl::TrainerStatus status =
            trainer->wait_for_epoch(); // Nothing more is pushed, so the phases were drained.
        CHECK(List{status.epochs, status.training.samples, status.validation.samples} == List{epoch + 1, 23, 7});
        CHECK(status.validation.loss == double(7 * (30 * epoch + 26)));
    }
    CHECK_FALSE(trainer->push({Index{0}}));
    CHECK(trainer->wait().state == TrainerState::completed);
    CHECK(trainer->wait_for_epoch().epochs == 3);
    CHECK(events == List{1, 2, 3, -1});
    REQUIRE(log.phases.size() == 6);
    for (Index epoch = 0; epoch < 3; ++epoch) {
        const auto& first = log.phases[2 * epoch];
        const auto& second = log.phases[2 * epoch + 1];
        CHECK((first.first == Phase::training && second.first == Phase::validation));
        CHECK(sorted(first.second) == iota(23, 30 * epoch));
        CHECK(first.second != iota(23, 30 * epoch));
        CHECK(second.second == iota(7, 30 * epoch + 23));
    }
}

TEST_CASE("a stream that ends early is trained on to its last sample, and no further") {
    for (Index count = 0; count < 16; ++count) {
        Log log;
        const auto trainer = recording(log, {.training_samples = 5,
                                             .validation_samples = count % 3,
                                             .epochs = 9,
                                             .batch_size = 3,
                                             .shuffle_buffer = 4});
        feed(*trainer, count);
        CHECK_ERROR("takes 1 of std::int64_t", trainer->push({1.F}));
        trainer->close();
        const tl::TrainerStatus status = trainer->wait();
        CHECK(status.state == TrainerState::ended_early);
        CHECK(List{status.samples, status.epochs, log.stops, log.saves} == List{count, count / (5 + count % 3), 1, 1});
        CHECK(sorted(log.all()) == iota(count));
    }
}

TEST_CASE("1,000 stops at random moments never hang, invent nothing, and save once") {
    tl::Rng rng(1);
    for (int round = 0; round < 1000; ++round) {
        Log log;
        auto trainer = recording(log, {.training_samples = 1 + rng.below(30),
                                       .validation_samples = rng.below(9),
                                       .epochs = round % 4 == 0 ? 2 : 1000000,
                                       .batch_size = 1 + rng.below(8),
                                       .shuffle_buffer = rng.below(9)});
        std::atomic<Index> next = 0;
        const Index paused_at = round % 3 == 0 ? rng.below(50) : INT64_MAX; // A stream that just goes quiet.
        const auto produce = [&] {
            List accepted;
            for (Index i = next++; i < paused_at && trainer->push({i}); i = next++) accepted.push_back(i);
            return accepted;
        };
        auto first = std::async(std::launch::async, produce);
        auto second = std::async(std::launch::async, produce);
        auto waiter = std::async(std::launch::async, [&] { return trainer->wait().state; });
        std::this_thread::sleep_for(std::chrono::microseconds(rng.below(400)));
        const TrainerState state = trainer->stop().state;
        const List accepted = sorted(first.get() + second.get());
        const List taken = sorted(log.all());
        REQUIRE((state == TrainerState::stopped || (state == TrainerState::completed && round % 4 == 0)));
        REQUIRE(waiter.get() == state);
        REQUIRE(std::includes(accepted.begin(), accepted.end(), taken.begin(), taken.end()));
        REQUIRE(List{log.stops, log.saves} == List{1, 1});
    }
}

TEST_CASE("try_push says full only when the ring is") {
    Log log;
    const auto trainer = recording(log, {.training_samples = 100000, .batch_size = 10000});
    const auto produce = [&] {
        int taken = 0;
        for (Index i = 0; i < 10000; ++i) taken += trainer->try_push({i}) == tl::PushResult::accepted;
        return taken;
    };
    auto other = std::async(std::launch::async, produce);
    CHECK(produce() == 10000);
    CHECK(other.get() == 10000);
}

TEST_CASE("a callback may stop the trainer, and may not wait for it") {
    Log log;
    std::string refusal;
    std::unique_ptr<tl::Trainer<>> trainer;
    trainer = recording(log, {.training_samples = 4, .epochs = 100, .on_epoch = [&](const tl::TrainerStatus& /*now*/) {
                                  refusal = error_of([&] { trainer->wait(); });
                                  trainer->stop();
                              }});
    feed(*trainer);
    CHECK(trainer->wait().state == TrainerState::stopped);
    CHECK(log.all() == iota(4));
    check_mentions(refusal, "would wait for itself", __LINE__);
}

TEST_CASE("a failure releases the producers and reaches wait, and only the framework's own in training keeps the model "
          "from being "
          "saved") {
    Log log{.poison = 6};
    Log other;
    const auto trainer = recording(log, {.training_samples = 4, .epochs = 100});
    CHECK(feed(*trainer) < 400);
    CHECK_ERROR("the training failed after 1 epochs: poison", trainer->wait());
    CHECK(trainer->status().state == TrainerState::failed);
    CHECK(List{log.stops, log.saves} == List{1, 0});

    const auto second = recording(other, {.training_samples = 4, .epochs = 100});
    feed(*second, 6);
    second->fail(std::runtime_error("unplugged"));
    CHECK_ERROR("unplugged", second->wait());
    CHECK(List{std::ssize(other.all()), other.saves} == List{6, 1});

    Log in_validation{.poison = 5};
    const auto third = recording(in_validation, {.training_samples = 4, .validation_samples = 2});
    feed(*third);
    CHECK_ERROR("poison", third->wait());
    CHECK(in_validation.saves == 1);
}

TEST_CASE("the built-in framework trains a graph as a plain loop does, and goes on from its ONNX file") {
    const ScratchFolder folder;
    const tl::Schema schema{{"pixels", DType::f32, {1, 8, 8}}, {"class", DType::i32, {}}};
    tl::TrainerOptions options{.inputs = {"pixels"},
                               .labels = {"class"},
                               .training_samples = 90,
                               .validation_samples = 10,
                               .epochs = 4,
                               .save_path = folder.path / "m.onnx",
                               .batch_size = 10};
    const nn::Adam adam{.learning_rate = 0.02};
    const auto run = [&](const tl::NetSettings& settings) {
        tl::Trainer trainer(schema, options, tl::built_in_frameworks(settings));
        for (DataLoader samples(patches(100));;)
            if (const auto one = samples.next(); !trainer.push({one.get<float>("image"), one.get<int>("label")}))
                return trainer.wait();
    };
    const tl::TrainerStatus status = run({.graph = small_cnn(), .optimizer = adam});

    nn::Model model(small_cnn());
    for (Index epoch = 0; epoch < 4; ++epoch)
        for (auto& batch : DataLoader(patches(90), {.batch_size = 10})) model.train(batch, {}, adam);
    CHECK(weights_of(tl::onnx::load(options.save_path)) == weights_of(model.graph()));
    CHECK(status.validation.accuracy >= 0.9);

    options.load_path = options.save_path;
    options.epochs = 1;
    CHECK(run({.optimizer = nn::Sgd{.learning_rate = 0}}).validation.loss == status.validation.loss);
    const std::string good = folder.read("m.onnx");
    CHECK_ERROR("the loss is not finite", run({.optimizer = nn::Sgd{.learning_rate = 1e30}}));
    options.training_samples = 10; // The one loss is from before the step.
    CHECK_ERROR("is not finite", run({.optimizer = nn::Sgd{.learning_rate = 1e300}}));
    CHECK(folder.read("m.onnx") == good);
    tl::Trainer(schema,
                {.inputs = {"pixels"}, .labels = {"class"}, .training_samples = 1, .save_path = options.save_path},
                tl::built_in_frameworks({.graph = small_cnn()}))
        .stop();
    CHECK(folder.read("m.onnx") == good);
    CHECK_ERROR("a graph or a load_path, and not both", run({.graph = small_cnn()}));
}

TEST_CASE("a trainer's mistakes are refused when it is made") {
    nn::Graph graph;
    graph.input("a", {2});
    graph.input("b", {1});
    graph.output(nn::dense(graph, nn::add(graph, "a", "b"), 2));
    const auto make = [&](const std::function<void(tl::TrainerOptions&)>& change) {
        tl::TrainerOptions options{.inputs = {"b", "a"}, .labels = {"y"}, .training_samples = 1};
        change(options);
        const tl::Schema schema{
            {"a", DType::f32, {2}}, {"b", DType::f32, {1}}, {"c", DType::f32, {2}}, {"y", DType::u8, {}}};
        return tl::Trainer(schema, options, tl::built_in_frameworks({.graph = graph})).status().state;
    };
    CHECK(make([](auto& /*options*/) {}) == TrainerState::running);
    CHECK(make([](auto& o) { o.inputs = {"c", "b"}; }) == TrainerState::running);
    CHECK_ERROR("no framework \"torch\". The registry has \"tensorloader\"",
                make([](auto& o) { o.framework = "torch"; }));
    CHECK_ERROR("training_samples is 0", make([](auto& o) { o.training_samples = 0; }));
    CHECK_ERROR("no field \"z\"", make([](auto& o) { o.labels = {"z"}; }));
    CHECK_ERROR("2 inputs, but the trainer names 1", make([](auto& o) { o.inputs = {"a"}; }));
    CHECK_ERROR("that folder does not exist", make([](auto& o) { o.save_path = "/no/such/m.onnx"; }));
    CHECK_ERROR("validation_transforms give \"y\" f32",
                make([](auto& o) { o.validation_transforms = {tl::on("y", tl::scale(2))}; }));
}

} // namespace training
