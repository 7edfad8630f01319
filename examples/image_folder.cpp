// Feeds a folder of images as ImageNet training does: random resized crops, flips, and normalised CHW floats.
#include <tensorloader/io/images.hpp>
#include <tensorloader/tensorloader.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <exception>
#include <iostream>
#include <string>

namespace tl = tensorloader;

/// Keeps one line of a terminal up to date.
void print_progress(const tl::PassProgress& progress) {
    std::cerr << '\r' << progress.task << ": " << progress.done << " of " << progress.total << ' ' << progress.unit;
    if (progress.done == progress.total) std::cerr << '\n';
}

void print_contents(const tl::ImageFolder& images) {
    std::cout << images.size() << " images in " << images.classes().size() << " classes\n";
    if (!images.passed_over().empty())
        std::cout << "passed over " << images.passed_over().size() << " other files, such as "
                  << images.passed_over()[0] << '\n';
    for (const tl::DamagedImage& image : images.damaged())
        std::cout << "left out " << image.path << ": " << image.cause << '\n';
}

/// Returns each channel's mean and deviation, from a random part of the images.
tl::ChannelStatistics estimate_colours(const tl::ImageFolder& images) {
    constexpr double enough_images = 1000;
    const double share = std::min(1., enough_images / static_cast<double>(images.size()));
    return tl::channel_statistics(tl::split(images, share).first, "image");
}

int main(int argc, char** argv) try {
    std::string folder;
    tl::ImageOptions options{.crop = tl::RandomResizedCrop{}};
    tl::Index batch_size = 64;
    tl::Index epochs = 1;
    CLI::App app("Loads a folder that has a subfolder of JPEG or PNG files for each class.");
    app.option_defaults()->always_capture_default();
    app.add_option("folder,--data", folder, "The folder")->required();
    app.add_option("--size", options.height, "The side of a crop");
    app.add_option("--batch-size", batch_size, "Images in a batch");
    app.add_option("--epochs", epochs, "Passes over the folder")->check(CLI::Range(1, 1000000));
    app.add_flag("--check", options.check, "Leave out the damaged images");
    CLI11_PARSE(app, argc, argv);
    options.width = options.height;

    tl::set_progress_handler(print_progress);
    const tl::ImageFolder images = tl::open_images(folder, options);
    print_contents(images);
    const tl::ChannelStatistics colours = estimate_colours(images);
    std::cout << "means " << colours.means[0] << ' ' << colours.means[1] << ' ' << colours.means[2] << '\n';

    const tl::Transform augment =
        tl::on("image", tl::random_flip(), tl::normalize(colours.means, colours.deviations), tl::channels_first());
    tl::DataLoader loader(images, {.batch_size = batch_size, .sampler = tl::Shuffle{}, .transforms = {augment}});
    for (tl::Index epoch = 1; epoch <= epochs; ++epoch) {
        const auto start = std::chrono::steady_clock::now();
        tl::Shape first_shape;
        for (auto& batch : loader) {
            // A training step on the fields "image" and "label" would go here.
            if (first_shape.rank() == 0) first_shape = batch.get<float>("image").shape();
        }
        const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
        std::cout << "epoch " << epoch << ": batches of " << first_shape << ", "
                  << std::llround(static_cast<double>(images.size()) / time.count()) << " images/s\n";
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
