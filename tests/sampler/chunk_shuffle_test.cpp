// The orders of ChunkShuffle, and of a Mixture that is given chunks.
#include "support/loading.hpp"
#include "support/warnings.hpp"

#include <set>

namespace chunk_shuffle_test {

using tl::ChunkShuffle;

Index sum(const List& sizes) { return std::accumulate(sizes.begin(), sizes.end(), Index{0}); }

template <tl::Sampler S> List whole_order(const S& sampler, const tl::EpochInfo& info) {
    const auto order = sampler.order(info);
    List indices(order.size());
    order.fill(0, indices);
    return indices;
}

/// The chunk of each sample.
List chunk_numbers(const List& sizes) {
    List numbers;
    for (Index chunk = 0; chunk < std::ssize(sizes); ++chunk) numbers.insert(numbers.end(), sizes[chunk], chunk);
    return numbers;
}

std::set<Index> chunks_in(std::span<const Index> indices, const List& numbers) {
    std::set<Index> found;
    for (const Index index : indices) found.insert(numbers[index]);
    return found;
}

TEST_CASE("an epoch has each sample once, in whatever pieces it is asked for") {
    tl::Rng rng(1);
    for (int round = 0; round < 300; ++round) {
        List sizes(rng.below(30));
        for (Index& size : sizes) size = rng.below(4) == 0 ? rng.below(2) : rng.below(40);
        const ChunkShuffle sampler{sizes, 1 + rng.below(6), 1 + rng.below(9), 1 + rng.below(12)};
        const tl::EpochInfo info{sum(sizes), rng(), rng.below(5)};
        INFO("round " << round);
        const List whole = whole_order(sampler, info);
        REQUIRE(sorted(whole) == iota(info.size));

        const auto order = sampler.order(info);
        const Index first = rng.below(info.size + 1);
        List piece(rng.below(info.size - first + 1));
        order.fill(first, piece);
        CHECK(piece == List(whole.begin() + first, whole.begin() + first + std::ssize(piece)));
    }
}

TEST_CASE("each window mixes the samples of its chunks, and no others") {
    const List sizes(12, 100);
    const List numbers = chunk_numbers(sizes);
    const List order = whole_order(ChunkShuffle{.chunks = sizes, .window = 4}, {1200, 7, 0});
    for (Index start = 0; start < 1200; start += 400) {
        CHECK(chunks_in(std::span(order).subspan(start, 400), numbers).size() == 4);
        CHECK(chunks_in(std::span(order).subspan(start, 50), numbers).size() == 4);
    }
    CHECK(order != whole_order(ChunkShuffle{.chunks = sizes, .window = 4}, {1200, 7, 1}));
    CHECK(order != whole_order(ChunkShuffle{.chunks = sizes, .window = 4}, {1200, 8, 0}));
}

TEST_CASE("every sample is about as likely as any other to come last") {
    const List sizes{5, 5, 5, 5};
    List counts(20);
    for (Index epoch = 0; epoch < 4000; ++epoch)
        ++counts[whole_order(ChunkShuffle{.chunks = sizes, .window = 2, .lanes = 2, .run = 3}, {20, 1, epoch}).back()];
    // The mean is 200, and the deviation 14.
    CHECK(*std::min_element(counts.begin(), counts.end()) > 140);
    CHECK(*std::max_element(counts.begin(), counts.end()) < 260);
}

/// The most samples that any rank has in the chunks that it reads from, as a multiple of its share.
double worst_share(const List& sizes, const ChunkShuffle& sampler, int world, Index batch_size) {
    const Index size = sum(sizes);
    const List numbers = chunk_numbers(sizes);
    const List order = whole_order(sampler, {size, 3, 0});
    std::vector<std::vector<char>> is_read(world, std::vector<char>(sizes.size()));
    Index position = 0;
    while (position < size) {
        // A short last step is divided evenly, and the lowest ranks take one more.
        const Index in_step = std::min(world * batch_size, size - position);
        for (int rank = 0; rank < world; ++rank) {
            const Index end = position + in_step / world + (rank < in_step % world ? 1 : 0);
            for (; position < end; ++position) is_read[rank][numbers[order[position]]] = 1;
        }
    }
    Index most = 0;
    for (const std::vector<char>& own : is_read)
        most = std::max(most, std::inner_product(sizes.begin(), sizes.end(), own.begin(), Index{0}));
    return static_cast<double>(most) * world / static_cast<double>(size);
}

TEST_CASE("of 512 ranks over 8,192 unequal chunks, none reads over 1.25 times its share") {
    tl::Rng rng(5);
    List sizes(8192);
    for (Index& size : sizes) size = 50 + rng.below(101);
    const ChunkShuffle sampler{.chunks = sizes, .lanes = 512, .run = 32};
    const double worst = worst_share(sizes, sampler, 512, 32);
    MESSAGE("the worst rank reads " << worst << " times its share");
    CHECK(worst <= 1.25);
    // The same order serves a smaller job, with the same global batch or the same batch on each rank.
    CHECK(worst_share(sizes, sampler, 128, 128) <= 1.25);
    CHECK(worst_share(sizes, sampler, 128, 32) <= 1.25);
    CHECK(worst_share(sizes, ChunkShuffle{.chunks = sizes}, 512, 32) > 20);
}

TEST_CASE("a sharded loader warns if its ranks will read each other's lanes") {
    const auto make = [](Index lanes, Index run, int world) {
        const tl::AnySampler sampler = ChunkShuffle{.chunks = List(10, 100), .lanes = lanes, .run = run};
        return DataLoader(counting(1000), {.batch_size = 8, .sampler = sampler, .shard = {0, world}, .workers = 0});
    };
    CHECK_NO_WARNING(make(1, 1, 1));
    CHECK_NO_WARNING(make(3, 5, 1));
    CHECK_NO_WARNING(make(4, 8, 4));
    CHECK_NO_WARNING(make(16, 4, 4));
    CHECK_WARNING("Set lanes to 4 and run to 8", make(1, 1, 4));
    CHECK_WARNING(".lanes = 4, .run = 4} with a world of 4 and a batch_size of 8", make(4, 4, 4));
    CHECK_WARNING("run must divide batch_size", make(4, 16, 4));
    const tl::AnyDataset texts = tl::ragged(List(10), iota(11), "x");
    CHECK_WARNING("ByLength", DataLoader(texts, {.batch_size = 2,
                                                 .sampler = ChunkShuffle{.chunks = {5, 5}, .lanes = 2, .run = 2},
                                                 .shard = {0, 2},
                                                 .batching = tl::ByLength{.field = "x"}}));
}

TEST_CASE("a rejected sample is replaced from its own lane") {
    const auto data = tl::generate(800, {{"x", DType::i64, {}}}, [](Index i, tl::Row row) {
        row.get<Index>(0)[0] = i;
        if (i % 5 == 0) row.reject("it is a multiple of 5");
    });
    const ChunkShuffle sampler{.chunks = List(8, 100), .window = 1, .lanes = 4, .run = 4};
    DataLoader loader(data,
                      {.batch_size = 4, .sampler = sampler, .shard = {1, 4}, .bad_samples = tl::BadSamples::replace});
    CHECK(chunks_in(one_epoch(loader), chunk_numbers(List(8, 100))).size() == 2);
}

TEST_CASE("chunks that do not fit the dataset are refused, and a state notices other settings") {
    CHECK_ERROR("Set chunks to tl::chunks(data)", DataLoader(counting(10), {.sampler = ChunkShuffle{}}));
    CHECK_ERROR("a chunk has -1 samples", ChunkShuffle{.chunks = {11, -1}}.order({10}));
    CHECK_ERROR("the window is 0", ChunkShuffle{.chunks = {10}, .window = 0}.order({10}));
    CHECK_ERROR("lanes is 0", ChunkShuffle{.chunks = {10}, .lanes = 0}.order({10}));
    CHECK_ERROR("run is 0", ChunkShuffle{.chunks = {10}, .run = 0}.order({10}));
    const std::set<std::string> fingerprints{
        ChunkShuffle{{4, 6}}.fingerprint(), ChunkShuffle{{6, 4}}.fingerprint(), ChunkShuffle{{4, 6}, 2}.fingerprint(),
        ChunkShuffle{{4, 6}, 8, 2}.fingerprint(), ChunkShuffle{{4, 6}, 8, 1, 2}.fingerprint()};
    CHECK(fingerprints.size() == 5);
}

TEST_CASE("the largest datasets and settings take no table of samples") {
    const Index half = Index{1} << 61;
    const auto order = ChunkShuffle{{half, half}, 2 * half, 3, 2 * half}.order({2 * half, 1, 0});
    List last(3);
    order.fill(2 * half - 3, last);
    CHECK(std::set(last.begin(), last.end()).size() == 3);
    CHECK(tl::chunks(generated(2 * half)).size() == 1 << 20);
}

TEST_CASE("a mixture with chunks keeps its shares and its passes, and reads a window of each part at a time") {
    const List sizes{20, 20, 20, 20, 20, 20, 30, 30, 30, 30}; // The parts have 130 and 110, so one chunk lies in both.
    const tl::Mixture plain{.sizes = {130, 110}, .weights = {1, 3}, .samples = 1760};
    tl::Mixture chunked = plain;
    chunked.chunks = sizes;
    chunked.window = 2;
    CHECK(chunked.fingerprint() != plain.fingerprint());
    const List order = whole_order(chunked, {240, 2, 0});
    const List plain_order = whole_order(plain, {240, 2, 0});
    List first_part;
    List second_part;
    for (std::size_t i = 0; i < order.size(); ++i) {
        REQUIRE((order[i] < 130) == (plain_order[i] < 130));
        (order[i] < 130 ? first_part : second_part).push_back(order[i]);
    }
    for (Index pass = 0; pass < 12; ++pass)
        CHECK(sorted({second_part.begin() + pass * 110, second_part.begin() + (pass + 1) * 110}) == iota(110, 130));
    for (Index pass = 0; pass < 3; ++pass) {
        CHECK(sorted({first_part.begin() + pass * 130, first_part.begin() + (pass + 1) * 130}) == iota(130));
        CHECK(chunks_in(std::span(first_part).subspan(pass * 130, 30), chunk_numbers(sizes)).size() == 2);
    }
    chunked.chunks = {100};
    CHECK_ERROR("Mixture: the chunks have 100 samples", chunked.order({240}));
}

} // namespace chunk_shuffle_test
