// The ways in which a training ends, and what the status and the saved model then hold.
#include "nn/nets.hpp"
#include "support/scratch_folder.hpp"
#include "support/warnings.hpp"

#include <tensorloader/train.hpp>

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace ending {

using tl::TrainerState;

const tl::Schema schema{{"x", DType::f32, {}}, {"y", DType::f32, {}}};

/// Its output is twice its input.
inline nn::Graph doubling() {
    nn::Graph graph;
    graph.output(nn::mul(graph, graph.input("given", {}), graph.parameter("w", {}, {2})));
    return graph;
}

/// It never learns, so a sample {x, 0} has the loss 4 x^2.
inline tl::Trainer<> still_trainer(tl::TrainerOptions options, const nn::Graph& graph = doubling()) {
    options.inputs = {"x"};
    options.labels = {"y"};
    return {schema, options,
            tl::built_in_frameworks(
                {.graph = graph, .loss = nn::MeanSquaredError{}, .optimizer = nn::Sgd{.learning_rate = 0}})};
}

TEST_CASE("the status has the samples and the metrics of an epoch that close cut short") {
    const auto closed_after = [](int count) {
        tl::Trainer trainer =
            still_trainer({.training_samples = 3, .validation_samples = 2, .epochs = 9, .batch_size = 2});
        for (int i = 0; i < count; ++i) REQUIRE(trainer.push({float(i), 0.F}));
        trainer.close();
        const tl::TrainerStatus now = trainer.wait();
        CHECK(List{now.epochs, now.samples, now.epoch_samples} == List{1, count, count - 5});
        CHECK(now.validation.loss == (36 + 64) / 2);
        return List{now.partial_training.samples, Index(now.partial_training.loss), now.partial_validation.samples,
                    Index(now.partial_validation.loss)};
    };
    CHECK(closed_after(5) == List{0, 0, 0, 0});
    CHECK(closed_after(7) == List{2, (100 + 144) / 2, 0, 0});
    CHECK(closed_after(9) == List{3, (100 + 144 + 196) / 3, 1, 256});
}

TEST_CASE("wait_for_epoch gives every epoch in turn, however late it is called") {
    tl::Trainer trainer = still_trainer({.training_samples = 1, .validation_samples = 1, .epochs = 4});
    for (int i = 0; i < 8; ++i) REQUIRE(trainer.push({float(i), 0.F}));
    trainer.wait();
    for (Index epoch = 1; epoch <= 4; ++epoch) {
        const tl::TrainerStatus then = trainer.wait_for_epoch();
        const Index last = 2 * epoch - 1;
        CHECK(List{then.epochs, then.samples, Index(then.validation.loss)} == List{epoch, 2 * epoch, 4 * last * last});
        CHECK(then.state == (epoch < 4 ? TrainerState::running : TrainerState::completed));
    }
}

TEST_CASE("wait_for_epoch warns once if the epoch is no longer remembered") {
    tl::Trainer trainer = still_trainer({.training_samples = 1, .epochs = 65538});
    while (trainer.push({1.F, 0.F})) {
    }
    trainer.wait();
    List epochs;
    const auto wait_four_times = [&] {
        for (int i = 0; i < 4; ++i) epochs.push_back(trainer.wait_for_epoch().epochs);
    };
    CHECK_WARNING("epoch 1 is more than 65536 epochs ago", wait_four_times());
    CHECK(epochs == List{3, 3, 3, 4});
}

TEST_CASE("a trainer that an exception destroys replaces a file only with a finished model") {
    const ScratchFolder folder;
    const auto file_after = [&](Index epochs, bool throws) {
        try {
            tl::Trainer trainer =
                still_trainer({.training_samples = 1, .epochs = epochs, .save_path = folder.path / "m.onnx"});
            REQUIRE(trainer.push({1.F, 0.F}));
            epochs == 1 ? trainer.wait() : trainer.wait_for_epoch();
            if (throws) throw std::runtime_error("the camera is unplugged");
        } catch (const std::runtime_error&) {
            // Only the trainer's destruction is of interest.
        }
        const bool is_replaced = folder.read("m.onnx") != "good";
        folder.write("m.onnx", "good");
        return std::string(is_replaced ? "new" : "kept");
    };
    CHECK(file_after(2, true) == "new"); // There is no file yet.
    CHECK(file_after(2, true) == "kept");
    CHECK(file_after(2, false) == "new");
    CHECK(file_after(1, true) == "new");
}

TEST_CASE("a field feeds the input of its name, and the model is saved with its own names") {
    nn::Graph graph;
    graph.input("a", {});
    graph.input("b", {});
    graph.output(nn::sub(graph, "a", nn::mul(graph, "b", graph.parameter("w", {}, {2}))));
    const ScratchFolder folder;
    tl::Trainer trainer(
        {{"b", DType::f32, {}}, {"c", DType::f32, {}}, {"y", DType::f32, {}}},
        {.inputs = {"b", "c"}, .labels = {"y"}, .training_samples = 1, .save_path = folder.path / "m.onnx"},
        tl::built_in_frameworks({.graph = graph, .loss = nn::MeanSquaredError{}}));
    REQUIRE(trainer.push({1.F, 10.F, 0.F}));
    CHECK(trainer.wait().training.loss == (10 - 2) * (10 - 2));
    CHECK(tl::onnx::load(folder.path / "m.onnx").inputs() == std::vector<std::string>{"a", "b"});
}

TEST_CASE("the trainer's seed reaches dropout, and 0 leaves the graph its own") {
    const auto loss = [](std::uint64_t graph_seed, std::uint64_t seed) {
        nn::Graph graph(graph_seed);
        graph.output(nn::dropout(graph, nn::mul(graph, graph.input("x", {}), graph.parameter("w", {}, {2}))));
        tl::Trainer trainer = still_trainer({.training_samples = 64, .seed = seed}, graph);
        for (int i = 0; i < 64; ++i) REQUIRE(trainer.push({float(i), 0.F}));
        return trainer.wait().training.loss;
    };
    CHECK(loss(1, 2) != loss(1, 3));
    CHECK(loss(1, 2) == loss(2, 0));
}

TEST_CASE("a trainer warns when it is made if its loss would apply Softmax again") {
    nn::Graph graph;
    graph.output(nn::softmax(graph, nn::dense(graph, graph.input("x", {1}), 2)));
    CHECK_WARNING("from_logits = false", tl::Trainer({{"x", DType::f32, {1}}, {"y", DType::i32, {}}},
                                                     {.inputs = {"x"}, .labels = {"y"}, .training_samples = 1},
                                                     tl::built_in_frameworks({.graph = graph})));
}

std::atomic<tl::Trainer<>*> signalled = nullptr;

TEST_CASE("a signal handler may stop a trainer, whichever call it interrupts") {
    using Handler = void (*)(int);
    const Handler handlers[] = {[](int) { signalled.load()->stop(); }, [](int) { signalled.load()->request_stop(); }};
    tl::Rng rng(1);
    for (int round = 0; round < 60; ++round) {
        const ScratchFolder folder;
        tl::Trainer trainer = still_trainer(
            {.training_samples = 5000, .epochs = 1000000, .save_path = folder.path / "m.onnx", .batch_size = 1000});
        signalled = &trainer;
        const Handler before = std::signal(SIGUSR1, handlers[round % 2]);
        std::thread sender([target = pthread_self(), delay = rng.below(2000)] {
            std::this_thread::sleep_for(std::chrono::microseconds(delay));
            pthread_kill(target, SIGUSR1);
        });
        // The signal finds this thread in push, in status or in wait.
        while (round % 3 == 0 && trainer.push({1.F, 0.F})) {
        }
        while (round % 3 == 1 && trainer.status().state == TrainerState::running) {
        }
        CHECK(trainer.wait().state == TrainerState::stopped);
        CHECK(std::filesystem::exists(folder.path / "m.onnx"));
        sender.join();
        std::signal(SIGUSR1, before);
    }
}

TEST_CASE("the net's threads take no signal that asks to stop, and a callback's do") {
    const auto is_blocked = [] {
        sigset_t mask;
        pthread_sigmask(SIG_BLOCK, nullptr, &mask);
        return sigismember(&mask, SIGTERM);
    };
    List blocked;
    nn::Graph graph;
    graph.register_operator({.type = "Probe", .infer = nn::detail::same_shape, .forward = [&](const auto& pass) {
                                 blocked.push_back(is_blocked());
                                 pass.output().data()[0] = 0;
                             }});
    graph.output(nn::apply(graph, "Probe", {graph.input("x", {})}));
    tl::Trainer trainer = still_trainer(
        {.training_samples = 1, .on_epoch = [&](const auto& /*now*/) { blocked.push_back(is_blocked()); }}, graph);
    REQUIRE(trainer.push({1.F, 0.F}));
    trainer.wait();
    CHECK(blocked == List{1, 0});
}

} // namespace ending
