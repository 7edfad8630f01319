#include "support/loading.hpp"

namespace loader_with_fast_math {

/// The compiler cannot see through a volatile, and so cannot take the value to be finite.
float from_bits(std::uint32_t bits) {
    const volatile std::uint32_t hidden = bits;
    return tl::detail::bits_as<float>(std::uint32_t{hidden});
}

const float not_a_number = from_bits(0x7fc00000);
const float infinity = from_bits(0x7f800000);

TEST_CASE("what must be a finite number is still checked") {
    for (const double bad : {not_a_number, infinity}) {
        CHECK_ERROR("weight 1", tl::Weighted{{1., bad}});
        CHECK_ERROR("weight 1", tl::Mixture{{2, 2}, {1., bad}}.order({4, 0, 0}));
        CHECK_ERROR("the fraction", tl::split(counting(4), bad));
        CHECK_ERROR("scale", DataLoader(counting(4), {.transforms = {tl::on("x", tl::scale(bad))}}));
        CHECK_ERROR("normalize", DataLoader(counting(4), {.transforms = {tl::on("x", tl::normalize(bad, 1))}}));
        CHECK_ERROR("normalize", DataLoader(counting(4), {.transforms = {tl::on("x", tl::normalize(0, bad))}}));
    }
}

TEST_CASE("a mixture's order is the same, also with weights that the processor now takes for zero") {
    const auto subnormal = [](std::uint64_t bits) { return tl::detail::bits_as<double>(bits); };
    List order(10);
    tl::Mixture{{3, 5, 2}, {subnormal(3), subnormal(5), subnormal(2)}}.order({10, 42, 1}).fill(0, order);
    CHECK(order == List{5, 0, 8, 3, 1, 4, 6, 9, 2, 7});
}

TEST_CASE_TEMPLATE("a NaN is no class, and is cast to 0", Arch, tl::Reference, tl::Cpu) {
    std::vector<float> stored(40, 2);
    stored[1] = not_a_number;
    stored[39] = not_a_number;
    const auto first_batch = [&](const tl::Transform& transform) {
        return DataLoader(tl::array(stored, {1, 40}, "x"), {.transforms = {transform}}, Arch{}).next();
    };
    CHECK_ERROR("one_hot", first_batch(tl::on("x", tl::one_hot(3))));

    std::vector<std::uint8_t> expected(40, 2);
    expected[1] = 0;
    expected[39] = 0;
    CHECK(bytes(first_batch(tl::on("x", tl::cast(DType::u8)))) == expected);
    CHECK(bytes(first_batch(tl::on("x", tl::scale(1), tl::cast(DType::u8)))) == expected);

    const std::vector<float> scaled = values<float>(first_batch(tl::on("x", tl::scale(2))));
    CHECK(scaled[0] == 4);
    CHECK(tl::detail::is_nan(scaled[1]));
}

TEST_CASE("channel_statistics leaves NaNs out, and refuses infinities") {
    const auto statistics = [](std::vector<float> stored) {
        return tl::channel_statistics(tl::array(stored, {3}, "x"), "x");
    };
    CHECK(statistics({1, not_a_number, 3}).means[0] == 2);
    CHECK_ERROR("infinite", statistics({1, infinity, 3}));
    CHECK_ERROR("no value", statistics({not_a_number, not_a_number, not_a_number}));
}

} // namespace loader_with_fast_math
