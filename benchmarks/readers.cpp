// Times one reader on one input, for readers.py, which runs the peers on the same. It prints seconds, samples and the
// peak of its memory in bytes.
#include <tensorloader/io/csv.hpp>
#include <tensorloader/io/idx.hpp>
#include <tensorloader/io/images.hpp>
#include <tensorloader/io/npy.hpp>
#include <tensorloader/io/npz.hpp>
#include <tensorloader/io/records.hpp>
#include <tensorloader/io/tokens.hpp>
#include <tensorloader/tensorloader.hpp>

#include <chrono>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <vector>

namespace tl = tensorloader;

tl::Index epoch(const tl::AnyDataset& data, const tl::LoaderOptions& options) {
    tl::Index samples = 0;
    for (auto& batch : tl::DataLoader(data, options)) samples += batch.size();
    return samples;
}

tl::Index run(const std::string& task, const std::filesystem::path& path) {
    const tl::LoaderOptions shuffled{.batch_size = 256, .sampler = tl::Shuffle{}};
    const auto files = [&] {
        return std::vector<std::filesystem::path>(std::filesystem::directory_iterator(path), {});
    };
    if (task == "csv") return tl::open_csv(path).size();
    if (task == "csv-one-thread") return tl::open_csv(path, {.threads = 1}).size();
    if (task == "idx") return epoch(tl::open_idx(path), shuffled);
    if (task == "npy") return epoch(tl::open_npy(path), shuffled);
    if (task == "npz") return epoch(tl::open_npz(path), shuffled);
    if (task == "records") return epoch(tl::open_records(files(), {{"x", tl::DType::u8, {1024}}}), shuffled);
    if (task == "tokens") return epoch(tl::open_tokens(files()), shuffled);
    if (task == "blocks") return epoch(tl::open_npy(path), {.batch_size = 256, .sampler = tl::BlockShuffle{}});
    if (task == "list") return tl::open_images(path).size();
    if (task == "check") return tl::open_images(path, {.check = true}).size();
    if (task == "jpeg" || task == "jpeg-floats") {
        tl::LoaderOptions options{.batch_size = 32, .sampler = tl::Shuffle{}};
        if (task == "jpeg-floats")
            options.transforms = {
                tl::on("image", tl::random_flip(), tl::normalize({124, 116, 104}, {58, 57, 57}), tl::channels_first())};
        return epoch(tl::open_images(path, {.crop = tl::RandomResizedCrop{}}), options);
    }
    if (task != "pixels") throw tl::Error("there is no task " + task);
    const tl::ImageFolder images = tl::open_images(path, {.crop = tl::CenterCrop{256}});
    tl::save_npy(images, "image", path / "pixels.npy");
    return images.size();
}

/// getrusage would count the parent's memory before exec too.
tl::Index peak_memory_bytes() {
    std::ifstream status("/proc/self/status");
    tl::Index kilobytes = 0;
    for (std::string word; status >> word;)
        if (word == "VmHWM:") status >> kilobytes;
    return 1024 * kilobytes;
}

int main(int argc, char** argv) try {
    if (argc != 3) throw tl::Error("usage: readers TASK PATH");
    const auto start = std::chrono::steady_clock::now();
    const tl::Index samples = run(argv[1], argv[2]);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::cout << time.count() << ' ' << samples << ' ' << peak_memory_bytes() << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
