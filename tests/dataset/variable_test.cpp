// Variable fields in shapes, in users' rows and through the functions of datasets.
#include "support/sequences.hpp"
#include "support/warnings.hpp"

#include <thread>

namespace {

const List some_lengths{3, 0, 5, 1, 0, 2};
const tl::Field tokens_field{"tokens", DType::i32, {tl::variable}};

/// Appends an end token to each sample of the dataset that it wraps, and negates the first.
struct WithEndToken {
    tl::AnyDataset inner;

    Index size() const { return inner.size(); }
    tl::Schema schema() const { return inner.schema(); }
    void read(std::span<const Index> indices, tl::Rows rows) const {
        inner.read(indices, rows);
        for (std::size_t k = 0; k < rows.size(); ++k) {
            const std::span<std::int32_t> old = rows[k].get<std::int32_t>("tokens");
            if (!old.empty()) old[0] = -old[0];
            rows[k].resize<std::int32_t>("tokens", std::ssize(old) + 1).back() = 99;
        }
    }
};

/// Fills each row of a batch on a thread of its own, and leaves the empty ones alone.
struct Threaded {
    Index size() const { return std::ssize(some_lengths); }
    tl::Schema schema() const { return {tokens_field}; }
    void read(std::span<const Index> indices, tl::Rows rows) const {
        std::vector<std::jthread> threads;
        for (std::size_t k = 0; k < rows.size(); ++k)
            threads.emplace_back([=] {
                const Tokens tokens = tokens_of(indices[k], some_lengths[indices[k]]);
                if (!tokens.empty())
                    std::ranges::copy(tokens, rows[k].resize<std::int32_t>(0, std::ssize(tokens)).begin());
            });
    }
};

} // namespace

TEST_CASE("a variable shape has no first extent and no count of elements") {
    constexpr tl::Shape shape{tl::variable, 80};
    static_assert(shape.is_variable() && shape.rank() == 2 && shape[1] == 80);
    static_assert(!tl::Shape{}.is_variable() && !tl::Shape{0, 80}.is_variable());
    CHECK(to_string(shape) == "[variable, 80]");
    CHECK(shape != tl::Shape{0, 80});
    CHECK_ERROR("its first axis varies", shape.elements());
    CHECK_ERROR("its first axis varies", shape[0]);
    CHECK_ERROR("axis 0 is -1", tl::Shape{-1});
    CHECK_ERROR("axis 1 is -1", tl::Shape{tl::variable, -1});
    CHECK_ERROR("Its other axes cannot be 0",
                tl::generate(1, {{"x", DType::u8, {tl::variable, 0}}}, [](Index, tl::Row) {}));
}

TEST_CASE("ragged borrows or owns, takes offsets of any integer type, and names the sample whose offsets are wrong") {
    Tokens borrowed{1, 2, 3};
    const std::vector<std::uint32_t> offsets{0, 1, 3};
    const tl::AnyDataset data = tl::ragged(borrowed, offsets, "tokens");
    borrowed[0] = 7;
    CHECK(samples_of(data) == std::vector<Tokens>{{7}, {2, 3}});
    CHECK(samples_of(tl::ragged(Tokens{1, 2, 3}, Tokens{1, 2}, "tokens")) == std::vector<Tokens>{{2}});
    CHECK(tl::ragged(Tokens{}, List{0}, "tokens").size() == 0);
    CHECK(tl::ragged(Tokens(6), List{0, 2}, "x", {3}, "TC").schema()[0] ==
          tl::Field{"x", DType::i32, {tl::variable, 3}, "TC"});

    CHECK_ERROR("ragged \"x\": the offsets go backwards at sample 1, from 2 to 1",
                tl::ragged(borrowed, List{0, 2, 1}, "x"));
    CHECK_ERROR("sample 1 ends at the offset 4, but the values have 3", tl::ragged(borrowed, List{0, 2, 4}, "x"));
    CHECK_ERROR("sample 0 starts at the offset -1", tl::ragged(borrowed, List{-1, 3}, "x"));
    CHECK_ERROR("there are no offsets", tl::ragged(borrowed, List{}, "x"));
    CHECK_ERROR("no whole number of entries of [2]", tl::ragged(borrowed, List{0, 1}, "x", {2}));
    CHECK_ERROR("only a first axis may vary", tl::ragged(borrowed, List{0, 3}, "x", {tl::variable}));
    CHECK_ERROR("use ragged", tl::array(borrowed, {tl::variable}, "x"));
}

TEST_CASE("ragged warns of offsets that leave entries out at one end") {
    CHECK_WARNING("the last 2 entries are in no sample", tl::ragged(Tokens{1, 2, 3}, List{0, 1}, "x"));
    CHECK_WARNING("the first offset is 1", tl::ragged(Tokens{1, 2, 3}, List{1, 3}, "x"));
    CHECK_NO_WARNING(tl::ragged(Tokens{1, 2, 3}, List{0, 3}, "x"));
}

