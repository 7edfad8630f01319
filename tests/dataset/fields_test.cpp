// What select, rename, windows, map_rows, transformed, filter_rows and column read, draw and refuse.
#include "support/step_oracle.hpp"
#include "support/warnings.hpp"

#include <atomic>
#include <set>

namespace fields_test {

/// Counts the samples that it is asked for.
tl::AnyDataset costly(Index size, const char* name, std::atomic<Index>& reads) {
    return tl::generate(size, {{name, DType::i64, {}}}, [&reads](Index index, tl::Row row) {
        ++reads;
        row.get<Index>(0)[0] = index;
    });
}

bool is_in_memory(const tl::AnyDataset& data) { return static_cast<bool>(detail_body(data)->in_memory(0)); }

TEST_CASE("a field that nobody asks for is not read") {
    std::atomic<Index> reads = 0;
    const tl::AnyDataset both = tl::zip(costly(20, "image", reads), generated(20));
    for (const tl::AnyDataset& data :
         {both, tl::concat(both, both), tl::subset(both, {5, 1}), tl::windows(both, {.length = 3}),
          tl::rename(both, "image", "photo"), tl::transformed(both, tl::on("image", tl::scale(2)))}) {
        CHECK(one_epoch(DataLoader(tl::select(data, {"x"}))) == tl::column<Index>(data, "x"));
        CHECK(one_epoch(DataLoader(tl::select(data, {"x"}), {}, tl::Reference{})).size() >= 2);
    }
    const tl::AnyDataset labelled = tl::zip(costly(20, "image", reads), counting(20));
    CHECK(tl::filter_rows(labelled, [](tl::ConstRow row) { return row.get<Index>("x")[0] < 5; }).size() == 5);
    CHECK(tl::filter_rows(both, [](tl::ConstRow row) { return row.get<Index>("x")[0] < 5; }).size() == 5);
    CHECK(tl::split(both, 0.5, {.group = "x"}).first.size() == 10);
    CHECK(reads == 0);
}

TEST_CASE("filter_rows reads each sample once, and asks about them in order") {
    constexpr Index size = 100000;
    std::atomic<Index> reads = 0;
    List asked;
    const tl::AnyDataset odd =
        tl::filter_rows(tl::zip(costly(size, "x", reads), generated(size, 5, "y")), [&](tl::ConstRow row) {
            asked.push_back(row.get<Index>("y")[0] - 5);
            return row.get<Index>("x")[0] % 2 == 1 && row.position() == asked.back();
        });
    CHECK(reads == size);
    CHECK(asked == iota(size));
    CHECK(odd.size() == size / 2);
    CHECK(tl::filter_rows(odd, [](const tl::ConstRow&) { return false; }).size() == 0);
}

TEST_CASE("filter_rows may first ask for a field late, and what it was given before stays valid") {
    const tl::AnyDataset data = tl::zip(generated(500), generated(500, 1000, "y"));
    const tl::AnyDataset kept = tl::filter_rows(data, [](tl::ConstRow row) {
        const std::span<const Index> x = row.get<Index>("x");
        return x[0] >= 77 && row.get<Index>("y")[0] == 1000 + x[0] && x[0] == row.position();
    });
    CHECK(tl::column<Index>(kept, "x") == iota(423, 77));
}

TEST_CASE("fields in memory stay there through select, rename, windows and an ordered split") {
    const tl::AnyDataset data = tl::zip(generated(20, 0, "y"), counting(20));
    const tl::AnyDataset x = tl::rename(tl::select(data, {"x", "y"}), "x", "z");
    CHECK(is_in_memory(x));
    CHECK(is_in_memory(tl::windows(tl::split(x, 0.5, {.ordered = true}).second, {.length = 4, .stride = 3})));
    CHECK(is_in_memory(tl::windows(tl::subset(x, {4, 5, 6}), {.length = 2})));
    CHECK(is_in_memory(tl::transformed(x, tl::on("y", tl::scale(2)))));
    CHECK_FALSE(is_in_memory(data));
}

TEST_CASE("rows larger than a tile, and windows longer than one read, come whole") {
    constexpr Index width = 100000;
    const auto wide =
        tl::generate(5, {{"wide", DType::i64, {width}}, {"x", DType::i64, {}}}, [](Index index, tl::Row row) {
            row.get<Index>("wide").back() = 10 * index;
            row.get<Index>("x")[0] = index;
        });
    const auto last = [](tl::ConstRow in, tl::Row out) { out.get<Index>(0)[0] = in.get<Index>("wide").back(); };
    CHECK(tl::column<Index>(wide, "x") == iota(5));
    CHECK(tl::column<Index>(tl::map_rows(wide, {{"x", DType::i64, {}}}, last), "x") == List{0, 10, 20, 30, 40});
    CHECK(tl::column<Index>(tl::windows(generated(5002), {.length = 5000, .stride = 2}), "x") ==
          iota(5000) + iota(5000, 2));
}

TEST_CASE("a function gets aligned values from rows that are not") {
    const tl::Schema schema{{"tag", DType::u8}, {"x", DType::i64}};
    std::vector<std::byte> records(9 * 3);
    for (Index i = 0; i < 3; ++i) std::memcpy(&records[9 * i + 1], &i, sizeof i);
    const auto data =
        tl::detail::make_dataset<tl::detail::RecordDataset>(records.data(), 3, schema, List{0, 1, 9}, nullptr);
    const auto value_if_aligned = [](tl::ConstRow row) {
        const Index* x = row.get<Index>("x").data();
        return reinterpret_cast<std::uintptr_t>(x) % sizeof(Index) == 0 ? *x : -1;
    };
    const auto copy = [&](tl::ConstRow in, tl::Row out) { out.get<Index>(0)[0] = value_if_aligned(in); };
    CHECK(tl::column<Index>(tl::map_rows(data, {{"x", DType::i64, {}}}, copy), "x") == iota(3));
    CHECK(tl::filter_rows(data, [&](tl::ConstRow row) { return value_if_aligned(row) >= 0; }).size() == 3);
}

TEST_CASE("a window keeps the meaning of its samples' axes") {
    const auto window_of = [](const tl::Field& field) {
        return tl::windows(tl::generate(9, {field}, [](Index, tl::Row) {}), {.length = 4}).schema()[0];
    };
    CHECK(window_of({"x", DType::u8, {}}) == tl::Field{"x", DType::u8, {4}});
    CHECK(window_of({"x", DType::u8, {7}}) == tl::Field{"x", DType::u8, {4, 7}, "TC"});
    CHECK(window_of({"x", DType::u8, {2, 3}}) == tl::Field{"x", DType::u8, {4, 2, 3}, "THW"});
    CHECK(window_of({"x", DType::u8, {2, 3}, "TF"}) == tl::Field{"x", DType::u8, {4, 2, 3}, "UTF"});
    DataLoader loader(tl::windows(tl::array(iota(6), {3, 2}, "x"), {.length = 2}),
                      {.transforms = {tl::on("x", tl::normalize({0, 1}, {1, 2}))}});
    CHECK(values<float>(loader.next()) == std::vector<float>{0, 0, 2, 1});
}

TEST_CASE("transformed gives what its steps give one after another") {
    // Users' seeds depend on this key: the purpose 10, and then the 0 datasets with random steps around this one.
    const tl::detail::Key key = tl::detail::derive(tl::detail::epoch_key(tl::detail::Purpose{10}, 5, 0), 0);
    const NoWarnings quiet;
    for (int round = 0; round < 1000; ++round) {
        INFO("round " << round);
        tl::Rng rng(round);
        step_oracle::Samples samples(rng, step_oracle::sample_keys(key, 4));
        const tl::AnyDataset stored = samples.dataset();
        for (Index tries = rng.below(12); tries >= 0; --tries) samples.add_step(rng);
        // The two parts of the concat get rows that are not adjacent.
        const tl::AnyDataset data = tl::transformed(stored, samples.transform);
        const tl::AnyDataset parts = tl::concat(tl::subset(data, {0, 2, 3}), tl::subset(data, {1}));
        DataLoader loader(parts, {.batch_size = 4, .sampler = tl::Indices{{0, 3, 1, 2}}, .seed = 5, .workers = 0});
        REQUIRE(loader.schema()[0] == samples.field);
        REQUIRE(step_oracle::as_doubles(loader.next()) == samples.values);
    }
}

/// The share of the pairs {0, 1} that come mirrored in one epoch.
double share_mirrored(const tl::AnyDataset& data, const std::vector<tl::Transform>& transforms = {}) {
    const List all = one_epoch(DataLoader(data, {.batch_size = 77, .transforms = transforms}));
    Index mirrored = 0;
    for (std::size_t i = 0; i < all.size(); i += 2) mirrored += all[i];
    return 2 * static_cast<double>(mirrored) / static_cast<double>(all.size());
}

/// Hides the dataset inside it.
struct Opaque {
    Index size() const { return inner.size(); }
    tl::Schema schema() const { return inner.schema(); }
    void read(std::span<const Index> indices, tl::Rows rows) const { inner.read(indices, rows); }

