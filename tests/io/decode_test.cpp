// Decoding as a step, the files that it takes, and the further formats.
#include "io/pictures.hpp"
#include "support/architectures.hpp"
#include "support/random_recipes.hpp"
#include "support/warnings.hpp"

#include <tensorloader/io/more_images.hpp>

#include <tiffio.h>
#include <webp/encode.h>

namespace decode_test {

using Bytes = std::vector<std::uint8_t>;
using Steps = std::vector<tl::Step>;

tl::AnyDataset blobs(const std::vector<std::string>& files, const char* name = "image") {
    Bytes all;
    List offsets{0};
    for (const std::string& file : files) {
        all.insert(all.end(), file.begin(), file.end());
        offsets.push_back(std::ssize(all));
    }
    return tl::ragged(std::move(all), std::move(offsets), name);
}

tl::Batch<> batch_of(const tl::AnyDataset& data, std::vector<tl::Transform> transforms) {
    return DataLoader(data, {.batch_size = data.size(), .transforms = std::move(transforms), .workers = 0, .slots = 1})
        .next();
}

Bytes decoded(const std::string& file, Steps steps) {
    return values<std::uint8_t>(batch_of(blobs({file}), {{"image", std::move(steps)}}), "image");
}

List decoded_mask(const std::string& file, Index height, Index width) {
    const tl::Step decode = tl::decode_mask({.formats = tl::more_image_formats()});
    return values<Index>(
        batch_of(blobs({file}), {tl::on("image", decode, tl::center_crop(height, width), tl::cast(DType::i64))}),
        "image");
}

Picture noise(Index height, Index width, Index channels) {
    tl::Rng rng(height);
    return Picture::of(height, width, channels, [&](Index, Index, Index) { return rng.below(256); });
}

/// A PNG of one row, whose bytes are given as they are stored.
std::string raw_png(Index width, int bits, int colour_type, const std::string& row, const std::string& palette = "") {
    const std::string filtered = '\0' + row;
    uLongf size = compressBound(filtered.size());
    std::string packed(size, '\0');
    compress(reinterpret_cast<Bytef*>(packed.data()), &size, reinterpret_cast<const Bytef*>(filtered.data()),
             filtered.size());
    const std::string header = Picture::big_endian(width) + Picture::big_endian(1) + static_cast<char>(bits) +
                               static_cast<char>(colour_type) + std::string(3, '\0');
    return "\x89PNG\r\n\x1a\n" + Picture::chunk("IHDR", header) +
           (palette.empty() ? "" : Picture::chunk("PLTE", palette)) + Picture::chunk("IDAT", packed.substr(0, size)) +
           Picture::chunk("IEND", "");
}

std::string webp(const Picture& rgb) {
    std::uint8_t* made = nullptr;
    const auto width = static_cast<int>(rgb.width);
    const std::size_t size =
        WebPEncodeLosslessRGB(rgb.bytes.data(), width, static_cast<int>(rgb.height), 3 * width, &made);
    std::string file(made, made + size);
    WebPFree(made);
    return file;
}

/// With `bits` of 16, the picture's two channels are the bytes of one value. A tile has 16 pixels a side.
std::string tiff(const Picture& picture, int bits, bool is_tiled, int orientation = 1,
                 int compression = COMPRESSION_LZW, int grey = PHOTOMETRIC_MINISBLACK) {
    const ScratchFolder folder;
    const std::string path = folder.write("a.tif", "");
    TIFF* file = TIFFOpen(path.c_str(), "w");
    const auto samples = static_cast<int>(picture.channels * 8 / bits);
    const std::uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
    TIFFSetField(file, TIFFTAG_IMAGEWIDTH, static_cast<int>(picture.width));
    TIFFSetField(file, TIFFTAG_IMAGELENGTH, static_cast<int>(picture.height));
    TIFFSetField(file, TIFFTAG_BITSPERSAMPLE, bits);
    TIFFSetField(file, TIFFTAG_SAMPLESPERPIXEL, samples);
    TIFFSetField(file, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(file, TIFFTAG_PHOTOMETRIC, samples == 1 ? grey : PHOTOMETRIC_RGB);
    TIFFSetField(file, TIFFTAG_COMPRESSION, compression);
    TIFFSetField(file, TIFFTAG_ORIENTATION, orientation);
    if (samples == 4) TIFFSetField(file, TIFFTAG_EXTRASAMPLES, 1, &alpha);
    TIFFSetField(file, is_tiled ? TIFFTAG_TILEWIDTH : TIFFTAG_ROWSPERSTRIP, 16);
    if (is_tiled) TIFFSetField(file, TIFFTAG_TILELENGTH, 16);
    for (Index top = 0; top < picture.height; top += is_tiled ? 16 : 1) {
        for (Index left = 0; left < (is_tiled ? picture.width : 1); left += 16) {
            Picture part =
                Picture::of(16, is_tiled ? 16 : picture.width, picture.channels, [&](Index y, Index x, Index channel) {
                    const bool is_inside = top + y < picture.height && left + x < picture.width;
                    return is_inside
                               ? picture.bytes[((top + y) * picture.width + left + x) * picture.channels + channel]
                               : 0;
                });
            if (is_tiled) TIFFWriteTile(file, part.bytes.data(), left, top, 0, 0);
            if (!is_tiled) TIFFWriteScanline(file, part.bytes.data(), top, 0);
        }
    }
    TIFFClose(file);
    return tl::detail::OpenFile(path.c_str()).read_all();
}

/// Its rows are blue, green and red, from the bottom up, each padded to four bytes.
std::string bmp(const Picture& rgb) {
    const auto word = [](Index value) {
        const std::string bytes = Picture::big_endian(value);
        return std::string(bytes.rbegin(), bytes.rend());
    };
    std::string rows;
    for (Index y = rgb.height - 1; y >= 0; --y) {
        for (Index i = 0; i < 3 * rgb.width; ++i)
            rows += static_cast<char>(rgb.bytes[3 * y * rgb.width + i - i % 3 + 2 - i % 3]);
        rows.resize(tl::detail::round_up(std::ssize(rows), 4));
    }
    return "BM" + word(54 + std::ssize(rows)) + word(0) + word(54) + word(40) + word(rgb.width) + word(rgb.height) +
           word(1 + (24 << 16)) + std::string(24, '\0') + rows;
}

TEST_CASE_TEMPLATE("steps after decoding give what they give on the decoded pixels", Arch, Reference, Cpu, Portable) {
    const std::vector<Steps> lists{{tl::resize(20, 17)},
                                   {tl::random_resized_crop(16, 16, {}, tl::Interpolation::bicubic), tl::random_flip(),
                                    tl::trivial_augment(), tl::normalize(1, 2), tl::cutout(4)},
                                   {tl::resize_shorter(24), tl::center_crop(20, 21), tl::channels_first()},
                                   {tl::random_flip(), tl::random_crop(30, 40, 9, tl::Reflect{}), tl::random_flip()},
                                   {tl::adjust_brightness(0.5), tl::random_crop(40, 33, 7, tl::Fill{{1, 2, 3}})},
                                   {tl::maybe(0.5, tl::gaussian_blur(3, 1), tl::random_flip()),
                                    tl::one_of(tl::resize(9, 9), tl::random_crop(9, 9))},
                                   {tl::swap_sides(), tl::affine({.degrees = {0, 90}}),
                                    tl::resize_shorter(40, tl::Interpolation::nearest), tl::random_crop(7, 8)}};
    const Picture picture = noise(37, 45, 3);
    for (int orientation = 1; orientation <= 8; ++orientation) {
        const std::string file = orientation % 3 == 0 ? picture.png(orientation) : picture.jpeg(orientation);
        const tl::AnyDataset pixels = tl::subset(tl::open_image(ScratchFolder().write("a", file)), List(4));
        for (const Steps& steps : lists) {
            INFO("orientation " << orientation << ", list " << &steps - lists.data());
            const auto expected = rows_of_epoch<Reference>(pixels, {.batch_size = 4, .transforms = {{"image", steps}}});
            REQUIRE(rows_of_epoch<Arch>(blobs({file, file, file, file}),
                                        {.batch_size = 3,
                                         .transforms = {tl::on("image", tl::decode_image()), {"image", steps}},
                                         .workers = 1}) == expected);
        }
    }
}

TEST_CASE("a JPEG that the decoder scales down stays in its place, however it is turned") {
    // The image is a steep slope, so a shift of a part of a pixel would show.
    const Picture slope =
        Picture::of(203, 181, 3, [](Index y, Index x, Index channel) { return channel == 0 ? y : x; });
    for (int orientation = 1; orientation <= 8; ++orientation) {
        const std::string file = slope.jpeg(orientation);
        const Bytes scaled = decoded(file, {tl::decode_image(), tl::resize(5, 5)});
        const Bytes whole = decoded(file, {tl::decode_image(), tl::posterize(8), tl::resize(5, 5)});
        CHECK(largest_difference({scaled.begin(), scaled.end()}, {whole.begin(), whole.end()}) <= 2);
    }
}

TEST_CASE("decode_image takes the channels, the background and the orientation that it is told") {
    const Picture rgba{1, 2, 4, {200, 100, 0, 255, 10, 20, 30, 0}};
    const tl::Step crop = tl::center_crop(1, 2);
    CHECK(decoded(rgba.png(), {tl::decode_image(), crop}) == Bytes{200, 100, 0, 10, 20, 30});
    CHECK(decoded(rgba.png(), {tl::decode_image({.channels = 1, .background = 255}), crop}) == Bytes{119, 255});
    CHECK(decoded(rgba.png(2), {tl::decode_image({.channels = 1}), crop}) == Bytes{18, 119});
    CHECK(decoded(rgba.png(2), {tl::decode_image({.channels = 1, .exif = false}), crop}) == Bytes{119, 18});
}

TEST_CASE("a mask keeps the numbers of its palette, its 16 bits and its small values") {
    using namespace std::string_literals;
    CHECK(decoded_mask(raw_png(3, 8, 3, "\2\0\1"s, "abcdefghi"), 1, 3) == List{2, 0, 1});
    CHECK(decoded_mask(raw_png(3, 2, 3, "\x84", "abcdefghi"), 1, 3) == List{2, 0, 1});
    CHECK(decoded_mask(raw_png(3, 1, 0, "\xa0"), 1, 3) == List{1, 0, 1});
    CHECK(decoded_mask(raw_png(2, 16, 0, "\1\2\xff\xfe"), 1, 2) == List{258, 65534});
    CHECK(decoded_mask(raw_png(2, 8, 2, "\5\5\5\7\7\7"), 1, 2) == List{5, 7});
    CHECK_ERROR("the mask has colours", decoded_mask(raw_png(2, 8, 2, "\5\5\5\7\7\6"), 1, 1));
}

TEST_CASE("a decoded mask follows a decoded image, and one of another size is rejected") {
    const auto picture = [](Index height, Index width) {
        return Picture::of(height, width, 1, [](Index y, Index x, Index) { return 1 + y * 15 + x; }).png();
    };
    const tl::AnyDataset data = tl::zip(blobs({picture(9, 14), picture(15, 8), picture(9, 9)}),
                                        blobs({picture(9, 14), picture(15, 8), picture(9, 8)}, "mask"));
    const std::vector<tl::Transform> steps{
        tl::on("image", tl::decode_image({.channels = 1}), tl::random_flip(),
               tl::resize_shorter(10, tl::Interpolation::nearest), tl::random_crop(12, 12, 2, tl::Fill{255}),
               tl::cast(DType::i64)),
        tl::on("mask", tl::decode_mask(), tl::follow("image", {.fill = 255}), tl::cast(DType::i64))};
    const tl::Batch<> batch = batch_of(tl::subset(data, {0, 1, 0, 1, 0, 1}), steps);
    CHECK(values<Index>(batch, "mask") == values<Index>(batch, "image"));
    CHECK_ERROR("sample 2 (epoch 0, position 2) is rejected: on(\"mask\", ...): follow: \"image\" is 9 x 9, but this "
                "field is 9 x 8",
                batch_of(data, steps));
    CHECK(tl::without_bad_samples(tl::transformed(data, steps)).size() == 2);

    List ignoring = values<Index>(batch, "mask");
    std::replace(ignoring.begin(), ignoring.end(), 255, -100);
    const tl::Transform negative =
        tl::on("mask", tl::decode_mask(), tl::cast(DType::i64), tl::follow("image", {.fill = -100}));
    CHECK(values<Index>(batch_of(tl::subset(data, {0, 1, 0, 1, 0, 1}), {steps[0], negative}), "mask") == ignoring);
}

TEST_CASE_TEMPLATE("a file that cannot be decoded or cropped is replaced with all its fields", Arch, Reference, Cpu) {
    const auto flat = [](Index side, int value) {
        return Picture::of(side, side, 1, [=](Index, Index, Index) { return value; }).png();
    };
    const tl::AnyDataset data =
        tl::zip(blobs({flat(4, 0), "", flat(4, 2), flat(4, 3).substr(0, 50), flat(2, 4), flat(5, 5)}), counting(6));
    tl::LoaderOptions options{.batch_size = 6,
                              .transforms = {tl::on("image", tl::decode_image({.channels = 1}), tl::center_crop(3, 3),
                                                    tl::center_crop(1, 1), tl::cast(DType::i64))}};
    CHECK_ERROR("sample 1 (epoch 0, position 1) is rejected: on(\"image\", ...): decode_image: this is not a JPEG",
                Loader<Arch>(data, options).next());
    options.bad_samples = tl::BadSamples::replace;
    const tl::Batch<Arch> batch = Loader<Arch>(data, options).next();
    CHECK(values<Index>(batch, "image") == xs(batch));
    REQUIRE(batch.rejected().size() == 3);
    check_mentions(batch.rejected()[1].reason, "the PNG cannot be decoded", __LINE__);
    check_mentions(batch.rejected()[2].reason, "larger than the image of 2 x 2", __LINE__);
}

TEST_CASE("steps that do not fit decoding are refused when the loader is made") {
    const std::string file = noise(4, 4, 3).png();
    CHECK_ERROR("a batch needs one size", decoded(file, {tl::decode_image(), tl::resize_shorter(3)}));
    CHECK_ERROR("scale: each decoded image still has a size of its own",
                decoded(file, {tl::decode_image(), tl::scale(2), tl::resize(3, 3)}));
    CHECK_ERROR("images of any size", decoded(file, {tl::decode_image(), tl::maybe(0.5, tl::resize(3, 3))}));
    CHECK_ERROR("start its list with decode_image", decoded(file, {tl::resize(3, 3)}));
    CHECK_ERROR("Make this the first step", decoded(file, {tl::truncate(9), tl::decode_image()}));
    CHECK_ERROR("use follow or Interpolation::nearest", decoded(file, {tl::decode_mask(), tl::resize(3, 3)}));
    CHECK_ERROR("decode = false", batch_of(counting(1), {tl::on("x", tl::decode_image())}));
    CHECK_ERROR("channels is 4", tl::decode_image({.channels = 4}));
    const tl::Transform steps = tl::on("image", tl::decode_image(), tl::resize(3, 3));
    CHECK_ERROR("is decoded", DataLoader(blobs({file}), {.transforms = {steps}, .batching = tl::ByLength{"image"}}));
}

TEST_CASE("a list of files and an undecoded folder give each file's bytes") {
    const ScratchFolder folder;
    const std::vector<std::string> files{noise(5, 6, 3).png(), noise(9, 7, 3).jpeg()};
    const std::vector<std::filesystem::path> paths{folder.write("a/1.png", files[0]),
                                                   folder.write("b/2.jpg", files[1])};
    const std::filesystem::path root = paths[0].parent_path().parent_path();
    const Bytes expected = bytes(batch_of(blobs(files), {}));
    CHECK(bytes(batch_of(tl::open_files(paths, "image"), {})) == expected);
    const tl::ImageFolder undecoded = tl::open_images(root, {.decode = false});
    CHECK(bytes(batch_of(tl::select(undecoded, {"image"}), {})) == expected);
    CHECK(tl::column<Index>(undecoded, "label") == List{0, 1});

    // The files are decoded once, and a copy decodes the same bytes by itself.
    const tl::Transform steps = tl::on("image", tl::decode_image(), tl::resize(4, 4));
    const tl::Batch<> views =
        batch_of(undecoded, {steps, tl::on_copy("image", "view", steps.steps), tl::on_copy("image", "file")});
    CHECK(values<std::uint8_t>(views, "view") ==
          tl::column<std::uint8_t>(tl::pack(tl::transformed(undecoded, steps)), "image"));
    CHECK(values<std::uint8_t>(views, "file") == tl::column<std::uint8_t>(blobs(files), "image"));

    CHECK_ERROR("decode is off", tl::open_images(root, {.crop = tl::RandomResizedCrop{}, .decode = false}));
    CHECK_ERROR("the list is empty", tl::open_files(std::vector<std::string>{}));
    CHECK_ERROR("gone.png is not a file", tl::open_files(root / "gone.png"));
    CHECK_ERROR("gone.png: it cannot be opened", batch_of(tl::open_files({paths[0], root / "gone.png"}), {}));
    const std::filesystem::path damaged = folder.write("c/1.png", "?");
    CHECK_ERROR("c/1.png: on(\"image\", ...): decode_image: this is not",
                batch_of(tl::open_files({paths[0], damaged}), {steps}));
    const tl::LoaderState state = DataLoader(tl::open_files({paths[0], damaged})).state();
    CHECK_ERROR("in another order", DataLoader(tl::open_files({damaged, paths[0]})).restore(state));
}

TEST_CASE("WebP, TIFF and BMP are read only when they are asked for") {
    const Picture picture = noise(19, 21, 3);
    const tl::Step decode = tl::decode_image({.formats = tl::more_image_formats()});
    const ScratchFolder folder;
    const std::filesystem::path root = std::filesystem::path(folder.write("a.png", picture.png())).parent_path();
    const std::pair<const char*, std::string> files[] = {{"b.WEBP", webp(picture)},
                                                         {"c.tif", tiff(picture, 8, false)},
                                                         {"d.tiff", tiff(picture, 8, true)},
                                                         {"e.bmp", bmp(picture)}};
    for (const auto& file : files) {
        INFO(file.first);
        CHECK(decoded(file.second, {decode, tl::center_crop(19, 21)}) == picture.bytes);
        CHECK_ERROR("formats = more_image_formats()", decoded(file.second, {tl::decode_image(), tl::resize(2, 2)}));
        for (std::size_t size = 12; size + 16 < file.second.size(); size += size / 2)
            CHECK_ERROR("cannot be decoded", decoded(file.second.substr(0, size), {decode, tl::resize(2, 2)}));
        folder.write(file.first, file.second);
    }
    CHECK_WARNING("it passes over 4 files", tl::open_images(root));
    CHECK(tl::open_images(root, {.skip_other_images = true}).size() == 1);
    const tl::ImageFolder all =
        tl::open_images(root, {.height = 19, .width = 21, .check = true, .formats = tl::more_image_formats()});
    CHECK(rows_of_epoch<Cpu>(all, {}) == std::vector(5, picture.bytes));
}

TEST_CASE("a TIFF's alpha, orientation and 16 bits are read as a PNG's are") {
    const Picture rgba = noise(19, 21, 4);
    for (int orientation = 1; orientation <= 8; ++orientation) {
        const tl::Step crop = tl::center_crop(19, 19);
        const tl::DecodeOptions options{.background =
                                            orientation % 2 == 0 ? std::optional<std::uint8_t>(9) : std::nullopt,
                                        .formats = tl::more_image_formats()};
        CHECK(decoded(tiff(rgba, 8, false, orientation), {tl::decode_image(options), crop}) ==
              decoded(rgba.png(orientation), {tl::decode_image(options), crop}));
    }
    const Picture halves = noise(19, 21, 2);
    List expected;
    for (std::size_t i = 0; i < halves.bytes.size(); i += 2)
        expected.push_back(halves.bytes[i] + 256 * halves.bytes[i + 1]);
    for (const bool is_tiled : {false, true}) CHECK(decoded_mask(tiff(halves, 16, is_tiled), 19, 21) == expected);
}

TEST_CASE("a TIFF mask in which 0 is white gives its greys, and damaged JPEG data in a TIFF is rejected") {
    CHECK(decoded_mask(tiff({1, 2, 1, {0, 250}}, 8, false, 1, COMPRESSION_LZW, PHOTOMETRIC_MINISWHITE), 1, 2) ==
          List{255, 5});
    std::string file = tiff(noise(16, 64, 1), 8, false, 1, COMPRESSION_JPEG);
    const Steps steps{tl::decode_image({.formats = tl::more_image_formats()}), tl::resize(2, 2)};
    CHECK(decoded(file, steps).size() == 12);
    CHECK_ERROR("the TIFF cannot be decoded", decoded(file.replace(200, 2, "\xff\xd9"), steps));
}

} // namespace decode_test
