// What a function, a second stage or a window costs, beside a loader that does the same work without it.
#include "timing.hpp"
#include "workloads.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <vector>

struct Side {
    tl::AnyDataset data;
    std::vector<tl::Transform> transforms{};
};

double seconds_for_epoch(tl::DataLoader<tl::AnyDataset>& loader) {
    const double start = seconds_now();
    for (tl::Index left = loader.size(); left > 0; --left) loader.next();
    return seconds_now() - start;
}

/// Prints the median of the times of one side over those of the other, from epochs that alternate.
void compare(const char* title, const Side& measured, const Side& baseline) {
    constexpr int pairs = 21;
    std::printf("%-66s", title);
    for (const std::optional<int> workers : {std::optional(0), std::optional<int>()}) {
        const auto loader_of = [&](const Side& side) {
            tl::LoaderOptions options = shuffled(256, side.transforms);
            options.workers = workers;
            return tl::DataLoader(side.data, options);
        };
        tl::DataLoader one = loader_of(measured);
        tl::DataLoader other = loader_of(baseline);
        std::vector<double> ratios(pairs);
        for (double& ratio : ratios) {
            const double seconds = seconds_for_epoch(one);
            ratio = seconds / seconds_for_epoch(other);
        }
        std::printf("%12.2f", median(ratios));
    }
    std::printf("\n");
}

int main() {
    constexpr tl::Index size = 60000;
    constexpr tl::Index width = 784;
    const tl::AnyDataset data = mnist().data;
    const std::vector<std::uint8_t> images = tl::column<std::uint8_t>(data, "x");
    const std::vector<std::uint8_t> labels = tl::column<std::uint8_t>(data, "y");
    std::printf("%-66s%12s%12s\n", "mnist: the time of an epoch, as a multiple of another's", "one thread",
                "all cores");

    const auto copy_by_index = [&](tl::Index index, tl::Row out) {
        std::copy_n(&images[index * width], width, out.get<std::uint8_t>("x").begin());
        out.get<std::uint8_t>("y")[0] = labels[index];
    };
    const auto copy_row = [](tl::ConstRow in, tl::Row out) {
        std::copy_n(in.get<std::uint8_t>("x").begin(), width, out.get<std::uint8_t>("x").begin());
        out.get<std::uint8_t>("y")[0] = in.get<std::uint8_t>("y")[0];
    };
    compare("map_rows that copies both fields, over generate", {tl::map_rows(data, data.schema(), copy_row)},
            {tl::generate(size, data.schema(), copy_by_index)});

    const tl::Schema one_pixel{{"x", tl::DType::u8, {}}};
    const auto pixel_by_index = [&](tl::Index index, tl::Row out) {
        out.get<std::uint8_t>("x")[0] = images[index * width];
    };
    const auto pixel_of_row = [](tl::ConstRow in, tl::Row out) {
        out.get<std::uint8_t>("x")[0] = in.get<std::uint8_t>("x")[0];
    };
    compare("map_rows that copies one pixel, over generate", {tl::map_rows(data, one_pixel, pixel_of_row)},
            {tl::generate(size, one_pixel, pixel_by_index)});

    const tl::Transform scale = tl::on("x", tl::scale(1 / 255.f));
    compare("transformed, over the loader's own steps", {tl::transformed(data, scale)}, {data, {scale}});

    const std::vector<double> numbers(images.begin(), images.begin() + size * width / 8);
    const tl::AnyDataset doubles = tl::array(numbers, {size, width / 8}, "x");
    const tl::Step to_float = tl::cast(tl::DType::f32);
    const tl::Step normalize = tl::normalize({128}, {64});
    compare("cast(f32), normalize on f64, over the other order's one stage",
            {doubles, {tl::on("x", to_float, normalize)}}, {doubles, {tl::on("x", normalize, to_float)}});

    const tl::AnyDataset lines = tl::array(images, {size * 28, 28}, "x");
    const tl::AnyDataset windows = tl::windows(tl::select(lines, {"x"}), {.length = 28, .stride = 28});
    compare("windows of 28 lines, over whole images", {windows, {scale}},
            {tl::array(images, {size, width}, "x"), {scale}});
}
