// Digests that no compiler, library, processor or release may change. They were taken from Reference and the portable
// loops.
#include "released/inputs.hpp"
#include "support/architectures.hpp"
#include "support/random_recipes.hpp"
#include "support/warnings.hpp"

#include <tensorloader/io/image/view.hpp>
#include <tensorloader/transform/pixels/resizer.hpp>

#include <fstream>

namespace golden_test {

/// FNV-1a.
struct Digest {
    std::uint64_t value = 0xcbf29ce484222325;

    template <class Numbers> void add(const Numbers& numbers) {
        for (const auto number : numbers) value = (value ^ static_cast<std::uint64_t>(number)) * 0x100000001b3;
    }
};

TEST_CASE_TEMPLATE("every sampler gives its golden order", Arch, ARCHITECTURES) {
    std::vector<double> weights(1009);
    for (int i = 0; i < 1009; ++i) weights[i] = 1. / (3 + i % 97);
    Digest digest;
    for (const tl::AnySampler& sampler :
         std::initializer_list<tl::AnySampler>{tl::Shuffle{}, tl::BlockShuffle{10, 7}, tl::Weighted{weights}}) {
        Loader<Arch> loader(counting(1009), {.batch_size = 50, .sampler = sampler, .seed = 42, .shard = {1, 3}});
        for (int epoch = 0; epoch < 3; ++epoch) digest.add(one_epoch(loader));
        digest.add(loader.state().to_string());
    }
    digest.add(one_epoch(Loader<Arch>(tl::split(counting(1009), 0.3, 5).first, {.batch_size = 100})));
    CHECK(digest.value == 2305716037989501227U);
}

TEST_CASE_TEMPLATE("the samplers over chunks give their golden orders", Arch, ARCHITECTURES) {
    const List chunks{100, 1, 0, 250, 33, 125, 300, 200};
    Digest digest;
    for (const tl::AnySampler& sampler :
         std::initializer_list<tl::AnySampler>{tl::ChunkShuffle{chunks, 3}, tl::ChunkShuffle{chunks, 2, 6, 25},
                                               tl::Mixture{{400, 609}, {2, 1}, 1500, chunks, 2}}) {
        Loader<Arch> loader(counting(1009), {.batch_size = 50, .sampler = sampler, .seed = 42});
        for (int epoch = 0; epoch < 3; ++epoch) digest.add(one_epoch(loader));
        digest.add(loader.state().to_string());
    }
    digest.add(tl::chunks(generated(3000000)));
    CHECK(digest.value == 16640480536855608019U);
}

TEST_CASE_TEMPLATE("random schemas and transforms give their golden bytes", Arch, ARCHITECTURES) {
    // The file has a word for each round, and in it a sign for each step that is drawn: + if commit 2c07209 accepted
    // the step, and - if it refused. So the inputs stay the same when a later release accepts more.
    std::ifstream kept_steps(RELEASED_FILES "/kept_steps.txt");
    const auto was_kept = [&](const tl::Transform& /*transform*/) {
        char sign = 0;
        kept_steps >> sign;
        REQUIRE(kept_steps.good());
        return sign == '+';
    };
    const NoWarnings quiet;
    Digest digest;
    for (int round = 0; round < 1500; ++round) {
        tl::Rng rng(round);
        const tl::Field field = random_field(rng, "x");
        const bool labels = round % 6 == 0;
        const tl::Transform steps = draw_transform(rng, field, labels, was_kept);
        digest.add(bytes(Loader<Arch>(random_values(rng, field, 3, labels),
                                      {.batch_size = 3, .seed = 7, .transforms = {steps}, .workers = 0, .slots = 1})
                             .next()));
    }
    CHECK(digest.value == 11306935952330892459U);
}

TEST_CASE("random resized crops give their golden bytes") {
    namespace image = tl::detail::image;
    namespace pixels = tl::detail::pixels;
    tl::Rng rng(1);
    std::vector<std::uint8_t> stored(75 * 300);
    std::vector<std::uint8_t> crop(20 * 22 * 3);
    for (std::uint8_t& byte : stored) byte = static_cast<std::uint8_t>(rng());
    for (const tl::detail::Isa isa : {tl::detail::Isa::portable, tl::detail::best_isa()}) {
        Digest digest;
        tl::detail::ScratchStack scratch(0);
        for (int round = 0; round < 200; ++round) {
            const image::View view = image::random_view(75, 100, {}, tl::Rng(round));
            const pixels::Resizer resizer({view.rows, 20}, {view.columns, 22}, {0, 0, 20, 22}, scratch);
            resizer.run(pixels::Image::packed(stored.data(), {75, 100}, 3).part(resizer.reach()), crop.data(), isa);
            digest.add(crop);
        }
        CHECK(digest.value == 15417399004542391707U);
    }
}

TEST_CASE_TEMPLATE("random vision recipes give their golden bytes", Arch, ARCHITECTURES) {
    Digest digest;
    for (int round = 0; round < 400; ++round) {
        RandomRecipe recipe(round, round % 4 == 0);
        recipe.options.batch_size = 3;
        recipe.options.workers = 0;
        if (round % 5 == 0)
            recipe.options.transforms.push_back(tl::on_copy("image", "view", recipe.options.transforms[0].steps));
        for (const std::vector<std::uint8_t>& row : rows_of_epoch<Arch>(recipe.data, recipe.options)) digest.add(row);
    }
    CHECK(digest.value == 14119315097905886246U);
}

} // namespace golden_test
