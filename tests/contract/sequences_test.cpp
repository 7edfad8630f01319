// Variable fields in a batch: end to end, truncated, padded and pushed.
#include "support/architectures.hpp"
#include "support/random_steps.hpp"
#include "support/sequences.hpp"

namespace {

template <class Arch> tl::Batch<> first_batch(const tl::AnyDataset& data, std::vector<tl::Transform> transforms) {
    return on_host(Loader<Arch>(data, {.batch_size = data.size(), .transforms = std::move(transforms)}).next());
}

} // namespace

TEST_CASE_TEMPLATE("a variable field comes end to end, with its offsets and lengths", Arch, ARCHITECTURES) {
    const List lengths{2, 0, 3, 1, 0};
    for (const tl::AnyDataset& data : {sequences(lengths), generated_sequences(lengths)}) {
        const tl::Batch<> batch = first_batch<Arch>(tl::zip(counting(5), data), {});
        CHECK(batch.schema()[1] == tl::Field{"tokens", DType::i32, {tl::variable}});
        CHECK(batch.get<std::int32_t>("tokens").shape() == tl::Shape{6});
        CHECK(values<std::int32_t>(batch, "tokens") == Tokens{1, 2, 2001, 2002, 2003, 3001});
        CHECK(as_list(batch.offsets("tokens")) == List{0, 2, 2, 5, 6, 6});
        CHECK(as_list(batch.lengths("tokens")) == lengths);
        CHECK(batch.field("tokens", tl::FieldPart::offsets).data == batch.offsets("tokens").data());
        CHECK(batch.field("tokens", tl::FieldPart::lengths).shape == tl::Shape{5});
        CHECK(xs(batch) == iota(5));
        CHECK_ERROR("batch.offsets: \"x\" i64 [] has a fixed shape", batch.offsets("x"));
    }
}

TEST_CASE_TEMPLATE("shuffled epochs of sequences are whole with any workers, as slots and clones grow", Arch,
                   ARCHITECTURES) {
    tl::Rng rng(1);
    List lengths = random_lengths(rng, 61, 40);
    lengths[17] = 3000;
    for (const int workers : {0, 3})
        for (const tl::AnyDataset& data : {sequences(lengths), generated_sequences(lengths)}) {
            Loader<Arch> loader(data, {.batch_size = 7, .sampler = tl::Shuffle{}, .workers = workers, .slots = 2});
            std::vector<tl::Batch<Arch>> clones;
            for (int epoch = 0; epoch < 2; ++epoch)
                for (auto& batch : loader) clones.push_back(batch.clone());
            CHECK(clones.size() == 18);
            for (const tl::Batch<Arch>& clone : clones)
                CHECK(rows_of(clone) == expected_samples(lengths, {clone.indices().begin(), clone.indices().end()}));
        }
}

TEST_CASE_TEMPLATE("pad makes rows of one length, on either side, with a mask", Arch, ARCHITECTURES) {
    const tl::AnyDataset data = sequences({1, 0, 5});
    const tl::Step truncate = tl::truncate(3);

    tl::Batch<> batch = first_batch<Arch>(data, {tl::on("tokens", truncate, tl::pad())});
    CHECK(batch.get<std::int32_t>("tokens").shape() == tl::Shape{3, 3});
    CHECK(values<std::int32_t>(batch, "tokens") == Tokens{1, 0, 0, 0, 0, 0, 2001, 2002, 2003});
    CHECK(as_list(batch.lengths("tokens")) == List{1, 0, 3});
    CHECK(as_list(batch.offsets("tokens")) == List{0, 1, 1, 4});

    batch = first_batch<Arch>(
        data, {tl::on("tokens", truncate, tl::pad({.value = -9, .multiple = 2, .left = true, .mask = "mask"}))});
    CHECK(values<std::int32_t>(batch, "tokens") == Tokens{-9, -9, -9, 1, -9, -9, -9, -9, -9, 2001, 2002, 2003});
    CHECK(batch.schema()[1] == tl::Field{"mask", DType::u8, {tl::variable}});
    CHECK(batch.get<std::uint8_t>("mask").shape() == tl::Shape{3, 4});
    CHECK(values<std::uint8_t>(batch, "mask") == std::vector<std::uint8_t>{0, 0, 0, 1, 0, 0, 0, 0, 0, 1, 1, 1});

    batch = first_batch<Arch>(data, {tl::on("tokens", tl::pad({.length = 6, .value = 7, .mask = "mask"}))});
    CHECK(batch.schema() == tl::Schema{{"tokens", DType::i32, {6}}, {"mask", DType::u8, {6}}});
    CHECK(values<std::int32_t>(batch, "tokens") ==
          Tokens{1, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 2001, 2002, 2003, 2004, 2005, 7});
    CHECK(as_list(batch.lengths("mask")) == List{1, 0, 5});
}