    tl::AnyDataset inner;
};

TEST_CASE("two flips never cancel, and an image and its mask still share theirs") {
    const tl::AnyDataset pairs = tl::subset(tl::array(iota(2), {1, 1, 2}, "x"), List(2000, 0));
    const tl::Transform flip = tl::on("x", tl::random_flip());
    const tl::AnyDataset once = tl::transformed(pairs, flip);
    const doctest::Approx half = doctest::Approx(0.5).epsilon(0.03);
    CHECK(share_mirrored(once) == half);
    CHECK(share_mirrored(once, {flip}) == half);
    CHECK(share_mirrored(tl::transformed(once, flip)) == half);
    CHECK(share_mirrored(tl::transformed(Opaque{once}, flip)) == half);
    CHECK(share_mirrored(tl::transformed(tl::pack(once), flip)) == half);
    CHECK(share_mirrored(tl::transformed(tl::zip(tl::pack(once), counting(2000, 0, "y")), flip)) == half);

    const tl::AnyDataset image = tl::transformed(once, tl::on("x", tl::scale(1), tl::cast(DType::i64)));
    DataLoader loader(tl::zip(image, tl::rename(once, "x", "mask")), {.batch_size = 2000});
    const tl::Batch<> batch = loader.next();
    CHECK(xs(batch) == values<Index>(batch, "mask"));
    CHECK(xs(batch) != xs(loader.next()));
}

TEST_CASE("each sample of a window has draws of its own, whatever the batch size") {
    const auto drawn = tl::generate(60, {{"x", DType::i64, {}}, {"at", DType::i64, {}}}, [](Index, tl::Row row) {
        row.get<Index>("x")[0] = static_cast<Index>(row.rng()());
        row.get<Index>("at")[0] = row.position();
    });
    const tl::AnyDataset windows = tl::windows(drawn, {.length = 11});
    const List all = one_epoch(DataLoader(windows, {.batch_size = 50}));
    CHECK(std::set<Index>(all.begin(), all.end()).size() == 50 * 11);
    CHECK(one_epoch(DataLoader(windows, {.batch_size = 7})) == all);
    CHECK(one_epoch(DataLoader(windows, {.batch_size = 7}), "at").back() == 49);

    const tl::AnyDataset pairs = tl::subset(tl::array(iota(2), {1, 1, 2}, "x"), List(2000, 0));
    const tl::AnyDataset one_clip =
        tl::windows(tl::transformed(pairs, tl::on("x", tl::random_flip())), {.length = 2000});
    CHECK(share_mirrored(one_clip) == doctest::Approx(0.5).epsilon(0.03));
}

TEST_CASE("a mapped row has the epoch, the position and the draws of a generated one") {
    const tl::Schema schema{{"x", DType::i64, {3}}};
    const auto describe = [](tl::Row row) {
        const List facts{row.epoch(), row.position(), row.rng(4).below(1000000)};
        std::copy(facts.begin(), facts.end(), row.get<Index>(0).begin());
    };
    const auto second_epoch = [](const tl::AnyDataset& data) {
        DataLoader loader(data, {.batch_size = 4, .sampler = tl::Shuffle{}, .seed = 3, .shard = {1, 2}});
        loader.set_epoch(1);
        return one_epoch(loader);
    };
    const tl::AnyDataset plain = tl::generate(30, schema, [&](Index, tl::Row row) { describe(row); });
    const auto copy = [](tl::ConstRow in, tl::Row out) {
        std::ranges::copy(in.get<Index>(0), out.get<Index>(0).begin());
    };
    CHECK(second_epoch(tl::map_rows(counting(30), schema, [&](tl::ConstRow, tl::Row out) { describe(out); })) ==
          second_epoch(plain));
    CHECK(second_epoch(tl::map_rows(plain, schema, copy)) == second_epoch(plain));
}

TEST_CASE("column widens a type where no value can change") {
    const tl::AnyDataset bytes = tl::array(std::vector<std::int8_t>{-128, 0, 5, 127}, {2, 2}, "x");
    CHECK(tl::column<Index>(bytes, "x") == List{-128, 0, 5, 127});
    CHECK(tl::column<float>(bytes, "x") == std::vector<float>{-128, 0, 5, 127});
    CHECK(tl::column<Index>(counting(2, INT64_MAX - 2), "x") == List{INT64_MAX - 2, INT64_MAX - 1});
    CHECK(tl::column<Index>(counting(0), "x").empty());
    CHECK_ERROR("the field is i8, which does not fit that type. Ask for std::int8_t",
                tl::column<std::uint64_t>(bytes, "x"));
    CHECK_ERROR("1 TiB", tl::column<Index>(generated(Index{1} << 50), "x"));
}

TEST_CASE("misuse gets an error that names the cause") {
    const tl::AnyDataset data = tl::zip(counting(5), generated(5, 0, "y"));
    CHECK_ERROR("select: there is no field \"z\". The dataset has \"x\", \"y\"", tl::select(data, {"x", "z"}));
    CHECK_ERROR("select: \"x\" is listed twice", tl::select(data, {"x", "y", "x"}));
    CHECK_ERROR("select: the list is empty", tl::select(data, {}));
    CHECK_ERROR("rename: there is no field \"z\"", tl::rename(data, "z", "w"));
    CHECK_ERROR("rename: there is a field \"y\" already", tl::rename(data, "x", "y"));
    CHECK_ERROR("has no name", tl::rename(data, "x", ""));
    CHECK_ERROR("column: there is no field \"z\"", tl::column<Index>(data, "z"));
    CHECK_ERROR("on(\"z\", ...): there is no such field", tl::transformed(data, {tl::on("z", tl::scale(2))}));
    CHECK_ERROR("sample 3 (epoch 0, position 3): \"y\" holds the label 3",
                tl::pack(tl::transformed(data, tl::on("y", tl::one_hot(3)))));
    CHECK_ERROR("a window of length 6 is longer than the data, which has 5", tl::windows(data, {.length = 6}));
    CHECK_ERROR("the length is 0", tl::windows(data, {}));
    CHECK_ERROR("the stride is 0", tl::windows(data, {.length = 2, .stride = 0}));
    CHECK(tl::windows(data, {.length = 2, .stride = INT64_MAX}).size() == 1);

    const auto as_float = [](tl::ConstRow in, tl::Row) { in.get<float>("x"); };
    CHECK_ERROR("two fields are named \"x\"", tl::map_rows(data, {{"x"}, {"x"}}, as_float));
    CHECK_ERROR("reading sample 0 (epoch 0, position 0) failed: row.get<float>(\"x\"): the field is i64",
                tl::pack(tl::map_rows(data, {{"x"}}, as_float)));
    CHECK_ERROR("row.get(\"z\"): there is no such field",
                tl::filter_rows(data, [](tl::ConstRow row) { return row.get<Index>("z").empty(); }));
}

TEST_CASE("programs that unpack the stats still get seven members") {
    tl::LoaderStats stats{1, 2, 3, 4, 5, 6, tl::Residency::device};
    auto& [batches, samples, wait, caller, workers, slots, residency] = stats;
    static_assert(std::same_as<decltype(workers), int>);
    batches = 7;
    CHECK(stats.batches == 7);
    CHECK(
        (samples == 2 && wait == 3 && caller == 4 && workers == 5 && slots == 6 && residency == tl::Residency::device));
    const auto [first, second, third, fourth, fifth, sixth, seventh] = tl::LoaderStats{stats};
    CHECK((first == 7 && second == 2 && third == 3 && fourth == 4 && fifth == 5 && sixth == 6 && seventh == residency));
}

} // namespace fields_test
