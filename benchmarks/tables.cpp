// One run over Parquet files, tar shards or a folder of images. tables.py makes the files, and compares the runs.
#include "timing.hpp"

#include <tensorloader/io/images.hpp>
#include <tensorloader/io/parquet.hpp>
#include <tensorloader/io/webdataset.hpp>
#include <tensorloader/tensorloader.hpp>

#include <cstdio>
#include <exception>
#include <fstream>
#include <string>
#include <vector>

namespace tl = tensorloader;

/// A figure of /proc/self/status, which is in kibibytes.
double status_bytes(const std::string& name) {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != name) {
    }
    double kibibytes = 0;
    status >> kibibytes;
    return kibibytes * 1024;
}

/// Returns the samples a second, over some epochs after a first one.
double run_epochs(const tl::AnyDataset& data, const tl::LoaderOptions& options, int epochs) {
    tl::DataLoader loader(data, options);
    for (auto& batch : loader) static_cast<void>(batch);
    const double start = seconds_now();
    double samples = 0;
    for (int epoch = 0; epoch < epochs; ++epoch)
        for (auto& batch : loader) samples += static_cast<double>(batch.size());
    return samples / (seconds_now() - start);
}

std::vector<tl::ColumnKey> numbered(const std::string& start, int count) {
    std::vector<tl::ColumnKey> columns;
    for (int i = 1; i <= count; ++i) columns.emplace_back(start + std::to_string(i));
    return columns;
}

/// Prints the rows a second, how often each row was decoded in an epoch, the most bytes in the cache, and how far the
/// process's memory grew, apart from the code of its libraries.
void run_parquet(const std::string& path, tl::Index cache_bytes, tl::Index window, bool has_a_field_a_column) {
    constexpr int epochs = 3;
    constexpr int floats = 13;
    constexpr int integers = 26;
    const tl::ChunkCache cache(cache_bytes);
    tl::TableOptions options{.cache = cache};
    if (!has_a_field_a_column)
        options.fields = {{"dense", numbered("I", floats)}, {"ids", numbered("C", integers), tl::DType::i32}};
    const tl::AnyDataset data = tl::open_parquet(path, options);
    const double before = status_bytes("RssAnon:");
    const double speed =
        run_epochs(data, {.batch_size = 1024, .sampler = tl::ChunkShuffle{tl::chunks(data), window}}, epochs);
    constexpr tl::Index parts_of_a_chunk = 3; // Each has up to 16 of these columns.
    const auto parts = static_cast<double>((epochs + 1) * std::ssize(tl::chunks(data)) * parts_of_a_chunk);
    std::printf("%f %f %ld %f\n", speed, static_cast<double>(cache.stats().decodes) / parts,
                static_cast<long>(cache.stats().most_bytes),
                status_bytes("VmHWM:") - status_bytes("RssFile:") - before);
}

/// Prints the images a second from a folder and from shards, for many short turns of each.
void run_images(const std::string& folder, const std::string& shards) {
    constexpr int turns = 21;
    constexpr tl::Index side = 224;
    const tl::LoaderOptions plain{.batch_size = 32, .sampler = tl::Shuffle{}};
    tl::LoaderOptions decoding = plain;
    decoding.transforms = {tl::on("jpg", tl::decode_image(), tl::random_resized_crop(side, side))};
    const tl::AnyDataset from_folder =
        tl::open_images(folder, {.height = side, .width = side, .crop = tl::RandomResizedCrop{}});
    const tl::AnyDataset from_shards = tl::open_webdataset(shards);
    for (int turn = 0; turn < turns; ++turn) {
        const double of_folder = run_epochs(from_folder, plain, 1);
        std::printf("%f %f\n", of_folder, run_epochs(from_shards, decoding, 1));
    }
}

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.at(0) == "images")
        run_images(words.at(1), words.at(2));
    else
        run_parquet(words.at(1), std::stoll(words.at(2)), std::stoll(words.at(3)), words[0] == "columns");
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
