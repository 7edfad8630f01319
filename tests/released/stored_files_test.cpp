// Files that commit 2c07209 wrote, which every later release must open whole. That commit printed the expected values.
#include "released/run.hpp"
#include "support/check.hpp"

#include <tensorloader/onnx.hpp>

#include <fstream>

namespace released {

const std::filesystem::path files = RELEASED_FILES;

/// The net's results depend on the platform's `exp`, so they agree only to rounding.
void check_close(std::span<const float> found, std::span<const float> expected) {
    REQUIRE(found.size() == expected.size());
    for (std::size_t i = 0; i < found.size(); ++i) CHECK(found[i] == doctest::Approx(expected[i]).epsilon(1e-5));
}

const std::vector<float> final_outputs{0.405091941F, -0.336641908F, -0.363337696F};

TEST_CASE("a released state line goes on with the batch that came next") {
    std::string line;
    std::getline(std::ifstream(files / "state_v1.txt"), line);
    Run run;
    run.loader.restore(tl::LoaderState::parse(line));
    CHECK(run.loader.state().to_string() == line);
    CHECK(run.loader.next().indices() == List{2, 25, 4, 40, 46, 0, 13, 9});
}

TEST_CASE("a released checkpoint trains on to the model that its own run reached") {
    Run run;
    const nn::Checkpoint saved = nn::load_checkpoint(files / "checkpoint_v1.bin", run.model);
    CHECK(saved.notes == "nine batches");
    run.loader.restore(saved.loader);
    run.train(batches_before_checkpoint, batches_in_all);
    CHECK(run.model.metrics().samples == 100);
    CHECK(run.model.metrics().loss == doctest::Approx(0.992330074).epsilon(1e-5));
    check_close(outputs_for_ramp(run.model.graph()), final_outputs);
}

TEST_CASE("a released ONNX file has the weights that its seeds give, and the same outputs") {
    const nn::Graph loaded = tl::onnx::load(files / "model.onnx");
    check_close(outputs_for_ramp(loaded), final_outputs);

    Run run;
    run.train(0, batches_in_all);
    const nn::Graph trained = run.model.graph();
    REQUIRE(loaded.parameters() == trained.parameters());
    for (const std::string& name : trained.parameters()) check_close(loaded.values(name), trained.values(name));
}

} // namespace released