TEST_CASE_TEMPLATE("value steps work on each entry, and those after pad on the padding too", Arch, ARCHITECTURES) {
    const tl::AnyDataset frames =
        tl::ragged(std::vector<std::uint8_t>{10, 20, 30, 40, 50, 60}, List{0, 2, 3}, "x", {2});
    const tl::Step normalize = tl::normalize({10, 20}, {2, 4});
    tl::Batch<> batch = first_batch<Arch>(frames, {tl::on("x", normalize)});
    CHECK(batch.get<float>("x").shape() == tl::Shape{3, 2});
    CHECK(values<float>(batch) == std::vector<float>{0, 0, 10, 5, 20, 10});
    CHECK(values<float>(first_batch<Arch>(frames, {tl::on("x", normalize, tl::pad({.value = 2}))})) ==
          std::vector<float>{0, 0, 10, 5, 20, 10, 2, 2});
    batch = first_batch<Arch>(frames, {tl::on("x", tl::pad({.value = 2}), normalize)});
    CHECK(batch.get<float>("x").shape() == tl::Shape{2, 2, 2});
    CHECK(values<float>(batch) == std::vector<float>{0, 0, 10, 5, 20, 10, -4, -4.5});

    const tl::AnyDataset labels = tl::ragged(List{2, 0, 1}, List{0, 1, 3}, "x");
    CHECK(values<float>(first_batch<Arch>(labels, {tl::on("x", tl::one_hot(3), tl::pad())})) ==
          std::vector<float>{0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0});
    CHECK(values<float>(first_batch<Arch>(labels, {tl::on("x", tl::pad({.value = 1}), tl::one_hot(3))})) ==
          std::vector<float>{0, 0, 1, 0, 1, 0, 1, 0, 0, 0, 1, 0});
    CHECK_ERROR("sample 0 (epoch 0, position 0): \"x\" holds the label 2",
                first_batch<Arch>(labels, {tl::on("x", tl::one_hot(2))}));
    CHECK_ERROR("sample 0 (epoch 0, position 0): \"x\" holds the label 4",
                first_batch<Arch>(labels, {tl::on("x", tl::scale(2), tl::one_hot(3))}));
    CHECK_ERROR("one_hot(3) has no class for pad's value, -100",
                Loader<Arch>(labels, {.transforms = {tl::on("x", tl::pad({.value = -100}), tl::one_hot(3))}}));
}

TEST_CASE_TEMPLATE("the rows of Tail::pad are empty, and a rank may have no rows or only empty ones", Arch,
                   ARCHITECTURES) {
    const std::vector<tl::Transform> padded{tl::on("tokens", tl::pad({.value = 5, .mask = "mask"}))};
    const tl::AnyDataset data = sequences({2, 0});
    CHECK(rows_of(Loader<Arch>(data, {.batch_size = 3, .tail = tl::Tail::pad}).next()) ==
          std::vector<Tokens>{{1, 2}, {}, {}});
    tl::Batch<> batch =
        on_host(Loader<Arch>(data, {.batch_size = 3, .transforms = padded, .tail = tl::Tail::pad}).next());
    CHECK(values<std::int32_t>(batch, "tokens") == Tokens{1, 2, 5, 5, 5, 5});
    CHECK(values<std::uint8_t>(batch, "mask") == std::vector<std::uint8_t>{1, 1, 0, 0, 0, 0});

    batch = on_host(Loader<Arch>(data, {.transforms = padded, .shard = {1, 3}}).next());
    CHECK(batch.get<std::int32_t>("tokens").shape() == tl::Shape{1, 0});
    batch = on_host(Loader<Arch>(data, {.transforms = padded, .shard = {2, 3}}).next().clone());
    CHECK(batch.get<std::int32_t>("tokens").shape() == tl::Shape{0, 0});
    CHECK(as_list(batch.offsets("tokens")) == List{0});
}

TEST_CASE_TEMPLATE("a sample that is too long to pad, or for a batch's offsets, is named at its batch's turn", Arch,
                   ARCHITECTURES) {
    Loader<Arch> loader(sequences({1, 4, 2}),
                        {.transforms = {tl::on("tokens", tl::pad({.length = 3, .multiple = 8}))}});
    CHECK(loader.next().size() == 1);
    CHECK_ERROR("sample 1 (epoch 0, position 1): \"tokens\" has 4 entries, but pad's length is 3", loader.next());
    CHECK(loader.next().indices()[0] == 2);

    // The one sample is never read, because the batch is refused before anything is allocated for it.
    const std::vector<std::uint8_t> megabyte(1 << 20);
    const tl::AnyDataset repeated = tl::subset(tl::ragged(megabyte, List{0, 1 << 20}, "x"), List(2049, 0));
    CHECK_ERROR("sample 2047 (epoch 0, position 2047): with its 1048576 entries, the batch's \"x\" is over the limit "
                "of 2^31 - 1",
                Loader<Arch>(repeated, {.batch_size = 2049, .workers = 0}).next());
    const tl::AnyDataset one_long = tl::subset(tl::ragged(megabyte, List{0, 0, 1 << 20}, "x"), List(2048, 0) + List{1});
    CHECK_ERROR(
        "sample 2048 (epoch 0, position 2048): with its 1048576 entries",
        Loader<Arch>(one_long, {.batch_size = 2049, .transforms = {tl::on("x", tl::pad())}, .workers = 0}).next());
}

