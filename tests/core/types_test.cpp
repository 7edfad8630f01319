#include "support/warnings.hpp"

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/device_view.hpp>
#include <tensorloader/core/dims_nchw.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/core/tensor_view.hpp>

#include <cmath>
#include <random>
#include <sstream>

using tl::Shape;

TEST_CASE("a shape takes any integer types and checks them") {
    const Shape shape{std::size_t{2}, 3, short{4}};
    CHECK(shape.rank() == 3);
    CHECK(shape[2] == 4);
    CHECK(shape.elements() == 24);
    CHECK(shape != Shape{2, 3, 4, 1});
    CHECK(Shape{}.elements() == 1);
    CHECK(Shape{Index{1} << 40, Index{1} << 40, 0}.elements() == 0);
    std::ostringstream text;
    text << shape << Shape{} << tl::DType::bf16;
    CHECK(text.str() == "[2, 3, 4][]bf16");
    CHECK_ERROR("axis 1 is -3", Shape{2, -3});
    CHECK_ERROR("18446744073709551615", Shape{~std::size_t{0}});
    CHECK_ERROR("at most 8", Shape{1, 1, 1, 1, 1, 1, 1, 1, 1});
    CHECK_ERROR("more than 2^63", Shape{Index{1} << 32, Index{1} << 31}.elements());
    CHECK_ERROR("has 3 axes", shape[3]);
}

TEST_CASE("DimsNCHW converts to and from a shape of rank 4") {
    tl::DimsNCHW dims(1, 3, std::size_t{28}, 30);
    dims.n() = 8;
    const Shape shape = dims;
    CHECK(shape == Shape{8, 3, 28, 30});
    CHECK(shape == dims);
    const tl::DimsNCHW back = shape;
    CHECK(List{back.n(), back.c(), back.h(), back.w()} == List{8, 3, 28, 30});
    CHECK_ERROR("rank 2", tl::DimsNCHW(Shape{2, 2}));
}

TEST_CASE("DimsNCHW has the members of TensorRT's class") {
    using tl::DimensionType;
    tl::DimsNCHW dims(1, 3, 28, 30);
    CHECK(List{dims.nbDims, tl::DimsNCHW::MAX_DIMS} == List{4, 8});
    CHECK(List(dims.d, dims.d + dims.nbDims) == List{1, 3, 28, 30});
    CHECK(std::vector(dims.type, dims.type + dims.nbDims) == std::vector{DimensionType::kINDEX, DimensionType::kCHANNEL,
                                                                         DimensionType::kSPATIAL,
                                                                         DimensionType::kSPATIAL});
    dims.d[0] = 5;
    CHECK(dims.n() == 5);
    dims.nbDims = 3;
    CHECK_ERROR("rank 3", Shape(dims));
}

TEST_CASE("control characters in a message are written out") {
    const std::string name = "a\x1b[2J\x07\xc2\x9b\xc3\xa9";
    CHECK(error_of([&] { tl::detail::fail({name}); }) == "a\\x1b[2J\\x07\\x9b\xc3\xa9");
    CHECK_WARNING("a\\x1b[2J", tl::detail::warn({name}));
}

TEST_CASE("a warning handler may throw") {
    tl::set_warning_handler([](std::string_view warning) { throw tl::Error(std::string(warning)); });
    CHECK_ERROR("doubtful", tl::detail::warn({"doubtful"}));
    tl::set_warning_handler({});
}

template <class View>
concept Indexable = requires(View view) {
    view(0);
};
static_assert(Indexable<tl::TensorView<float>> && !Indexable<tl::DeviceView<float>>);
static_assert(tl::dtype_of<long long> == tl::DType::i64 && tl::dtype_of<const std::uint16_t> == tl::DType::u16);
static_assert(std::uniform_random_bit_generator<tl::Rng>);

TEST_CASE("a view is row-major and checks its subscripts") {
    List data = iota(24);
    const tl::TensorView<Index> view(data.data(), {2, 3, 4});
    CHECK(view(1, 2, std::size_t{1}) == 21);
    CHECK(tl::TensorView<const Index>(view).size() == 24);
    CHECK_ERROR("takes 3 subscripts", view(1, 2));
    CHECK_ERROR("axis 1", view(0, 3, 0));
    CHECK_ERROR("axis 2", view(0, 1, -1));
}

TEST_CASE("the half types have their standard encodings") {
    CHECK(tl::float16(1).bits == 0x3c00);
    CHECK(tl::float16(-2).bits == 0xc000);
    CHECK(tl::float16(65519.9).bits == 0x7bff);
    CHECK(tl::float16(65520).bits == 0x7c00);
    CHECK(tl::float16(0x1p-24).bits == 1);
    CHECK(tl::float16(-NAN).bits == 0x7e00);
    CHECK(tl::bfloat16(3.140625).bits == 0x4049);
    CHECK(tl::bfloat16(-1e300).bits == 0xff80);
    CHECK(tl::bfloat16(NAN).bits == 0x7fc0);
}

TEST_CASE_TEMPLATE("every half survives a round trip, and each midpoint goes to the even side", Half, tl::float16,
                   tl::bfloat16) {
    int wrong = 0;
    for (std::uint16_t bits = 0; bits + 1 < Half(INFINITY).bits; ++bits) {
        const double low = std::bit_cast<Half>(bits);
        const double high = std::bit_cast<Half>(static_cast<std::uint16_t>(bits + 1));
        const double middle = (low + high) / 2;
        wrong += Half(low).bits != bits || Half(-low).bits != (bits | 0x8000) || Half(middle).bits != bits + bits % 2 ||
                 Half(std::nextafter(middle, low)).bits != bits || Half(std::nextafter(middle, high)).bits != bits + 1;
    }
    CHECK(wrong == 0);
}

TEST_CASE("a 64-bit integer is rounded only once") {
    const Index just_over_a_tie = (Index{1} << 60) + (Index{1} << 52) + 1;
    CHECK(static_cast<double>(tl::detail::convert<tl::bfloat16>(just_over_a_tie)) == 0x1p60 + 0x1p53);
    CHECK(static_cast<double>(tl::detail::convert<tl::bfloat16>(-just_over_a_tie)) == -0x1p60 - 0x1p53);
}

TEST_CASE("the generator is SplitMix64") {
    tl::Rng rng(0);
    CHECK(rng() == 0xe220a8397b1dcdaf);
    CHECK(rng() == 0x6e789e6aa1b965f4);
    CHECK_ERROR("at least 1", rng.below(0));
}
