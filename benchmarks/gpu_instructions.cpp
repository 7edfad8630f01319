// What a batch costs on Cuda, counted without a GPU: nvcc's kernel runs on the tests' PTX interpreter, and the host's
// calls go to their stand-in for the runtime. It fails if a count is over its target, or a batch is not Reference's.
#include "cuda/ptx/counts.hpp"
#include "cuda/stand_in.hpp"
#include "workloads.hpp"

#include <tensorloader/cuda.hpp>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <exception>
#include <utility>
#include <vector>

namespace {

constexpr tl::Index batch_size = 256;
constexpr int no_target = 0;

/// A field "x" and its steps. Every case has labels too, as the workloads have.
struct Case {
    const char* name;
    tl::DType stored;
    tl::Shape shape;
    tl::Transform steps;
    int target = no_target; ///< The most instructions for 16 bytes of output.
};

/// `layout` and `type` are the last two steps.
tl::Transform augmented(tl::Index side, const tl::Step& layout, tl::DType type) {
    return tl::on("x", tl::random_crop(side, side, 4), tl::random_flip(), tl::scale(1 / 255.f),
                  tl::normalize({.4914f, .4822f, .4465f}, {.247f, .2435f, .2616f}), layout, tl::cast(type));
}

tl::Transform scaled(tl::DType type) { return tl::on("x", tl::scale(1 / 255.f), tl::cast(type)); }

std::vector<Case> cases() {
    using enum tl::DType;
    const tl::Step planar = tl::channels_first();
    const std::vector<float> column_means(28, 0.5f);
    return {{"cifar", u8, {32, 32, 3}, augmented(32, planar, f32), 80},
            {"cifar, 31 x 31", u8, {31, 31, 3}, augmented(31, planar, f32), 160},
            {"cifar, to f16", u8, {32, 32, 3}, augmented(32, planar, f16), 160},
            {"cifar, 31 x 31 to f16", u8, {31, 31, 3}, augmented(31, planar, f16)},
            {"cifar, channels last", u8, {32, 32, 3}, augmented(32, tl::channels_last(), f32), 80},
            {"cifar, 96 x 96 to bf16", u8, {96, 96, 3}, augmented(96, planar, bf16), 160},
            {"mnist", u8, {784}, scaled(f32), 40},
            {"mnist, 783 pixels", u8, {783}, scaled(f32), 80},
            {"mnist, to f16", u8, {784}, scaled(f16), 80},
            {"mnist, 783 pixels to f16", u8, {783}, scaled(f16)},
            {"28 f32, copied", f32, {28}, tl::on("x", tl::cast(f32))},
            {"28 f32, by column", f32, {28}, tl::on("x", tl::normalize(column_means, 2))},
            {"1,024 tokens, u16 to i64", u16, {1024}, tl::on("x", tl::cast(i64))},
            {"one_hot of 256 classes", u8, {}, tl::on("x", tl::one_hot(256))},
            {"1,024 i8, in the general loop", i8, {1024}, scaled(f32)}};
}

/// Two batches of noise, so that the shuffle has to walk as it does on real sizes.
tl::AnyDataset noise_for(const Case& each) {
    constexpr tl::Index size = 2 * batch_size - 40;
    std::vector<std::uint8_t> x;
    std::vector<std::uint8_t> y;
    noise(x, size * each.shape.elements());
    noise(y, size);
    const tl::AnyDataset bytes = tl::array(std::move(x), with_first_axis(size, each.shape), "x");
    const tl::AnyDataset typed = tl::pack(tl::transformed(bytes, {tl::on("x", tl::cast(each.stored))}));
    return tl::zip(typed, tl::array(std::move(y), {size}, "y"));
}

bool have_same_x(const tl::Batch<>& found, const tl::Batch<tl::Reference>& expected) {
    const tl::FieldView x = expected.field("x");
    return std::memcmp(found.field("x").data, x.data, x.shape.elements() * tl::size_of(x.dtype)) == 0;
}

/// Ends a line of a table with its target, if it has one, and returns whether that is met.
bool end_line(double count, int target) {
    const bool is_met = target == no_target || count <= target;
    if (target != no_target) std::printf(" %7d", target);
    std::printf("%s\n", is_met ? "" : "  MISSED");
    return is_met;
}

bool report_instructions(const Case& each) {
    const tl::AnyDataset data = noise_for(each);
    const tl::LoaderOptions options = shuffled(batch_size, {each.steps, tl::on("y", tl::cast(tl::DType::i64))});
    tl::DataLoader loader(data, options, tl::Cuda{.residency = tl::Residency::device});
    ptx::reset_counts();
    const bool is_right = have_same_x(loader.next().to_host(), tl::DataLoader(data, options, tl::Reference{}).next());

    const ptx::KernelCounts kernel = ptx::counts().at(0);
    const auto stored = static_cast<double>(kernel.global_bytes_stored);
    const double cost = 16 * static_cast<double>(kernel.issued) / stored;
    std::printf("%-30s %12.1f %13.1f %12d", each.name, cost, stored / static_cast<double>(kernel.global_stores),
                static_cast<int>(kernel.local_bytes));
    const bool is_met = end_line(cost, each.target);
    if (!is_right) std::printf("Those were not Reference's bytes.\n");
    return is_met && is_right && kernel.local_bytes == 0;
}

bool report_calls(const char* name, tl::Residency residency, const tl::AnySampler& sampler, int target) {
    const std::vector<float> values(100);
    tl::DataLoader loader(tl::zip(tl::array(values, {100}, "x"), tl::array(values, {100}, "y")),
                          {.batch_size = 4, .sampler = sampler, .transforms = {scaled(tl::DType::f16)}, .workers = 0},
                          tl::Cuda{.residency = residency});
    constexpr int batches = 10;
    for (int i = 0; i < batches; ++i) loader.next();
    stand_in::reset({});
    for (int i = 0; i < batches; ++i) loader.next();
    const double calls = static_cast<double>(stand_in::counts().calls) / batches;
    std::printf("%-30s %12.1f", name, calls);
    return end_line(calls, target);
}

} // namespace

int main() try {
    bool all_met = true;
    std::printf("PTX instructions that warps issue for 16 bytes of output, with the shuffle, draws and labels.\n");
    std::printf("%-30s %12s %13s %12s %7s\n", "", "instructions", "bytes a store", "local memory", "target");
    for (const Case& each : cases()) all_met &= report_instructions(each);

    std::printf("\n%-30s %12s %7s\n", "Calls to the runtime", "a batch", "target");
    all_met &= report_calls("resident, Shuffle", tl::Residency::device, tl::Shuffle{}, 3);
    all_met &= report_calls("resident, Sequential", tl::Residency::device, tl::Sequential{}, 3);
    all_met &= report_calls("resident, BlockShuffle", tl::Residency::device, tl::BlockShuffle{}, no_target);
    all_met &= report_calls("streamed", tl::Residency::host, tl::Shuffle{}, 8);
    return all_met ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
