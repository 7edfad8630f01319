// recipes FOLDER: whole vision recipes, beside the same loader with only a crop and a flip. It first writes its JPEG
// files to the folder, where recipes_peers.py finds them too.
#include "timing.hpp"
#include "workloads.hpp"

#include <tensorloader/io/images.hpp>
#include <tensorloader/io/replace_file.hpp>

#include <cstdio>
#include <filesystem>

// jpeglib.h needs <cstdio> before it.
#include <jpeglib.h>

namespace {

constexpr tl::Index photo_count = 1024;
constexpr tl::Index photo_height = 375;
constexpr tl::Index photo_width = 500;

/// Noise at several scales, which takes about as many bytes in a JPEG as a photograph of ImageNet does.
std::vector<std::uint8_t> make_photo(std::uint64_t seed) {
    std::vector<std::uint8_t> photo(photo_height * photo_width * 3);
    tl::Rng rng(seed);
    for (const tl::Index side : {4, 16, 64, 400}) {
        std::vector<std::uint8_t> coarse(side * side * 3);
        for (std::uint8_t& value : coarse) value = static_cast<std::uint8_t>(rng.below(64));
        const tl::AnyDataset layer = tl::transformed(tl::array(coarse, {1, side, side, 3}, "x", "HWC"),
                                                     tl::on("x", tl::resize(photo_height, photo_width)));
        const std::vector<std::uint8_t> fine = tl::column<std::uint8_t>(layer, "x");
        for (std::size_t i = 0; i < photo.size(); ++i) photo[i] += fine[i];
    }
    return photo;
}

std::string encode_jpeg(std::vector<std::uint8_t> photo) {
    jpeg_compress_struct info{};
    jpeg_error_mgr errors{};
    info.err = jpeg_std_error(&errors);
    jpeg_create_compress(&info);
    unsigned char* bytes = nullptr;
    unsigned long size = 0;
    jpeg_mem_dest(&info, &bytes, &size);
    info.image_height = photo_height;
    info.image_width = photo_width;
    info.input_components = 3;
    info.in_color_space = JCS_RGB;
    jpeg_set_defaults(&info);
    jpeg_set_quality(&info, 95, TRUE);
    jpeg_start_compress(&info, TRUE);
    for (tl::Index y = 0; y < photo_height; ++y) {
        JSAMPROW row = &photo[y * photo_width * 3];
        jpeg_write_scanlines(&info, &row, 1);
    }
    jpeg_finish_compress(&info);
    jpeg_destroy_compress(&info);
    std::string file(bytes, bytes + size);
    std::free(bytes);
    return file;
}

void write_photos(const std::filesystem::path& folder) {
    constexpr tl::Index classes = 16;
    for (tl::Index label = 0; label < classes; ++label) {
        const std::string file = encode_jpeg(make_photo(label));
        if (label == 0) std::printf("JPEG files of 500 x 375 and %zu KiB\n", file.size() >> 10);
        std::filesystem::create_directories(folder / std::to_string(label));
        for (tl::Index i = 0; i < photo_count / classes; ++i)
            tl::replace_file(folder / std::to_string(label) / (std::to_string(i) + ".jpg"), file);
    }
}

struct Contender {
    const char* name;
    tl::AnyDataset data;
    tl::LoaderOptions options;
    std::vector<double> rates{};

    /// The loader is made anew and warmed up, so that no other's workers run beside it and it has nothing ready ahead.
    void time_epoch() {
        tl::DataLoader loader(data, options);
        for (int batch = 0; batch < 8; ++batch) loader.next();
        loader.set_epoch(1 + std::ssize(rates));
        const double start = seconds_now();
        tl::Index rows = 0;
        for (auto& batch : loader) rows += batch.size();
        rates.push_back(static_cast<double>(rows) / (seconds_now() - start));
    }
};

/// They take turns, so that a slow spell of the machine falls on all alike.
void compare(std::vector<Contender> contenders, int rounds) {
    for (int round = 0; round < rounds; ++round)
        for (Contender& contender : contenders) contender.time_epoch();
    for (const Contender& contender : contenders) {
        std::vector<double> ratios(rounds);
        for (int round = 0; round < rounds; ++round)
            ratios[round] = contender.rates[round] / contenders[0].rates[round];
        std::printf("%-58s %9.0f images/s, %.2f of the first\n", contender.name, median(contender.rates),
                    median(ratios));
    }
}

tl::Step normalize() { return tl::normalize({123.7, 116.3, 103.5}, {58.4, 57.1, 57.4}); }

void compare_cifar() {
    const tl::Transform label = tl::on("y", tl::one_hot(10));
    std::vector<std::uint8_t> labels(cifar().data.size());
    for (std::size_t i = 0; i < labels.size(); ++i) labels[i] = static_cast<std::uint8_t>(i % 10);
    const tl::AnyDataset data = tl::zip(tl::select(cifar().data, {"x"}), tl::array(labels, {std::ssize(labels)}, "y"));
    const tl::Transform image = tl::on("x", tl::random_crop(32, 32, 4, tl::Reflect{}), tl::random_flip(), normalize(),
                                       tl::cutout(8), tl::channels_first());
    tl::LoaderOptions mixed = shuffled(256, {image, label});
    mixed.mixing = {.image = "x", .label = "y", .mixup = 0.2};
    tl::LoaderOptions trivial = shuffled(256, {tl::on("x", tl::trivial_augment()), image, label});
    compare({{"cifar, plain", cifar().data, cifar().options},
             {"cifar, reflected and cut out", data, shuffled(256, {image, label})},
             {"cifar, the recipe with mixup (target: 0.60)", data, mixed},
             {"cifar, TrivialAugment, reflected and cut out", data, trivial}},
            61);
}

void compare_imagenet(const std::filesystem::path& folder) {
    const tl::AnyDataset files = tl::open_images(folder, {.decode = false});
    const tl::Transform crop = tl::on("image", tl::decode_image(), tl::random_resized_crop(224, 224));
    const tl::Transform plain = tl::on("image", tl::random_flip(), normalize(), tl::channels_first());
    tl::LoaderOptions recipe = shuffled(32, {crop,
                                             tl::on("image", tl::random_flip(), tl::trivial_augment(), normalize(),
                                                    tl::random_erase({.probability = 0.1}), tl::channels_first()),
                                             tl::on("label", tl::one_hot(1000), tl::smooth_labels(0.1))});
    recipe.mixing = {.mixup = 0.2, .cutmix = 1.0};
    compare({{"JPEG, plain", tl::open_images(folder, {.crop = tl::RandomResizedCrop{}}), shuffled(32, {plain})},
             {"JPEG, plain, by decode_image", files, shuffled(32, {crop, plain})},
             {"JPEG, the ImageNet recipe (target: 0.75)", files, recipe}},
            7);

    const tl::AnyDataset decoded =
        tl::pack(tl::transformed(files, tl::on("image", tl::decode_image(), tl::resize(256, 256))));
    tl::LoaderOptions alone = shuffled(32, {tl::on("image", tl::random_resized_crop(224, 224)), plain});
    alone.workers = 0;
    compare({{"decoded once, on one thread", decoded, alone}}, 11);
}

} // namespace

int main(int argc, char** argv) try {
    if (argc != 2) throw tl::Error("usage: recipes FOLDER");
    write_photos(argv[1]);
    compare_cifar();
    compare_imagenet(argv[1]);
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
