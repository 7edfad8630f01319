// pack_sequences keeps every token once, and says where each came from.
#include "support/sequences.hpp"

#include <map>
#include <set>

namespace {

/// The pieces of each row, as `segments` marks them. It checks `positions` and the padding on the way.
std::vector<std::vector<Tokens>> pieces_of(const tl::AnyDataset& packed) {
    std::vector<std::vector<Tokens>> rows;
    for (auto& batch : DataLoader(packed)) {
        const Tokens tokens = values<std::int32_t>(batch, "tokens");
        const Tokens positions = values<std::int32_t>(batch, "positions");
        const Tokens segments = values<std::int32_t>(batch, "segments");
        std::vector<Tokens>& pieces = rows.emplace_back();
        bool in_padding = false;
        for (std::size_t i = 0; i < tokens.size(); ++i) {
            in_padding = in_padding || segments[i] == 0;
            if (in_padding) {
                REQUIRE(Tokens{tokens[i], positions[i], segments[i]} == Tokens{0, 0, 0});
                continue;
            }
            if (segments[i] != std::ssize(pieces)) pieces.emplace_back();
            REQUIRE(segments[i] == std::ssize(pieces));
            REQUIRE(positions[i] == std::ssize(pieces.back()));
            pieces.back().push_back(tokens[i]);
        }
    }
    return rows;
}

/// The rows that best fit opens, worked out the slow way.
Index rows_of_best_fit(const List& lengths, Index row_length) {
    Index whole_rows = 0;
    List rests;
    for (const Index length : lengths) {
        whole_rows += length / row_length;
        if (length % row_length > 0) rests.push_back(length % row_length);
    }
    std::sort(rests.rbegin(), rests.rend());
    std::multiset<Index> rooms;
    for (const Index rest : rests) {
        const auto best = rooms.lower_bound(rest);
        const Index room = best == rooms.end() ? row_length : *best;
        if (best != rooms.end()) rooms.erase(best);
        rooms.insert(room - rest);
    }
    return whole_rows + std::ssize(rooms);
}

} // namespace

TEST_CASE("Fit::cut joins the sequences in order, and pads only the last row") {
    const tl::AnyDataset packed =
        tl::pack_sequences(tl::zip(counting(4), sequences({3, 0, 6, 1})), "tokens", {.length = 4, .fit = tl::Fit::cut});
    CHECK(packed.schema() ==
          tl::Schema{{"tokens", DType::i32, {4}}, {"positions", DType::i32, {4}}, {"segments", DType::i32, {4}}});
    CHECK(tl::column<Index>(packed, "tokens") == List{1, 2, 3, 2001, 2002, 2003, 2004, 2005, 2006, 3001, 0, 0});
    CHECK(tl::column<Index>(packed, "positions") == List{0, 1, 2, 0, 0, 1, 2, 3, 0, 0, 0, 0});
    CHECK(tl::column<Index>(packed, "segments") == List{1, 1, 1, 2, 1, 1, 1, 1, 1, 2, 0, 0});
}

TEST_CASE("both fits keep each token once and in its order, and take as many rows as they should") {
    for (int round = 0; round < 60; ++round) {
        INFO("round " << round);
        tl::Rng rng(round);
        const Index row_length = 1 + rng.below(24);
        const List lengths = random_lengths(rng, rng.below(40), 1 + rng.below(60));
        const tl::AnyDataset data = round % 2 == 0 ? sequences(lengths) : generated_sequences(lengths);
        const Tokens all = tl::column<std::int32_t>(data, "tokens");
        for (const tl::Fit fit : {tl::Fit::cut, tl::Fit::best}) {
            const auto rows =
                pieces_of(tl::pack_sequences(data, "tokens", {.length = row_length, .fit = fit, .seed = round}));
            CHECK(std::ssize(rows) == (fit == tl::Fit::best ? rows_of_best_fit(lengths, row_length)
                                                            : (std::ssize(all) + row_length - 1) / row_length));
            Tokens seen;
            for (const std::vector<Tokens>& row : rows)
                for (const Tokens& piece : row) {
                    REQUIRE(piece.back() - piece.front() + 1 == std::ssize(piece));
                    REQUIRE(std::is_sorted(piece.begin(), piece.end()));
                    const Index whole = lengths[piece.front() / 1000];
                    if (fit == tl::Fit::best && whole <= row_length) REQUIRE(std::ssize(piece) == whole);
                    seen.insert(seen.end(), piece.begin(), piece.end());
                }
            std::sort(seen.begin(), seen.end());
            CHECK(seen == all);
        }
    }
}

