#include "support/loading.hpp"
#include "support/warnings.hpp"

#include <cmath>

namespace channel_statistics_test {

std::vector<double> both(std::vector<double> values, const tl::Shape& shape, const char* layout = "") {
    tl::ChannelStatistics found = tl::channel_statistics(tl::array(std::move(values), shape, "x", layout), "x");
    found.means.insert(found.means.end(), found.deviations.begin(), found.deviations.end());
    return found.means;
}

TEST_CASE("channel_statistics finds the channels as normalize does") {
    const std::vector<double> values{1, 1, 10, 10, 3, 3, 20, 20};
    CHECK(both(values, {2, 4}) == std::vector<double>{2, 2, 15, 15, 1, 1, 5, 5});
    CHECK(both(values, {2, 2, 1, 2}, "CHW") == std::vector<double>{2, 15, 1, 5});
    CHECK(both({1, 10, 3, 20}, {1, 2, 1, 2}) == std::vector<double>{2, 15, 1, 5});
    CHECK(both({1, 1, 5, 5}, {1, 2, 2}) == std::vector<double>{3, 2});
    CHECK(both({1, 5}, {2}) == std::vector<double>{3, 2});
}

TEST_CASE("channel_statistics takes NaN, constants and large means") {
    CHECK(both({1e15 + 1, 7, NAN, 7, 1e15 + 5, 7}, {3, 2}) == std::vector<double>{1e15 + 3, 7, 2, 1});
    CHECK_ERROR("channel 1 of \"x\" has no value", both({1, NAN}, {1, 2}));
    CHECK_ERROR("infinite", both({1, INFINITY}, {2}));
    CHECK_ERROR("no field \"y\"", tl::channel_statistics(counting(3), "y"));
    const tl::ChannelStatistics many = tl::channel_statistics(generated(100001), "x");
    CHECK(many.means[0] == 50000);
    CHECK(many.deviations[0] == doctest::Approx(std::sqrt((100001. * 100001 - 1) / 12)));
}

} // namespace channel_statistics_test

TEST_CASE("a pass over one field reads no other") {
    std::atomic<Index> reads = 0;
    const tl::AnyDataset costly = tl::generate(4, {{"image"}}, [&](Index, tl::Row) { ++reads; });
    for (const tl::AnyDataset& labels : {counting(4), generated(4)}) {
        const tl::AnyDataset both = tl::zip(costly, labels);
        CHECK(tl::channel_statistics(both, "x").means[0] == 1.5);
        CHECK(tl::channel_statistics(tl::concat(tl::subset(both, {3}), both), "x").means[0] == doctest::Approx(1.8));
    }
    CHECK(reads == 0);
}

TEST_CASE("an image without a layout, whose channels seem to come first, gets a warning") {
    const auto images = [](const tl::Shape& shape, const char* layout) {
        return tl::array(std::vector<std::uint8_t>(shape.elements()), shape, "image", layout);
    };
    const tl::LoaderOptions flips{.transforms = {tl::on("image", tl::random_flip(), tl::random_crop(3, 3, 1))}};
    CHECK_WARNING("\"CHW\"", DataLoader(images({2, 3, 32, 32}, ""), flips));
    CHECK_WARNING("\"CHW\"", tl::channel_statistics(images({2, 3, 32, 32}, ""), "image"));
    CHECK_NO_WARNING(DataLoader(images({2, 3, 32, 32}, "HWC"), flips));
    CHECK_NO_WARNING(DataLoader(images({2, 3, 32, 32}, "CHW"), flips));
    CHECK_NO_WARNING(DataLoader(images({2, 32, 32, 3}, ""), flips));
    CHECK_NO_WARNING(DataLoader(images({2, 3, 32, 32}, ""), {.transforms = {tl::on("image", tl::scale(2))}}));
}
