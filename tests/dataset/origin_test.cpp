// Parts that do not belong together. The readers' tests check that they tell their origins.
#include "support/loading.hpp"
#include "support/warnings.hpp"

#include <tensorloader/dataset/with_origin.hpp>

namespace origin_test {

using Columns = std::vector<tl::detail::ColumnMeaning>;

tl::AnyDataset table(const Columns& columns) {
    const Index width = std::ssize(columns);
    return tl::detail::with_origin(tl::array(std::vector<float>(width), {1, width}, "x"),
                                   {.meanings = {std::make_shared<const Columns>(columns)}});
}

TEST_CASE("concat refuses a code that stands for two words") {
    const tl::AnyDataset no_yes = table({{"label", {"no", "yes"}}});
    const tl::AnyDataset no = table({{"label", {"no"}}});
    const tl::AnyDataset yes = table({{"label", {"yes"}}});
    CHECK_ERROR("0 stands for \"yes\" in part 1, but for \"no\"", tl::concat(no_yes, yes));
    CHECK_ERROR("\"other\" in part 2", tl::concat(no, no_yes, table({{"label", {"no", "other"}}})));
    CHECK_ERROR("holds numbers", tl::concat(no, table({{"label"}})));
    CHECK_ERROR("stands for", tl::concat(tl::concat(no, no_yes), tl::pack(tl::subset(yes, {0}))));
    CHECK_ERROR("stands for", tl::concat(tl::zip(counting(1, 0, "y"), no), tl::zip(counting(1, 0, "y"), yes)));
    CHECK_NO_WARNING(tl::concat(no_yes, no, no_yes, tl::array(std::vector<float>(1), {1, 1}, "x")));
}

TEST_CASE("concat refuses columns in another order, and warns of other names") {
    const tl::AnyDataset first = table({{"pt"}, {"eta"}});
    CHECK_ERROR("is \"eta\" in part 1, but \"pt\"", tl::concat(first, table({{"eta"}, {"pt"}})));
    CHECK_WARNING("is \"p_t\" in part 1", tl::concat(first, table({{"p_t"}, {"y"}})));
    CHECK_NO_WARNING(tl::concat(first, table({{"PT"}, {"Eta"}}), table({{}, {}})));
}

TEST_CASE("split warns of samples that overlap") {
    const tl::AnyDataset windows = tl::detail::with_origin(counting(10), {.samples_overlap = true});
    CHECK_WARNING("overlap", tl::split(windows, 0.9));
    CHECK_WARNING("overlap", tl::split(tl::concat(counting(3), tl::subset(windows, {1, 2})), 0.5));
    CHECK_NO_WARNING(tl::split(counting(10), 0.9));
}

TEST_CASE("subsets and concats, nested at random, give the samples that plain lists do") {
    tl::Rng rng(1);
    for (const auto& leaf : {counting, generated}) {
        std::vector<std::pair<tl::AnyDataset, List>> made{
            {leaf(3, 0, "x"), iota(3)}, {leaf(5, 10, "x"), iota(5, 10)}, {leaf(0, 0, "x"), {}}};
        for (int round = 0; round < 100; ++round) {
            const auto [first, first_values] = made[rng.below(std::ssize(made))];
            const auto [second, second_values] = made[rng.below(std::ssize(made))];
            List chosen(first_values.empty() ? 0 : rng.below(6));
            List values;
            for (Index& index : chosen) {
                index = rng.below(first.size());
                values.push_back(first_values[index]);
            }
            if (rng.below(2) == 0)
                made.emplace_back(tl::subset(first, chosen), values);
            else
                made.emplace_back(tl::concat(first, second), first_values + second_values);
            CHECK(one_epoch(DataLoader(made.back().first, {.batch_size = 4, .workers = 0})) == made.back().second);
        }
    }
}

} // namespace origin_test