TEST_CASE("a seed decides the packing, and keeps giving the same one") {
    const tl::AnyDataset data = sequences({2, 2, 2, 2, 5, 1, 3, 3});
    const auto firsts = [&](tl::Fit fit, int seed) {
        List samples;
        for (const std::vector<Tokens>& row :
             pieces_of(tl::pack_sequences(data, "tokens", {.length = 4, .fit = fit, .seed = seed})))
            for (const Tokens& piece : row) samples.push_back(piece[0] / 1000);
        return samples;
    };
    // These are from a separate program in Python. Users' seeds depend on them.
    CHECK(firsts(tl::Fit::cut, 1) == List{0, 2, 1, 5, 3, 3, 4, 4, 6, 6, 7});
    CHECK(firsts(tl::Fit::best, 1) == List{1, 2, 5, 7, 6, 4, 3, 0, 4});
    CHECK(firsts(tl::Fit::cut, 2) != firsts(tl::Fit::cut, 1));
    CHECK(firsts(tl::Fit::best, 2) != firsts(tl::Fit::best, 1));
}

TEST_CASE("entries of several values are packed whole, and each piece draws for itself") {
    const tl::AnyDataset frames = tl::generate(3, {{"x", DType::i64, {tl::variable, 2}}}, [](Index i, tl::Row row) {
        const std::span<Index> values = row.resize<Index>("x", 1);
        values[0] = i + 1;
        values[1] = row.rng().below(Index{1} << 40);
    });
    const tl::AnyDataset packed = tl::pack_sequences(frames, "x", {.length = 4, .fit = tl::Fit::cut});
    CHECK(packed.schema()[0].shape == tl::Shape{4, 2});
    const List row = tl::column<Index>(packed, "x");
    CHECK(List{row[0], row[2], row[4], row[6], row[7]} == List{1, 2, 3, 0, 0});
    CHECK(std::set<Index>{row[1], row[3], row[5]}.size() == 3);
}

TEST_CASE("pack_sequences names what it cannot pack") {
    const tl::AnyDataset data = sequences({1, 2});
    CHECK_ERROR("the length is 0", tl::pack_sequences(data, "tokens", {}));
    CHECK_ERROR("there is no field \"ids\"", tl::pack_sequences(data, "ids", {.length = 4}));
    CHECK_ERROR("has a fixed shape", tl::pack_sequences(counting(2), "x", {.length = 4}));
    CHECK_ERROR("two fields are named \"segments\"",
                tl::pack_sequences(sequences({1}, "segments"), "segments", {.length = 4}));

    const tl::AnyDataset shrinking = tl::generate(1, {{"x", DType::u8, {tl::variable}}}, [](Index, tl::Row row) {
        row.resize<std::uint8_t>("x", row.epoch() == 0 ? 3 : 2);
        if (row.epoch() == 2) row.reject("it is bad now");
    });
    DataLoader loader(tl::pack_sequences(shrinking, "x", {.length = 4}));
    CHECK(loader.next().size() == 1);
    CHECK_ERROR("sample 0 has 2 entries of \"x\" now", loader.next());
    CHECK_ERROR("is rejected: it is bad now", loader.next());
}

TEST_CASE("a state is refused for the same sequences packed with another seed") {
    const tl::AnyDataset data = sequences(List(100, 4));
    const auto loader_of = [&](const tl::PackOptions& options) {
        return DataLoader(tl::pack_sequences(data, "tokens", options), {.workers = 0});
    };
    const tl::LoaderState state = tl::LoaderState::parse(loader_of({.length = 8, .seed = 1}).state().to_string());
    CHECK_NOTHROW(loader_of({.length = 8, .seed = 1}).restore(state));
    CHECK_ERROR("pack_sequences", loader_of({.length = 8, .seed = 2}).restore(state));
    CHECK_ERROR("pack_sequences", loader_of({.length = 8, .fit = tl::Fit::cut, .seed = 1}).restore(state));
}
