// Bytes a second for other batch sizes and shapes, as fractions of their workload's. Each reads as large a dataset.
#include "timing.hpp"
#include "workloads.hpp"

#include <tensorloader/core/host_memory.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <optional>
#include <span>
#include <sstream>
#include <string>
#include <vector>

namespace {

struct Case {
    std::string title;
    tl::Shape shape;
    tl::LoaderOptions options;
};

/// Over the first bytes of `memory`, which is on huge pages.
template <class T> tl::AnyDataset dataset(std::span<const T> memory, const tl::Shape& shape, tl::Index most_samples) {
    const tl::Index size = std::min(std::ssize(memory) / shape.elements(), most_samples);
    return tl::zip(tl::array(memory.first(size * shape.elements()), with_first_axis(size, shape), "x"),
                   tl::array(memory.last(size), {size}, "y"));
}

double bytes_a_second(tl::DataLoader<tl::AnyDataset>& loader, double seconds) {
    const tl::Field field = loader.schema()[0];
    const tl::Index row_bytes = field.shape.elements() * tl::size_of(field.dtype);
    const double start = seconds_now();
    tl::Index rows = 0;
    while (true) {
        // Reading the clock takes as long as a small batch does.
        for (const tl::Index end = rows + 64; rows < end;) rows += loader.next().size();
        if (const double elapsed = seconds_now() - start; elapsed > seconds)
            return static_cast<double>(rows * row_bytes) / elapsed;
    }
}

template <class T> void sweep(const Workload& workload, const std::vector<Case>& cases, const std::string& filter) {
    const tl::Index size = workload.data.size();
    const tl::Index count = size * workload.elements();
    const tl::detail::HostMemory memory(count * tl::Index{sizeof(T)});
    const std::span values(reinterpret_cast<T*>(memory.data()), count);
    std::generate(values.begin(), values.end(), [rng = tl::Rng(1)]() mutable { return static_cast<T>(rng() & 255); });
    for (const Case& one : cases) {
        if (one.title.find(filter) == std::string::npos) continue;
        std::printf("%-42s", one.title.c_str());
        for (const std::optional<int> workers : {std::optional(0), std::optional<int>()}) {
            const auto make = [&](const tl::Shape& shape, tl::LoaderOptions options) {
                options.workers = workers;
                return tl::DataLoader(dataset<T>(values, shape, 4 * size), options);
            };
            auto base = make(workload.data.schema()[0].shape, workload.options);
            auto other = make(one.shape, one.options);
            std::vector<double> rates;
            std::vector<double> ratios;
            for (int round = 0; round < 5; ++round) {
                const auto rate_of = [](auto& loader) {
                    // This uses up what was made during the other loader's turn, and is not counted.
                    for (int batch = 0; batch < loader.stats().slots; ++batch) loader.next();
                    bytes_a_second(loader, 0.02);
                    return bytes_a_second(loader, 0.05);
                };
                rates.push_back(rate_of(other));
                ratios.push_back(rates.back() / rate_of(base));
            }
            std::printf("%8.1f (%.2f)", median(rates) / 0x1p30, median(ratios));
        }
        std::printf("\n");
        std::fflush(stdout);
    }
}

std::vector<Case> neighbours(const std::string& name, const Workload& workload,
                             std::initializer_list<tl::Index> widths) {
    std::vector<Case> cases;
    for (const tl::Index rows : {1, 2, 4, 8, 16, 32, 64, 100, 128, 255, 512, 1000, 2048, 8192}) {
        cases.push_back({name + ", batch " + std::to_string(rows), workload.data.schema()[0].shape, workload.options});
        cases.back().options.batch_size = rows;
    }
    for (const tl::Index width : widths)
        cases.push_back({name + ", width " + std::to_string(width), {width}, workload.options});
    return cases;
}

Case image(tl::Index side, tl::Index channels, tl::Index crop, tl::Index rows) {
    const std::vector<double> halves(channels, 0.5);
    std::ostringstream title;
    title << "cifar, " << side << " x " << side << " x " << channels << " to " << crop << ", batch " << rows;
    return {title.str(),
            {side, side, channels},
            shuffled(rows, {tl::on("x", tl::random_crop(crop, crop, crop == side ? 4 : 0), tl::random_flip(),
                                   tl::scale(1 / 255.f), tl::normalize(halves, halves), tl::channels_first()),
                            tl::on("y", tl::cast(tl::DType::i64))})};
}

} // namespace

int main(int argc, char** argv) {
    std::string filter;
    CLI::App app("Sweeps batch sizes and shapes around each workload.");
    app.add_option("--filter", filter, "Only the lines with this text");
    CLI11_PARSE(app, argc, argv);
    std::printf("%-42s%15s%15s\n", "GiB/s (of the workload's)", "one thread", "all cores");
    sweep<std::uint8_t>(mnist(), neighbours("mnist", mnist(), {196, 391, 783, 785, 1000, 1024, 3001}), filter);
    sweep<float>(tabular(), neighbours("tabular", tabular(), {7, 13, 16, 21, 27, 29, 32, 54, 100, 785}), filter);
    std::vector<Case> images = neighbours("cifar", cifar(), {});
    for (const tl::Index channels : {1, 3, 4}) {
        for (const tl::Index side : {28, 31, 32, 33, 48, 64}) images.push_back(image(side, channels, side, 256));
        for (const tl::Index side : {96, 224}) images.push_back(image(side, channels, side, 32));
    }
    images.push_back(image(256, 3, 224, 32));
    images.push_back(image(224, 3, 224, 256));
    sweep<std::uint8_t>(cifar(), images, filter);
}
