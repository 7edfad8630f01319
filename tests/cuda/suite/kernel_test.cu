// Each of the kernel's loops, and each way of dividing the work among its threads, gives the bytes of Reference.
#include "cuda/architectures.cuh"
#include "support/random_steps.hpp"
#include "support/warnings.hpp"

#include <set>
#include <string>
#include <utility>
#include <vector>

namespace {

/// Compares an epoch, whose last batch is padded.
void check_epoch_as_on_reference(const tl::AnyDataset& data, Index batch_size, std::vector<tl::Transform> transforms) {
    const tl::LoaderOptions options{.batch_size = batch_size,
                                    .sampler = tl::Shuffle{},
                                    .transforms = std::move(transforms),
                                    .tail = tl::Tail::pad,
                                    .slots = 1};
    Loader<Reference> oracle(data, options);
    for (auto& batch : Loader<Cuda>(data, options)) REQUIRE(bytes(batch) == bytes(oracle.next()));
}

/// One pair of types for each loop that the kernel has.
std::vector<std::pair<DType, DType>> pairs_with_a_loop_of_their_own() {
    std::vector<std::pair<DType, DType>> pairs;
    std::set<gpu::Conversion> seen;
    for (int from = 0; from <= static_cast<int>(DType::f64); ++from)
        for (int to = 0; to <= static_cast<int>(DType::f64); ++to) {
            const tl::detail::Plan plan{.source = {"x", static_cast<DType>(from), {}},
                                        .output = {"x", static_cast<DType>(to), {}},
                                        .arithmetic = from == to && static_cast<DType>(from) == DType::f32};
            if (seen.insert(gpu::choose_conversion(plan)).second)
                pairs.emplace_back(plan.source.dtype, plan.output.dtype);
        }
    constexpr std::size_t one_hot_loops = 3; // They have a test of their own.
    CHECK(pairs.size() + one_hot_loops == static_cast<std::size_t>(gpu::Conversion::general) + 1);
    return pairs;
}

} // namespace

TEST_CASE("Divisor divides as the processor does, up to its limits") {
    tl::Rng rng(1);
    List divisors{1, 2, 3, 7, 196, 65535, 65536, 65537, INT32_MAX / 2, INT32_MAX / 2 + 2, INT32_MAX - 1, INT32_MAX};
    for (int bits = 2; bits <= 31; ++bits) divisors.push_back(1 + rng.below((Index{1} << bits) - 1));
    for (const Index value : divisors) {
        const gpu::Divisor divisor(value);
        const Index last_multiple = INT32_MAX / value * value;
        List dividends{0, value - 1, value, last_multiple - 1, last_multiple, INT32_MAX};
        for (int i = 0; i < 50; ++i) dividends.push_back(rng.below(INT32_MAX));
        for (const Index dividend : dividends) {
            auto rest = static_cast<std::uint32_t>(dividend);
            const Index remainder = divisor.peel(rest);
            REQUIRE(List{rest, remainder} == List{dividend / value, dividend % value});
        }
    }
}

TEST_CASE("each loop of the kernel gives Reference's bytes, in wide and narrow strips of rows and of images") {
    const NoWarnings quiet;
    tl::Rng rng(2);
    for (const auto& pair : pairs_with_a_loop_of_their_own())
        for (const Index width : {7, 8}) {
            INFO(pair.first << " to " << pair.second << ", width " << width);
            const tl::AnyDataset data = random_values(rng, {"x", pair.first, {6, width, 3}}, 7, false);
            const tl::Step crop = tl::random_crop(6, width, 2);
            const tl::Step cast = tl::cast(pair.second);
            check_epoch_as_on_reference(data, 5, {tl::on("x", cast)});
            check_epoch_as_on_reference(data, 5, {tl::on("x", crop, tl::random_flip(), cast)});
            const tl::Step normalize = tl::normalize({1, 2, 3}, {4, 5, 6});
            check_epoch_as_on_reference(data, 5, {tl::on("x", normalize, cast)});
            check_epoch_as_on_reference(data, 5, {tl::on("x", crop, normalize, tl::channels_first(), cast)});
        }
}

TEST_CASE("one_hot gives Reference's bytes for each type of label, in rows and in cropped images") {
    const NoWarnings quiet;
    List labels = iota(7 * 12);
    for (Index& label : labels) label = label * label % 5;
    for (const DType type : {DType::u8, DType::i32, DType::i64, DType::f32}) {
        INFO(type);
        const tl::AnyDataset data =
            tl::pack(tl::transformed(tl::array(labels, {7, 3, 4}, "x"), {tl::on("x", tl::cast(type))}));
        check_epoch_as_on_reference(data, 5, {tl::on("x", tl::one_hot(5))});
        check_epoch_as_on_reference(data, 5, {tl::on("x", tl::one_hot(8), tl::scale(3))});
        check_epoch_as_on_reference(data, 5,
                                    {tl::on("x", tl::one_hot(5), tl::random_crop(3, 4, 1), tl::channels_first())});
    }
}

TEST_CASE("rows of any size are copied and converted, in batches of several groups of rows") {
    tl::Rng rng(3);
    for (const Index width : {1, 2, 6, 8, 16, 65, 129, 516}) {
        INFO("width " << width);
        const Index batch_size = width < 100 ? 300 : 70;
        const tl::AnyDataset data = random_values(rng, {"x", DType::u8, {width}}, batch_size + 41, false);
        check_epoch_as_on_reference(data, batch_size, {});
        check_epoch_as_on_reference(data, batch_size, {tl::on("x", tl::normalize(iota(width), 3))});
    }
}

TEST_CASE("images that are taller than a strip, or many to a block, give Reference's bytes") {
    const NoWarnings quiet;
    tl::Rng rng(4);
    for (const tl::Shape& shape :
         {tl::Shape{1, 2, 1}, tl::Shape{37, 5, 2}, tl::Shape{35, 4, 1}, tl::Shape{67, 44, 3}}) {
        INFO(shape);
        const Index batch_size = shape.elements() < 200 ? 140 : 3;
        const tl::AnyDataset data = random_values(rng, {"x", DType::u8, shape}, batch_size + 2, false);
        const tl::Step crop = tl::random_crop(shape[0], shape[1], 3);
        check_epoch_as_on_reference(data, batch_size, {tl::on("x", crop, tl::random_flip(), tl::channels_first())});
        // Here each element has coefficients of its own.
        const tl::Step normalize = tl::normalize(iota(shape.elements()), 3);
        check_epoch_as_on_reference(data, batch_size, {tl::on("x", crop, tl::reshape({shape.elements()}), normalize)});
    }
}

TEST_CASE("one launch makes many fields, of which some are empty and some have a second stage") {
    const NoWarnings quiet;
    tl::Rng rng(5);
    tl::AnyDataset data = counting(9);
    std::vector<tl::Transform> transforms;
    for (Index i = 0; i < 20; ++i) {
        const std::string name = "field" + std::to_string(i);
        data = tl::zip(data, random_values(rng, {name, DType::i16, {i % 4 * 70}}, 9, false));
        if (i % 3 == 0) transforms.push_back(tl::on(name, tl::scale(0.1), tl::cast(DType::i8), tl::scale(3)));
    }
    check_epoch_as_on_reference(data, 6, transforms);
}
