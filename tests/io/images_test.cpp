#include "io/pictures.hpp"

#include <tensorloader/io/image/reader.hpp>

#include <set>

namespace images_test {

using Words = std::vector<std::string>;

Picture flat(int level, Index channels = 3) {
    return Picture::of(8, 8, channels, [=](Index, Index, Index) { return level; });
}

/// Red is the row and green the column.
Picture ramps(Index height, Index width) {
    return Picture::of(height, width, 3, [](Index y, Index x, Index c) { return c == 0 ? y : c == 1 ? x : 99; });
}

/// No ratio but the image's own, and no area but all of it, would fit.
tl::ImageOptions whole(Index height, Index width, const Picture& picture) {
    const double ratio = static_cast<double>(picture.width) / static_cast<double>(picture.height);
    return {height, width, tl::RandomResizedCrop{1, 1, ratio, ratio}};
}

TEST_CASE("subfolders are classes in sorted order, and other files are passed over") {
    const ScratchFolder folder;
    folder.write("dog/b.PNG", flat(40).png());
    folder.write("dog/a.jpg", flat(30, 1).jpeg());
    folder.write("cat/deep/x.JPEG", flat(20, 1).png());
    folder.write("Zebra/z.jpeg", flat(10).jpeg(1, true));
    for (const char* stray : {"dog/._a.jpg", ".cache/a.png", "__MACOSX/dog/a.jpg", "dog/Thumbs.db", "cover.png"})
        folder.write(stray, "?");
    const tl::ImageFolder images = tl::open_images(folder.path, {.height = 1, .width = 1, .channels = 1});
    CHECK(images.classes() == Words{"Zebra", "cat", "dog"});
    CHECK(as_doubles(images, "image") == Doubles{10, 20, 30, 40});
    CHECK(as_doubles(images, "label") == Doubles{0, 1, 2, 2});
    CHECK(images.path(1) == folder.path / "cat/deep/x.JPEG");
    CHECK(images.passed_over() == std::vector{folder.path / "cover.png", folder.path / "dog/Thumbs.db"});
    CHECK(as_doubles(tl::open_images(folder.path, {.classes = {"dog", "ant", "cat", "Zebra"}}), "label") ==
          Doubles{3, 2, 0, 0});
    CHECK(tl::open_images(folder.path / "dog").schema() == tl::Schema{{"image", DType::u8, {224, 224, 3}, "HWC"}});

    CHECK_ERROR("\"cat\" is not among classes", tl::open_images(folder.path, {.classes = {"dog", "Zebra"}}));
    CHECK_ERROR("from 1 to 16384", tl::open_images(folder.path, {.height = 0}));
    CHECK_ERROR("cannot be listed", tl::open_images(folder.path / "none"));
    folder.write("eel/notes.txt", "?");
    CHECK_ERROR("\"eel\" has no JPEG or PNG", tl::open_images(folder.path));
    folder.write("eel/seg_train/a/a.png", "?");
    folder.write("eel/seg_test/a/a.png", "?");
    CHECK_ERROR("not classes", tl::open_images(folder.path / "eel"));
    folder.write("dog/thumbs/a.png", "?");
    CHECK_ERROR("2 images beside its subfolders", tl::open_images(folder.path / "dog"));
}

TEST_CASE("a damaged image is named, or left out by check") {
    const ScratchFolder folder;
    const std::string jpeg = ramps(64, 64).jpeg();
    const std::string png = ramps(64, 64).png();
    folder.write("a/0.jpg", jpeg.substr(0, jpeg.size() - 200));
    folder.write("a/1.png", png.substr(0, png.size() - 40));
    folder.write("a/2.jpg", "<html>");
    folder.write("a/3.jpg", "");
    folder.write("b/4.png", png);
    DataLoader loader(tl::open_images(folder.path));
    for (const char* words : {"a/0.jpg: the JPEG cannot be decoded", "a/1.png: the PNG cannot be decoded",
                              "a/2.jpg: this is not a JPEG or PNG", "a/3.jpg: it cannot be read: it is empty"})
        CHECK_ERROR(words, loader.next());
    const tl::ImageFolder checked = tl::open_images(folder.path, {.check = true});
    CHECK(as_doubles(checked, "label") == Doubles{1});
    CHECK(checked.damaged().size() == 4);
    CHECK(checked.damaged()[1].path == folder.path / "a/1.png");

    const auto sized = [&](std::size_t side) {
        return png.substr(0, 8) +
               Picture::chunk("IHDR", Picture::big_endian(side) + Picture::big_endian(side) + png.substr(24, 5)) +
               png.substr(33);
    };
    CHECK_ERROR("over the limit of 268435456", load_picture(sized(20000), {}));
    CHECK_ERROR("too short for its", load_picture(sized(10000), {}));
}

TEST_CASE("resizing follows the triangle filter, with the same bytes on each instruction set") {
    tl::Rng rng(1);
    for (int round = 0; round < 40; ++round) {
        const Picture picture =
            Picture::of(1 + rng.below(70), 1 + rng.below(70), 3, [&](Index, Index, Index) { return rng.below(256); });
        const tl::ImageOptions options = whole(1 + rng.below(30), 1 + rng.below(30), picture);
        const Doubles ours = load_picture(picture.png(), options);
        CHECK(largest_difference(ours, picture.resized(options.height, options.width)) < 1.2);
        std::vector<std::uint8_t> portable(ours.size());
        tl::detail::image::Reader(tl::detail::Isa::portable)
            .read(ScratchFolder().write("a", picture.png()).c_str(), options, rng, portable.data());
        CHECK(Doubles(portable.begin(), portable.end()) == ours);
    }
}

TEST_CASE("a centre crop takes the middle") {
    const auto part = [](Index top, Index left) {
        return Picture::of(4, 4, 3,
                           [=](Index y, Index x, Index c) { return c == 0   ? top + y
                                                                   : c == 1 ? left + x
                                                                            : 99; })
            .doubles();
    };
    CHECK(load_picture(ramps(4, 10).png(), {4, 4}) == part(0, 3));
    CHECK(load_picture(ramps(12, 8).png(), {4, 4, tl::CenterCrop{8}}) == part(4, 2));
}

TEST_CASE("decoding a part of a JPEG, or at a smaller scale, gives what decoding all of it would") {
    const ScratchFolder jpeg;
    const ScratchFolder png;
    const tl::AnyDataset decoded = tl::open_image(jpeg.write("a.jpg", ramps(203, 250).jpeg()));
    png.write("a.png", Picture{203, 250, 3, values<std::uint8_t>(DataLoader(decoded).next(), "image")}.png());
    for (const Index side : {3, 8, 100}) {
        const auto crops = [&](const ScratchFolder& folder) {
            return as_doubles(
                tl::subset(tl::open_images(folder.path, {side, side, tl::RandomResizedCrop{}}), List(12, 0)), "image");
        };
        CHECK(largest_difference(crops(jpeg), crops(png)) <= (side == 100 ? 0 : 4));
    }
}

TEST_CASE("random crops keep to their limits, and depend on the seed and the epoch alone") {
    const ScratchFolder folder;
    folder.write("a.png", ramps(200, 200).png());
    const tl::AnyDataset data = tl::subset(
        tl::open_images(folder.path, {2, 2, tl::RandomResizedCrop{.min_area = .1, .max_area = .4}}), List(30, 0));
    DataLoader loader(data, {.batch_size = 30, .seed = 1, .workers = 2});
    const auto batch = loader.next();
    const auto crops = batch.get<std::uint8_t>("image");
    std::set<int> lefts;
    for (Index i = 0; i < 30; ++i) {
        // The filter is cut at the crop's edges, which puts the two outputs 17/42 of its side apart.
        const double height = (crops(i, 1, 0, 0) - crops(i, 0, 0, 0)) * 42 / 17.;
        const double width = (crops(i, 0, 1, 1) - crops(i, 0, 0, 1)) * 42 / 17.;
        CHECK(std::fabs(height * width / 40000 - .25) < .17);
        CHECK(std::fabs(std::log(width / height)) < std::log(4. / 3) + .07);
        lefts.insert(crops(i, 0, 0, 1));
    }
    CHECK(lefts.size() > 15);
    CHECK(bytes(batch) == bytes(DataLoader(data, {.batch_size = 30, .seed = 1}, tl::Reference{}).next()));
    CHECK(bytes(batch) != bytes(loader.next()));
}

TEST_CASE("each EXIF orientation is turned upright") {
    const Picture stored{2, 3, 1, {1, 2, 3, 4, 5, 6}};
    // As Pillow's exif_transpose gives them.
    const Doubles upright[] = {{1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1}, {4, 5, 6, 1, 2, 3},
                               {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3}, {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
    const ScratchFolder folder;
    for (int code = 1; code <= 8; ++code) {
        CHECK(as_doubles(tl::open_image(folder.write("a", stored.png(code))), "image") == upright[code - 1]);
        const std::string file = ramps(40, 60).jpeg(code);
        const Picture turned{code < 5 ? 40 : 60, code < 5 ? 60 : 40, 3,
                             values<std::uint8_t>(DataLoader(tl::open_image(folder.write("a", file))).next(), "image")};
        CHECK(std::abs(turned.bytes[0] - (upright[code - 1][0] > 3 ? 39 : 0)) < 4);
        const tl::ImageOptions options{20, 30, tl::RandomResizedCrop{}};
        CHECK(largest_difference(load_picture(file, options), load_picture(turned.png(), options)) <= 1);
    }
}

TEST_CASE("transparency is ignored, or laid over a background") {
    const std::string file = Picture{1, 2, 4, {200, 100, 0, 0, 0, 100, 250, 51}}.png();
    CHECK(load_picture(file, {1, 2}) == Doubles{200, 100, 0, 0, 100, 250});
    CHECK(load_picture(file, {.height = 1, .width = 2, .background = 255}) == Doubles{255, 255, 255, 204, 224, 254});
}

} // namespace images_test
