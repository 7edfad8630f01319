#include "nn/nets.hpp"
#include "support/scratch_folder.hpp"

#include <filesystem>
#include <string>

namespace {

template <class Arch> struct Run {
    nn::Model<Arch> model{small_cnn()};
    Loader<Arch> loader{patches(50), {.batch_size = 8, .sampler = tl::Shuffle{}, .seed = 2}};

    /// With both optimizers, so that every moment counts.
    void train(int first, int end) {
        for (int step = first; step < end; ++step)
            step % 2 == 0 ? model.train(loader.next(), {}, nn::Adam{})
                          : model.train(loader.next(), {}, nn::Sgd{.momentum = 0.9});
    }
};

} // namespace

TEST_CASE_TEMPLATE("a run that is resumed at any step ends with the same bits", Arch, NET_ARCHITECTURES) {
    const ScratchFolder folder;
    const std::string notes("a\0\nb", 4);
    Run<Arch> whole;
    whole.train(0, 10);
    for (const int stop : {0, 1, 2, 7}) {
        Run<Arch> first;
        Run<Arch> second;
        first.train(0, stop);
        second.train(0, 3);
        nn::save_checkpoint(folder.path / "run", first.model, {first.loader.state(), notes});
        const nn::Checkpoint saved = nn::load_checkpoint(folder.path / "run", second.model);
        second.loader.restore(saved.loader);
        second.train(stop, 10);
        CHECK(saved.notes == notes);
        CHECK(weights_of(second.model.graph()) == weights_of(whole.model.graph()));
        CHECK(second.model.metrics().loss == whole.model.metrics().loss);
    }
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path), {}) == 1);
}

TEST_CASE_TEMPLATE("a checkpoint that is damaged, or of another model, is refused and changes nothing", Arch,
                   FAST_NET_ARCHITECTURE) {
    const ScratchFolder folder;
    Run<tl::Reference> writer;
    writer.train(0, 2);
    nn::save_checkpoint(folder.path / "run", writer.model, {writer.loader.state()});
    const std::string good = folder.read("run");
    nn::Model<Arch> model(small_cnn());
    nn::Model<Arch> wider(small_cnn(5));
    const auto load = [&](const std::string& bytes) { return nn::load_checkpoint(folder.write("bad", bytes), model); };
    for (std::size_t at = 27; at < good.size(); at += 97) {
        std::string flipped = good;
        flipped[at] ^= 4;
        CHECK_ERROR("bad: it is cut short or damaged", load(flipped));
        CHECK_ERROR("bad: it is cut short or damaged", load(good.substr(0, at)));
    }
    CHECK_ERROR("not a checkpoint", load("hello"));
    CHECK_ERROR("version is not 1", load("tensorloader-checkpoint v2\n"));
    CHECK_ERROR("[4, 1, 3, 3] there, and \"conv1.weight\" [5, 1, 3, 3] here",
                nn::load_checkpoint(folder.path / "run", wider));
    CHECK(weights_of(model.graph()) == weights_of(small_cnn()));
    CHECK(load(good).loader == writer.loader.state());
    CHECK(weights_of(model.graph()) == weights_of(writer.model.graph()));
}

TEST_CASE_TEMPLATE("a checkpoint needs no loader, and keeps a weighted accuracy", Arch, FAST_NET_ARCHITECTURE) {
    const ScratchFolder folder;
    Run<Arch> run;
    nn::Model<Arch> model(small_cnn(), {}, {.weighted_accuracy = true});
    const auto data = tl::zip(patches(8), tl::array(spread_values(8, 1, true), {8}, "w"));
    model.train(Loader<Arch>(data, {.batch_size = 8}).next(), {.weight = "w"}, nn::Adam{});
    const double accuracy = model.metrics().accuracy;
    nn::save_checkpoint(folder.path / "run", model);
    CHECK(folder.read("run").starts_with("tensorloader-checkpoint v1\n"));

    const nn::Checkpoint saved = nn::load_checkpoint(folder.path / "run", run.model);
    CHECK(weights_of(run.model.graph()) == weights_of(model.graph()));
    CHECK_FALSE(saved.has_loader());
    CHECK(nn::Checkpoint{run.loader.state()}.has_loader());
    CHECK_ERROR("restore: ", run.loader.restore(saved.loader));

    CHECK(run.model.metrics().accuracy != accuracy); // This model counts every row the same.
    model.reset_metrics();
    static_cast<void>(nn::load_checkpoint(folder.path / "run", model));
    CHECK(model.metrics().accuracy == accuracy);
}

// The bytes are from a Python program that follows docs/net.md.
TEST_CASE_TEMPLATE("version 1 of the checkpoint format stays readable", Arch, NET_ARCHITECTURES) {
    const std::string hex =
        "74656e736f726c6f616465722d636865636b706f696e742076310a570000000000000074656e736f726c6f616465722d737461746520"
        "76312073697a653d353020736565643d322073616d706c65723d73687566666c652065706f63683d3120706f736974696f6e3d382063"
        "6865636b3d35323732383132393904000000000000006e6f746501000000000000000a00000000000000227022205b312c20325d0900"
        "000000000000050000000000000002000000000000000300000000000000000000000000084001000000000000000400000000000000"
        "08000000000000000000803f000000400800000000000000000040400000804008000000000000000000a0400000c040080000000000"
        "00000000e040000000412c91d274ff6bba72";
    std::string bytes;
    for (std::size_t at = 0; at < hex.size(); at += 2) bytes += char(std::stoi(hex.substr(at, 2), nullptr, 16));
    const ScratchFolder folder;
    nn::Graph graph;
    graph.output(nn::identity(graph, graph.parameter("p", {1, 2}, {0, 0})));
    nn::Model<Arch> model(graph);
    const nn::Checkpoint saved = nn::load_checkpoint(folder.write("old", bytes), model);
    CHECK(saved.notes == "note");
    CHECK(model.metrics().loss == 0.75);
    CHECK(model.metrics().accuracy == 0.25);
    nn::save_checkpoint(folder.path / "new", model, saved);
    CHECK(folder.read("new") == bytes);
    model.update(nn::Sgd{.learning_rate = 1, .momentum = 0.5});
    CHECK(model.graph().values("p") == Floats{1 - 3 / 2.F, 2 - 4 / 2.F});
}
