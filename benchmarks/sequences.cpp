// Variable fields on log-normal lengths, as fine-tuning sets have: the padding that each way of batching leaves, the
// cost of packing, and the speed beside fixed rows. Its one argument, if any, is a peer's samples a second.
#include "timing.hpp"

#include <tensorloader/tensorloader.hpp>

#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <memory>
#include <random>
#include <span>
#include <vector>

namespace tl = tensorloader;

namespace {

constexpr tl::Index samples = 200000;
constexpr tl::Index longest = 2048;
constexpr tl::Index batch_size = 64;

std::vector<tl::Index> log_normal_offsets(tl::Index count) {
    tl::Rng rng(count);
    std::lognormal_distribution<double> length(5.3, 0.8);
    std::vector<tl::Index> offsets(count + 1);
    for (tl::Index i = 0; i < count; ++i)
        offsets[i + 1] = offsets[i] + std::clamp<tl::Index>(std::llround(length(rng)), 1, longest);
    return offsets;
}

/// The most memory that the program has had in use so far.
double peak_bytes() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<double>(usage.ru_maxrss) * 1024;
}

/// This comes first, because it reads the peak of the whole program's memory.
void report_packing_cost() {
    constexpr tl::Index count = 10000000;
    const std::vector<tl::Index> offsets = log_normal_offsets(count);
    // Packing reads no values, so these pages are never touched and take no memory.
    const std::unique_ptr<std::uint8_t[]> values(new std::uint8_t[offsets.back()]);
    const tl::AnyDataset data = tl::ragged(std::span(values.get(), offsets.back()), offsets, "tokens");
    const double bytes_before = peak_bytes();
    for (const tl::Fit fit : {tl::Fit::cut, tl::Fit::best}) {
        const double start = seconds_now();
        const tl::AnyDataset packed = tl::pack_sequences(data, "tokens", {.length = longest, .fit = fit, .seed = 1});
        std::printf("packing 10 million, %-9s %6.2f s, at most %.1f bytes each (targets: 10 s, 32 bytes)\n",
                    fit == tl::Fit::cut ? "cut:" : "best fit:", seconds_now() - start,
                    (peak_bytes() - bytes_before) / count);
    }
}

/// Prints the share of an epoch's entries that are padding.
void report_padding(const char* name, const tl::AnyDataset& data, const tl::LoaderOptions& options, tl::Index tokens) {
    tl::Index entries = 0;
    for (auto& batch : tl::DataLoader(data, options)) entries += batch.get<std::int32_t>("tokens").size();
    std::printf("padding, %-38s %7.3f%%\n", name,
                100 * (1 - static_cast<double>(tokens) / static_cast<double>(entries)));
}

/// One way to load, and the samples a second of each of its epochs.
struct Contender {
    const char* name;
    tl::DataLoader<tl::AnyDataset> loader;
    std::vector<double> rates{};

    void time_epoch() {
        const double start = seconds_now();
        tl::Index rows = 0;
        for (auto& batch : loader) rows += batch.size();
        rates.push_back(static_cast<double>(rows) / (seconds_now() - start));
    }
};

void report_speed(const tl::AnyDataset& data, const tl::AnyDataset& fixed, int workers, double peer) {
    const tl::LoaderOptions plain{.batch_size = batch_size, .sampler = tl::Shuffle{}, .workers = workers};
    tl::LoaderOptions padded = plain;
    padded.transforms = {tl::on("tokens", tl::pad())};
    tl::LoaderOptions widened = plain;
    widened.transforms = {tl::on("tokens", tl::cast(tl::DType::i64), tl::pad())};
    tl::LoaderOptions sorted = padded;
    sorted.batching = tl::ByLength{"tokens"};
    Contender contenders[] = {{"fixed rows of the mean length", tl::DataLoader(fixed, plain)},
                              {"end to end (target: 0.70)", tl::DataLoader(data, plain)},
                              {"padded (target: 10 times the peer)", tl::DataLoader(data, padded)},
                              {"padded, cast to i64", tl::DataLoader(data, widened)},
                              {"padded, ByLength", tl::DataLoader(data, sorted)}};
    // They take turns, so that a slow spell of the machine falls on all alike.
    for (int epoch = 0; epoch < 15; ++epoch)
        for (Contender& contender : contenders) contender.time_epoch();
    for (Contender& contender : contenders) {
        std::printf("%d workers, %-36s %6.2f M samples/s, %.2f of fixed rows", workers, contender.name,
                    median(contender.rates) / 1e6, median(contender.rates) / median(contenders[0].rates));
        if (peer > 0) std::printf(", %.1f times the peer", median(contender.rates) / peer);
        std::printf("\n");
    }
}

} // namespace

int main(int argc, char** argv) try {
    const double peer = argc > 1 ? std::atof(argv[1]) : 0;
    report_packing_cost();

    const std::vector<tl::Index> offsets = log_normal_offsets(samples);
    const std::vector<std::int32_t> tokens(offsets.back(), 1);
    const tl::AnyDataset data = tl::ragged(tokens, offsets, "tokens");
    tl::LoaderOptions options{.batch_size = batch_size, .sampler = tl::Shuffle{}};
    options.transforms = {tl::on("tokens", tl::pad({.length = longest}))};
    report_padding("to 2,048", data, options, offsets.back());
    options.transforms = {tl::on("tokens", tl::pad())};
    report_padding("to the longest of 64", data, options, offsets.back());
    options.batch_size = 4096;
    options.batching = tl::ByLength{.field = "tokens", .budget = 16384};
    report_padding("a budget of 16,384 (target: 3%)", data, options, offsets.back());
    report_padding("best fit (target: 0.1%)", tl::pack_sequences(data, "tokens", {.length = longest}),
                   {.batch_size = 8}, offsets.back());

    const tl::Index mean = offsets.back() / samples;
    const tl::AnyDataset fixed = tl::array(std::span(tokens).first(samples * mean), {samples, mean}, "tokens");
    for (const int workers : {0, 1}) report_speed(data, fixed, workers, peer);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
