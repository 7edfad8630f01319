// apply_steps FILE COUNT STEP...: makes COUNT samples from one image, for compare.py. The file is a .npy array of one
// HWC image, or an image file. A step is its name and its numbers, as in "resize 20 30 0". The output is a line with
// the batch's shape, its bytes and, if the rows are mixed, its labels.
#include <tensorloader/io/images.hpp>
#include <tensorloader/io/npy.hpp>
#include <tensorloader/tensorloader.hpp>

#include <iostream>
#include <iterator>
#include <sstream>

namespace tl = tensorloader;
using tl::Index;

namespace {

tl::Step make_step(const std::string& name, const std::vector<double>& numbers) {
    const auto whole = [&](std::size_t i) { return static_cast<Index>(numbers.at(i)); };
    const auto range = [&](std::size_t i) { return tl::Range(numbers.at(i), numbers.at(i + 1)); };
    const auto interpolation = [&](std::size_t i) { return static_cast<tl::Interpolation>(whole(i)); };
    if (name == "decode") return tl::decode_image();
    if (name == "resize") return tl::resize(whole(0), whole(1), interpolation(2));
    if (name == "resize_shorter") return tl::resize_shorter(whole(0), interpolation(1));
    if (name == "center_crop") return tl::center_crop(whole(0), whole(1));
    if (name == "resized_crop")
        return tl::random_resized_crop(whole(0), whole(1), {numbers.at(2), numbers.at(3), numbers.at(4), numbers.at(5)},
                                       interpolation(6));
    if (name == "reflected_crop") return tl::random_crop(whole(0), whole(1), whole(2), tl::Reflect{});
    if (name == "filled_crop") return tl::random_crop(whole(0), whole(1), whole(2), tl::Fill{numbers.at(3)});
    if (name == "vertical_flip") return tl::vertical_flip();
    if (name == "horizontal_flip") return tl::horizontal_flip();
    if (name == "swap_sides") return tl::swap_sides();
    if (name == "affine")
        return tl::affine(
            {range(0), range(2), range(4), range(6), range(8), range(10), interpolation(12), numbers.at(13)});
    if (name == "brightness") return tl::adjust_brightness(numbers.at(0));
    if (name == "contrast") return tl::adjust_contrast(numbers.at(0));
    if (name == "saturation") return tl::adjust_saturation(numbers.at(0));
    if (name == "hue") return tl::adjust_hue(numbers.at(0));
    if (name == "sharpness") return tl::adjust_sharpness(numbers.at(0));
    if (name == "color_jitter") return tl::color_jitter({numbers.at(0), numbers.at(1), numbers.at(2), numbers.at(3)});
    if (name == "gaussian_blur") return tl::gaussian_blur(whole(0), range(1));
    if (name == "grayscale") return tl::grayscale();
    if (name == "posterize") return tl::posterize(numbers.at(0));
    if (name == "solarize") return tl::solarize(numbers.at(0));
    if (name == "autocontrast") return tl::autocontrast();
    if (name == "equalize") return tl::equalize();
    if (name == "random_erase") return tl::random_erase();
    if (name == "maybe_grayscale") return tl::maybe(numbers.at(0), tl::grayscale());
    if (name == "one_of_three") return tl::one_of(tl::grayscale(), tl::solarize(100), tl::adjust_brightness(0.5));
    if (name == "trivial_augment") return tl::trivial_augment();
    if (name == "rand_augment") return tl::rand_augment(whole(0), whole(1));
    throw tl::Error("there is no step " + name);
}

void write_field(const tl::Batch<>& batch, const char* name) {
    const tl::FieldView view = batch.field(name);
    std::cout.write(static_cast<const char*>(view.data), view.shape.elements() * tl::size_of(view.dtype));
}

} // namespace

int main(int count, char** arguments) try {
    if (count < 4) throw tl::Error("usage: apply_steps FILE COUNT STEP...");
    const std::string file = arguments[1];
    const Index samples = std::stoll(arguments[2]);
    tl::LoaderOptions options{.batch_size = samples,
                              .transforms = {{"image", {}}, tl::on("label", tl::one_hot(2))},
                              .workers = 0,
                              .slots = 1};
    for (int i = 3; i < count; ++i) {
        std::istringstream words(arguments[i]);
        std::string name;
        words >> name;
        const std::vector<double> numbers{std::istream_iterator<double>(words), {}};
        if (name == "mix")
            options.mixing = {.mixup = numbers.at(0), .cutmix = numbers.at(1)};
        else
            options.transforms[0].steps.push_back(make_step(name, numbers));
    }

    // The samples go round the images, and their labels are 0 and 1 in turn.
    const tl::AnyDataset images = file.ends_with(".npy") ? tl::open_npy(file, "image") : tl::open_files(file);
    std::vector<Index> indices(samples);
    std::vector<Index> labels(samples);
    for (Index i = 0; i < samples; ++i) {
        indices[i] = i % images.size();
        labels[i] = i % 2;
    }
    const tl::Batch<> batch =
        tl::DataLoader(tl::zip(tl::subset(images, indices), tl::array(labels, {samples}, "label")), options).next();
    std::cout << batch.field("image").shape << '\n';
    write_field(batch, "image");
    write_field(batch, "label");
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
