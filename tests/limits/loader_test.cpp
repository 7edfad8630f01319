#include "limits/limits.hpp"
#include "support/loading.hpp"

namespace loader_under_limits {

constexpr Index size = 600;

TEST_CASE("each dataset function works or throws an Error") {
    const tl::AnyDataset data = counting(size);
    const List indices = iota(size);
    const std::vector<tl::AnyDataset> parts(size, data);
    CHECK(errors_under_limits([&] { return tl::split(data, 0.5).first.size(); }) > 0);
    CHECK(errors_under_limits([&] { return tl::subset(data, indices).size(); }) > 0);
    CHECK(errors_under_limits([&] { return tl::concat(parts).size(); }) > 0);
    CHECK(errors_under_limits([&] { return tl::pack(data).size(); }) > 0);
    CHECK(errors_under_limits([&] { return static_cast<Index>(tl::channel_statistics(data, "x").means[0]); }) > 0);
}

TEST_CASE("each function that makes a pass works or throws an Error") {
    const tl::AnyDataset data = tl::generate(size, {{"x", DType::i64, {}}}, [](Index index, tl::Row row) {
        row.get<Index>(0)[0] = index % 7;
        if (index % 100 == 99) row.reject("it is torn");
    });
    const tl::AnyDataset good = tl::without_bad_samples(data);
    const auto is_small = [](tl::ConstRow row) { return row.get<Index>(0)[0] < 3; };
    const tl::AnyDataset nested = tl::windows(tl::transformed(good, tl::on("x", tl::scale(2))), {.length = 3});
    CHECK(errors_under_limits([&] { return tl::without_bad_samples(data).size(); }) > 0);
    CHECK(errors_under_limits([&] { return tl::filter_rows(good, is_small).size(); }) > 0);
    CHECK(errors_under_limits([&] { return static_cast<Index>(tl::column<float>(nested, "x").back()); }) > 0);
    CHECK(errors_under_limits([&] { return tl::split(good, 0.5, {.group = "x"}).first.size(); }) > 0);
    CHECK(errors_under_limits([&] { return tl::kfold(good, 3, {.stratify = "x"})[2].first.size(); }) > 0);
}

TEST_CASE("each sampler works or throws an Error") {
    const List numbers = iota(size);
    CHECK(errors_under_limits([&] { return tl::Weighted{numbers}.order({size, 0, 0}).size(); }) > 0);
    CHECK(errors_under_limits([&] { return tl::Indices{numbers}.order({size, 0, 0}).size(); }) > 0);
}

TEST_CASE_TEMPLATE("a loader works or throws an Error", Arch, tl::Reference, tl::Cpu) {
    const tl::AnyDataset data = tl::concat(std::vector(size, generated(2)));
    const auto epoch = [&] {
        DataLoader loader(
            data, {.batch_size = 200, .sampler = tl::BlockShuffle{1, 2}, .workers = 2, .slots = 6, .prefetch_bytes = 0},
            Arch{});
        Index sum = 0;
        tl::Batch<Arch> held[6];
        for (tl::Batch<Arch>& batch : held) {
            batch = loader.next();
            const tl::Batch<Arch> copy = batch.clone();
            for (const Index value : copy.template get<Index>("x")) sum += value;
        }
        return sum;
    };
    CHECK(errors_under_limits(epoch) > 0);
}

TEST_CASE("a PushLoader works or throws an Error") {
    const auto stream = [] {
        tl::PushLoader loader({{"x", DType::i64, {}}}, {.batch_size = 200, .shuffle_buffer = 200});
        for (Index i = 0; i < size; ++i) CHECK(loader.push({i}));
        loader.close();
        Index sum = 0;
        for (auto& batch : loader)
            for (const Index value : batch.get<Index>("x")) sum += value;
        return sum;
    };
    CHECK(errors_under_limits(stream) > 0);
}

} // namespace loader_under_limits
