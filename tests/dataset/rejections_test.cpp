// How rejections pass through datasets, which samples replace them, and without_bad_samples.
#include "support/rejecting.hpp"

namespace rejections_test {

TEST_CASE("replacements are frozen for a seed, and differ by epoch") {
    DataLoader loader(rejecting(100, 40, 46), {.batch_size = 100, .seed = 42, .bad_samples = BadSamples::replace});
    const auto replacements = [&] {
        const List all = xs(loader.next());
        return List(all.begin() + 40, all.begin() + 46);
    };
    // The rule of docs/bad_samples.md, worked out here.
    List expected;
    for (Index position = 40; position < 46; ++position) {
        const auto key = tl::detail::derive(tl::detail::epoch_key(tl::detail::Purpose{9}, 42, 0), position);
        Index index = position;
        for (int attempt = 0; index >= 40 && index < 46; ++attempt) {
            REQUIRE(attempt < 4);
            const Index step = tl::detail::below(tl::detail::derive(key, attempt), 64);
            index = position + (step < 32 ? step - 32 : step - 31);
        }
        expected.push_back(index);
    }
    CHECK(replacements() == expected);
    CHECK(replacements() != expected);
}

TEST_CASE("a long bad stretch is left behind, and data that is all bad is an error") {
    const tl::LoaderOptions options{.batch_size = 500, .bad_samples = BadSamples::replace};
    for (const Index index : one_epoch(DataLoader(rejecting(5000, 1000, 3000), options)))
        REQUIRE((index < 1000 || index >= 3000));
    CHECK(one_epoch(DataLoader(rejecting(2, 0, 1), options)) == List{1, 1});
    CHECK_ERROR("sample 0 (epoch 0, position 0) is rejected: it is torn; so is every sample that was tried in its row, "
                "64 in all",
                DataLoader(rejecting(900, 0, 900), options).next());
    CHECK_ERROR("sample 0 (epoch 0, position 0) is rejected", DataLoader(rejecting(1, 0, 1), options).next());
}

TEST_CASE("an exception is no rejection") {
    const auto throwing = tl::generate(9, {{"x", DType::i64, {}}}, [](Index index, tl::Row) {
        if (index == 4) throw std::runtime_error("the disk is gone");
    });
    CHECK_ERROR("sample 4 (epoch 0, position 4) failed: the disk is gone",
                DataLoader(throwing, {.batch_size = 9, .bad_samples = BadSamples::replace}).next());
    CHECK_ERROR("the disk is gone", tl::without_bad_samples(throwing));
}

/// It checks what it sees of the rows that the dataset inside it rejects.
struct Wrapper {
    Index size() const { return inner.size(); }
    tl::Schema schema() const { return inner.schema(); }
    void read(std::span<const Index> indices, tl::Rows rows) const {
        inner.read(indices, rows);
        for (std::size_t k = 0; k < rows.size(); ++k) {
            const bool is_bad_here = is_bad(indices[k]);
            if (rows[k].is_rejected() != is_bad_here) throw std::logic_error("the mark is wrong");
            if (is_bad_here && rows[k].get<Index>(0)[0] != 0) throw std::logic_error("the row has old bytes");
        }
    }

    tl::AnyDataset inner;
};

TEST_CASE("a rejection passes through every dataset, and nothing works on the rejected row") {
    const auto refuse_bad = [](tl::ConstRow in, tl::Row out) {
        const Index x = in.get<Index>("x")[0];
        if (is_bad(x)) throw std::logic_error("a rejected sample was mapped");
        out.get<Index>("x")[0] = x;
    };
    const tl::AnyDataset data = spotty(50);
    const tl::Transform only_up_to_two = tl::on("x", tl::one_hot(3));
    for (const tl::AnyDataset& wrapped :
         {tl::AnyDataset(Wrapper{data}), tl::select(data, {"drawn"}), tl::rename(data, "x", "y"),
          tl::map_rows(data, {{"x", DType::i64, {}}}, refuse_bad), tl::transformed(data, tl::on("x", tl::scale(2))),
          tl::concat(tl::subset(data, {0, 1, 2}), tl::subset(data, iota(47, 3))), tl::windows(data, {.length = 1})}) {
        List rejected;
        for (const tl::Rejection& one :
             DataLoader(wrapped, {.batch_size = 50, .bad_samples = BadSamples::replace}).next().rejected())
            rejected.push_back(one.index);
        CHECK(rejected == List{3, 13, 23, 33, 43});
        CHECK(tl::without_bad_samples(wrapped).size() == 45);
    }
    CHECK(tl::without_bad_samples(tl::transformed(spotty(4), only_up_to_two)).size() == 3);
    CHECK(tl::column<Index>(tl::without_bad_samples(tl::windows(spotty(9), {.length = 4})), "x") ==
          List{4, 5, 6, 7, 5, 6, 7, 8});
}

TEST_CASE("without_bad_samples gives the good samples in order, and the passes that need it say so") {
    List good = iota(200000);
    std::erase_if(good, is_bad);
    CHECK(tl::column<Index>(tl::without_bad_samples(spotty(200000)), "x") == good);
    CHECK(tl::without_bad_samples(counting(7)).size() == 7);
    CHECK(tl::without_bad_samples(counting(0)).size() == 0);
    CHECK_ERROR("every one of the 5 samples is rejected", tl::without_bad_samples(rejecting(5, 0, 5)));
    CHECK_ERROR("it is torn", tl::without_bad_samples(rejecting(5, 0, 5)));
    CHECK_ERROR("use without_bad_samples", tl::pack(spotty(9)));
    CHECK_ERROR("sample 3 (", tl::column<Index>(spotty(9), "x"));
}

} // namespace rejections_test