TEST_CASE_TEMPLATE("a rejected sequence is replaced whole", Arch, ARCHITECTURES) {
    const List lengths{3, 9, 0, 4, 6, 1};
    const tl::AnyDataset rejecting = tl::generate(6, {{"y", DType::u8, {}}}, [](Index i, tl::Row row) {
        if (i == 1) row.reject("it is bad");
    });
    const auto batch = Loader<Arch>(tl::zip(generated_sequences(lengths), rejecting),
                                    {.batch_size = 6, .bad_samples = tl::BadSamples::replace})
                           .next();
    CHECK(batch.indices()[1] != 1);
    CHECK(rows_of(batch) == expected_samples(lengths, {batch.indices().begin(), batch.indices().end()}));
}

TEST_CASE_TEMPLATE("random variable fields and steps give Reference's bytes", Arch, OPTIMISED_ARCHITECTURES) {
    for (int round = 0; round < RANDOM_ROUNDS / 5; ++round) {
        INFO("round " << round);
        tl::Rng rng(round);
        const Index size = 1 + rng.below(7);
        tl::LoaderOptions options{.batch_size = 1 + rng.below(5),
                                  .sampler = tl::Shuffle{},
                                  .tail = pick(rng, {tl::Tail::keep, tl::Tail::pad}),
                                  .workers = pick(rng, {0, 2}),
                                  .slots = 2};
        const auto part = [&](const char* name) {
            const tl::Field entry{name, static_cast<DType>(rng.below(12)),
                                  pick(rng, {tl::Shape{}, tl::Shape{3}, tl::Shape{2, 5}})};
            options.transforms.push_back(random_sequence_steps(rng, entry));
            return sequences_from_entries(random_values(rng, entry, size * 70, false), random_lengths(rng, size, 70));
        };
        const tl::AnyDataset first = part("a");
        const tl::AnyDataset data = tl::zip(first, counting(size), part("b"));
        Loader<Reference> oracle(data, options);
        Loader<Arch> loader(data, options);
        for (int taken = 0; taken < 3; ++taken) REQUIRE(bytes(loader.next()) == bytes(oracle.next()));
    }
}

TEST_CASE_TEMPLATE("long sequences go through several stages in parts, and are padded in several pieces", Arch,
                   OPTIMISED_ARCHITECTURES) {
    const std::vector<tl::Transform> steps{
        tl::on("tokens", tl::scale(0.5), tl::cast(DType::i16), tl::scale(3), tl::pad({.value = 1, .mask = "mask"}))};
    const tl::AnyDataset data = sequences({20001, 3});
    CHECK(bytes(first_batch<Arch>(data, steps)) == bytes(first_batch<Reference>(data, steps)));
}

TEST_CASE_TEMPLATE("pushed samples may have any length", Arch, ARCHITECTURES) {
    tl::PushLoader<Arch> loader({{"tokens", DType::i32, {tl::variable}}, {"x", DType::i64, {}}},
                                {.batch_size = 2, .slots = 2});
    const List lengths{40000, 0, 3, 1, 0, 0, 9, 2, 5, 7};
    for (Index first = 0; first < 10; first += 2) {
        for (const Index sample : {first, first + 1}) CHECK(loader.push({tokens_of(sample, lengths[sample]), sample}));
        const auto batch = loader.next();
        CHECK(rows_of(*batch) == expected_samples(lengths, {first, first + 1}));
        CHECK(xs(*batch) == List{first, first + 1});
    }
    CHECK_ERROR("takes up to 2^31 - 1 whole entries of 4 bytes", loader.push({List{1, 2}, Index{0}}));
    const std::vector<std::byte> odd(7);
    CHECK_ERROR("not 7 bytes", loader.push({std::span<const std::byte>(odd), Index{0}}));
}

TEST_CASE_TEMPLATE("ByLength's batches are the same on every architecture and with any workers", Arch,
                   OPTIMISED_ARCHITECTURES) {
    tl::Rng rng(3);
    const tl::AnyDataset data = generated_sequences(random_lengths(rng, 90, 30));
    for (const int workers : {0, 3}) {
        const tl::LoaderOptions options{.batch_size = 9,
                                        .sampler = tl::Shuffle{},
                                        .transforms = {tl::on("tokens", tl::pad({.multiple = 4}))},
                                        .workers = workers,
                                        .batching = tl::ByLength{.field = "tokens", .budget = 100, .window = 40}};
        Loader<Reference> oracle(data, options);
        Loader<Arch> loader(data, options);
        for (int taken = 0; taken < 40; ++taken) REQUIRE(bytes(loader.next()) == bytes(oracle.next()));
    }
}