TEST_CASE("a user's dataset may resize rows from threads, leave them empty, or edit those of another") {
    CHECK(samples_of(Threaded{}) == expected_samples(some_lengths, iota(6)));
    const tl::AnyDataset inner = sequences({2, 0});
    CHECK(samples_of(WithEndToken{inner}) == std::vector<Tokens>{{-1, 2, 99}, {99}});
    CHECK(samples_of(inner) == std::vector<Tokens>{{1, 2}, {}});
}

TEST_CASE("resize keeps old entries and zeroes new ones, and refuses what it cannot do") {
    const auto made_by = [](auto function) {
        return samples_of(
            tl::generate(1, {tokens_field, {"x", DType::i32, {2}}}, [=](Index, tl::Row row) { function(row); }));
    };
    CHECK(made_by([](tl::Row row) {
              std::ranges::fill(row.resize<std::int32_t>("tokens", 3), 5);
              row.resize<std::int32_t>("tokens", 1);
              row.resize<std::int32_t>("tokens", 2);
          }) == std::vector<Tokens>{{5, 0}});
    CHECK_ERROR("has a fixed shape", made_by([](tl::Row row) { row.resize<std::int32_t>("x", 2); }));
    CHECK_ERROR("the field is i32", made_by([](tl::Row row) { row.resize<float>("tokens", 2); }));
    CHECK_ERROR("reading sample 0", made_by([](tl::Row row) { row.resize<std::int32_t>("tokens", -1); }));
    CHECK_ERROR("from 0 to 2^31 - 1 entries",
                made_by([](tl::Row row) { row.resize<std::int32_t>("tokens", Index{1} << 31); }));
}

TEST_CASE("each function of datasets carries a variable field") {
    const std::vector<Tokens> all = expected_samples(some_lengths, iota(6));
    for (const tl::AnyDataset& part : {sequences(some_lengths), generated_sequences(some_lengths)}) {
        const tl::AnyDataset data = tl::zip(counting(6), part, generated_sequences(iota(6), "other"));
        CHECK(samples_of(tl::subset(data, {5, 1, 2, 2})) == expected_samples(some_lengths, {5, 1, 2, 2}));
        CHECK(samples_of(tl::subset(tl::concat(data, data), {11, 0, 8})) == expected_samples(some_lengths, {5, 0, 2}));
        CHECK(samples_of(tl::select(data, {"tokens"})) == all);
        CHECK(samples_of(tl::rename(data, "tokens", "ids"), "ids") == all);
        CHECK(samples_of(tl::without_bad_samples(data)) == all);
        CHECK(samples_of(tl::pack(data)) == all);
        CHECK(samples_of(tl::pack(data), "other") == expected_samples(iota(6), iota(6)));
        CHECK(one_epoch(DataLoader(tl::pack(data))) == iota(6));
        CHECK(tl::lengths(data, "tokens") == some_lengths);
        CHECK(tl::column<Index>(data, "tokens") == List{1, 2, 3, 2001, 2002, 2003, 2004, 2005, 3001, 5001, 5002});

        const auto is_long = [](tl::ConstRow row) {
            return row.get<std::int32_t>("tokens").size() > 1 && row.get<std::int32_t>("tokens")[1] > 2;
        };
        CHECK(samples_of(tl::filter_rows(data, is_long)) == expected_samples(some_lengths, {2, 5}));
        for (const tl::AnyDataset& side : {tl::split(data, 0.5).first, tl::kfold(data, 3)[1].second})
            CHECK(samples_of(side) == expected_samples(some_lengths, tl::column<Index>(side, "x")));

        const tl::AnyDataset reversed =
            tl::map_rows(data, {tokens_field, {"n", DType::i64, {}}}, [](tl::ConstRow in, tl::Row out) {
                const std::span<const std::int32_t> tokens = in.get<std::int32_t>("tokens");
                std::reverse_copy(tokens.begin(), tokens.end(),
                                  out.resize<std::int32_t>("tokens", std::ssize(tokens)).begin());
                out.get<Index>("n")[0] = std::ssize(tokens);
            });
        CHECK(samples_of(tl::select(reversed, {"tokens"}))[5] == Tokens{5002, 5001});
        CHECK(tl::column<Index>(reversed, "n") == some_lengths);
    }
}

TEST_CASE("pack holds many batches of sequences, and sequences that are all empty") {
    tl::Rng rng(1);
    const List lengths = random_lengths(rng, 1500, 900);
    CHECK(samples_of(tl::pack(generated_sequences(lengths))) == expected_samples(lengths, iota(1500)));
    CHECK(tl::lengths(tl::pack(sequences({0, 0})), "tokens") == List{0, 0});
}

TEST_CASE("transformed truncates and converts sequences, and pads them into fixed fields") {
    const tl::AnyDataset data = tl::zip(sequences({3, 0, 1}), counting(3));
    CHECK(samples_of(tl::transformed(data, {tl::on("tokens", tl::truncate(2))})) ==
          std::vector<Tokens>{{1, 2}, {}, {2001}});
    CHECK(tl::column<float>(tl::transformed(data, {tl::on("tokens", tl::scale(2))}), "tokens") ==
          std::vector<float>{2, 4, 6, 4002});

    const tl::AnyDataset fixed =
        tl::transformed(data, {tl::on("tokens", tl::truncate(2), tl::pad({.length = 2, .value = -1, .mask = "mask"}))});
    CHECK(fixed.schema() == tl::Schema{{"tokens", DType::i32, {2}}, {"x", DType::i64, {}}, {"mask", DType::u8, {2}}});
    CHECK(tl::column<Index>(fixed, "tokens") == List{1, 2, -1, -1, 2001, -1});
    CHECK(tl::column<Index>(fixed, "mask") == List{1, 1, 0, 0, 1, 0});
    CHECK(tl::column<Index>(tl::windows(fixed, {.length = 2}), "mask") == List{1, 1, 0, 0, 0, 0, 1, 0});

    CHECK_ERROR("pad has no length", tl::transformed(data, {tl::on("tokens", tl::pad())}));
    CHECK_ERROR("\"tokens\" has 3 entries, but pad's length is 2",
                tl::pack(tl::transformed(data, {tl::on("tokens", tl::pad({.length = 2}))})));
}

TEST_CASE("channel_statistics takes every entry of a variable field") {
    const tl::ChannelStatistics found =
        tl::channel_statistics(tl::ragged(List{1, 10, 3, 10, 5, 40}, List{0, 2, 2, 3}, "x", {2}), "x");
    CHECK(found.means == std::vector<double>{3, 20});
}

TEST_CASE("code that needs one shape refuses a variable field by name") {
    const tl::AnyDataset data = tl::zip(sequences(some_lengths), counting(6));
    const auto with = [&](const tl::Transform& transform) { DataLoader loader(data, {.transforms = {transform}}); };
    CHECK_ERROR("windows: \"tokens\" i32 [variable] varies in length", tl::windows(data, {.length = 2}));
    CHECK_ERROR("\"tokens\" i32 [variable] varies in length", tl::split(data, 0.5, {.stratify = "tokens"}));
    CHECK_ERROR("reshape: \"tokens\" i32 [variable] varies in length", with(tl::on("tokens", tl::reshape({1}))));
    CHECK_ERROR("random_flip: \"tokens\" i32 [variable] varies",
                with(tl::on("tokens", tl::pad({.length = 9}), tl::random_flip())));
    CHECK_ERROR("truncate: \"x\" i64 [] has a fixed shape", with(tl::on("x", tl::truncate(2))));
    CHECK_ERROR("has been padded already", with(tl::on("tokens", tl::pad(), tl::truncate(2))));
    CHECK_ERROR("two fields are named \"x\"", with(tl::on("tokens", tl::pad({.mask = "x"}))));
    CHECK_ERROR("the value -100 does not fit the field's type, which is u16",
                with(tl::on("tokens", tl::cast(DType::u16), tl::pad({.value = -100}))));
    CHECK_ERROR("the value 0.5 does not fit", with(tl::on("tokens", tl::pad({.value = 0.5}))));
    CHECK_ERROR("truncate(0)", tl::truncate(0));
    CHECK_ERROR("the multiple is 0", tl::pad({.multiple = 0}));
    CHECK_ERROR("lengths: \"x\" i64 [] has a fixed shape", tl::lengths(data, "x"));
    CHECK_ERROR("The schemas must be equal", tl::concat(sequences({1}), tl::array(Tokens{1}, {1, 1}, "tokens")));
}

TEST_CASE("a sequence that grows an entry at a time seldom moves, and new entries are zeros") {
    const tl::AnyDataset data = tl::generate(1, {{"tokens", DType::i32, {tl::variable}}}, [](Index, tl::Row row) {
        const std::int32_t* place = nullptr;
        int moves = 0;
        for (std::int32_t length = 1; length <= 1000; ++length) {
            const std::span<std::int32_t> tokens = row.resize<std::int32_t>(0, length);
            tokens.back() = length;
            moves += tokens.data() != place ? 1 : 0;
            place = tokens.data();
        }
        row.resize<std::int32_t>(0, 2);
        row.resize<std::int32_t>(0, 4).back() = moves;
    });
    CHECK(samples_of(data) == std::vector<Tokens>{{1, 2, 0, 11}});
}

TEST_CASE("a pass takes few sequences at a time, however small the samples that they are made from") {
    const tl::AnyDataset data =
        tl::map_rows(counting(100000), {{"clip", DType::u8, {tl::variable}}}, [](tl::ConstRow, tl::Row) {});
    CHECK(tl::detail::pass_options(*detail_body(data)).batch_size == 64);
}
