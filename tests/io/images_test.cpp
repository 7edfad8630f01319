#include "io/pictures.hpp"
#include "support/progress.hpp"
#include "support/warnings.hpp"

#include <tensorloader/io/image/reader.hpp>
#include <tensorloader/io/npy.hpp>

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

TEST_CASE("listing and checking report their progress, and many classes keep their order") {
    const ScratchFolder folder;
    Doubles labels;
    for (int label = 10; label < 60; ++label) {
        for (const char* name : {"/a.png", "/deep/b.png"})
            folder.write(std::to_string(label) + name, flat(label, 1).png());
        labels.insert(labels.end(), 2, label);
    }
    std::optional<tl::ImageFolder> images;
    CHECK(passes_of([&] {
              images = tl::open_images(folder.path, {.height = 1, .width = 1, .channels = 1, .check = true});
          }) == Words{"open_images: listing: 50 folders", "open_images: checking: 100 files"});
    CHECK(as_doubles(*images, "image") == labels);
    CHECK(images->label(99) == 49);
}

TEST_CASE("subfolders are classes in sorted order, and other files are passed over") {
    const ScratchFolder folder;
    folder.write("dog/b.PNG", flat(40).png());
    folder.write("dog/a.jpg", flat(30, 1).jpeg());
    folder.write("cat/deep/x.JPEG", flat(20, 1).png());
    folder.write("Zebra/z.jpeg", flat(10).jpeg(1, true));
    for (const char* stray : {"dog/._a.jpg", ".cache/a.png", "__MACOSX/dog/a.jpg", "dog/Thumbs.db", "cover.png"})
        folder.write(stray, "?");
    const tl::ImageFolder images =
        tl::open_images(folder.path, {.height = 1, .width = 1, .channels = 1, .skip_other_images = true});
    CHECK(images.classes() == Words{"Zebra", "cat", "dog"});
    CHECK(as_doubles(images, "image") == Doubles{10, 20, 30, 40});
    CHECK(as_doubles(images, "label") == Doubles{0, 1, 2, 2});
    CHECK(images.path(1) == folder.path / "cat/deep/x.JPEG");
    CHECK(images.passed_over() == std::vector{folder.path / "cover.png", folder.path / "dog/Thumbs.db"});
    std::filesystem::remove(folder.path / "cover.png");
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

TEST_CASE("images that are passed over give one warning, and other files give none") {
    const ScratchFolder folder;
    for (const char* name : {"cat/a.png", "dog/a.png"}) folder.write(name, flat(1).png());
    for (const char* name : {"cat/boxes.txt", "cat/a.xml", "dog/Thumbs.db", "README", "dog/.b.webp"})
        folder.write(name, "?");
    CHECK_NO_WARNING(tl::open_images(folder.path));
    for (const char* name : {"cat/b.webp", "cat/c.BMP", "dog/deep/d.tiff"}) folder.write(name, "?");
    CHECK_WARNING("3 files that may be images, such as " + (folder.path / "cat/b.webp").string(),
                  tl::open_images(folder.path));
    for (const char* name : {"dog/no_ending", "dog/e.jpg_large", "beside.jpg"}) folder.write(name, flat(1).jpeg());
    std::filesystem::create_symlink("unmounted", folder.path / "eel");
    CHECK_WARNING("7 files", tl::open_images(folder.path));
    CHECK_NO_WARNING(tl::open_images(folder.path, {.skip_other_images = true}));
}

TEST_CASE("subfolders that are probably no classes give a warning") {
    const ScratchFolder folder;
    for (const char* name : {"one/images/a.png", "pairs/images/a.png", "pairs/masks/a.png", "sets/val/a.png",
                             "sets/test/a.png", "good/n01/images/a.png", "good/n02/images/a.png"})
        folder.write(name, "?");
    CHECK_WARNING("only subfolder is \"images\"", tl::open_images(folder.path / "one"));
    CHECK_WARNING("\"images\" is taken for a class", tl::open_images(folder.path / "pairs"));
    CHECK_WARNING("test sets", tl::open_images(folder.path / "sets"));
    CHECK_NO_WARNING(tl::open_images(folder.path / "one", {.classes = {"images"}}));
    CHECK_NO_WARNING(tl::open_images(folder.path / "one/images"));
    CHECK_NO_WARNING(tl::open_images(folder.path / "good"));
}

TEST_CASE("a link to a folder is a class") {
    const ScratchFolder folder;
    for (const char* name : {"set/cat/a.png", "elsewhere/a.png"}) folder.write(name, "?");
    std::filesystem::create_symlink("../elsewhere", folder.path / "set/dog");
    CHECK(tl::open_images(folder.path / "set").classes() == Words{"cat", "dog"});
}

TEST_CASE("only chooses some subfolders, and a label means its class") {
    const ScratchFolder folder;
    for (const char* name : {"ant/a.png", "bee/a.png", "bee/b.webp", "cat/a.png", "cat/b.png", "empty/a.txt"})
        folder.write(name, "?");
    const tl::ImageFolder chosen = tl::open_images(folder.path, {.only = {"cat", "ant"}});
    CHECK(chosen.classes() == Words{"cat", "ant"});
    CHECK(detail_body(chosen)->origin.meaning_of(1)->at(0).words == Words{"cat", "ant"});
    CHECK(chosen.passed_over().empty());
    REQUIRE(chosen.size() == 3);
    CHECK(List{chosen.label(0), chosen.label(1), chosen.label(2)} == List{1, 0, 0});
    CHECK(tl::open_images(folder.path, {.classes = {"ant", "bee", "cat"}, .only = {"cat"}}).label(0) == 2);
    CHECK_ERROR("\"cow\", but there is no such subfolder", tl::open_images(folder.path, {.only = {"ant", "cow"}}));
    CHECK_ERROR("\"ant\" twice", tl::open_images(folder.path, {.only = {"ant", "ant"}}));
    CHECK_ERROR("Take it out of only", tl::open_images(folder.path, {.only = {"ant", "empty"}}));
    CHECK_ERROR("not among classes", tl::open_images(folder.path, {.classes = {"ant"}, .only = {"cat"}}));
}

TEST_CASE("saving the labels decodes no image") {
    const ScratchFolder folder;
    for (const char* name : {"ant/a.png", "bee/a.png", "bee/b.png"}) folder.write(name, "It cannot be decoded.");
    const tl::ImageFolder images = tl::open_images(folder.path);
    const auto saved = [&](const tl::AnyDataset& data, const char* field) {
        tl::save_npy(data, field, folder.path / "saved.npy");
        return as_doubles(tl::open_npy(folder.path / "saved.npy", "x"));
    };
    CHECK(saved(images, "label") == Doubles{0, 1, 1});
    CHECK(saved(tl::concat(tl::subset(images, List{2, 0}), images), "label") == Doubles{1, 0, 0, 1, 1});
    CHECK_ERROR("not a JPEG or PNG", saved(images, "image"));
}

TEST_CASE("concat refuses folders in which one label stands for two classes") {
    const ScratchFolder folder;
    for (const char* name : {"a/ant/a.png", "a/bee/a.png", "b/ant/a.png", "b/cat/a.png"}) folder.write(name, "?");
    const auto joined = [&](const tl::ImageOptions& options) {
        return tl::concat(tl::open_images(folder.path / "a", options), tl::open_images(folder.path / "b", options));
    };
    CHECK_ERROR("stands for \"cat\"", joined({}));
    CHECK(joined({.classes = {"ant", "bee", "cat"}}).size() == 4);
}

TEST_CASE("a file that is cut short fails whatever the crop") {
    const Picture tall = ramps(256, 16);
    const tl::ImageOptions middle{16, 16};
    for (const std::string& file : {tall.jpeg(), tall.jpeg(1, true), tall.jpeg(1, false, true), tall.png()}) {
        CHECK(load_picture(file + "a trailer", middle) == load_picture(file, middle));
        const std::string cut = file.substr(0, file.size() - 30);
        CHECK_ERROR("cannot be decoded", load_picture(cut, middle));
        CHECK_ERROR("cannot be decoded", load_picture(cut + std::string(30, '\0'), middle));
    }
    // A thumbnail in the header has an end of its own.
    const std::string with_thumbnail = tall.jpeg().insert(2, std::string("\xff\xe2\0\6\xff\xd8\xff\xd9", 8));
    CHECK_ERROR("cut short", load_picture(with_thumbnail.substr(0, with_thumbnail.size() - 30), middle));
}

TEST_CASE("a bad arithmetic code in a JPEG is damage") {
    std::string file = ramps(64, 64).jpeg(1, false, true);
    const std::size_t scan = file.rfind("\xff\xda") + 14;
    for (std::size_t at = scan; at + 4 < file.size(); at += 2) file.replace(at, 2, std::string("\xff\0", 2));
    CHECK_ERROR("bad arithmetic code", load_picture(file, {64, 64}));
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

    // Each is a rejection too. Work on the labels alone opens none of them.
    folder.write("b/5.png", png);
    const tl::ImageFolder all = tl::open_images(folder.path);
    const tl::Batch<> replaced = DataLoader(all, {.batch_size = 6, .bad_samples = tl::BadSamples::replace}).next();
    CHECK(values<Index>(replaced, "label") == List(6, 1));
    REQUIRE(replaced.rejected().size() == 4);
    CHECK(replaced.rejected()[1].reason.find("a/1.png: the PNG cannot be decoded") != std::string::npos);
    CHECK(tl::column<Index>(tl::without_bad_samples(all), "label") == List{1, 1});
    CHECK(tl::column<Index>(all, "label") == List{0, 0, 0, 0, 1, 1});
    CHECK(tl::pack(tl::filter_rows(all, [](tl::ConstRow row) { return row.get<Index>("label")[0] == 1; })).size() == 2);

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

TEST_CASE("a PNG's orientation may follow its pixels, and exif = false leaves them as stored") {
    const Picture stored{2, 2, 1, {1, 2, 3, 4}};
    std::string late = stored.png();
    late.insert(late.rfind("IEND") - 4, Picture::chunk("eXIf", Picture::exif(6)));
    CHECK(as_doubles(tl::open_image(ScratchFolder().write("a", late)), "image") == Doubles{3, 1, 4, 2});
    for (const std::string& file : {stored.png(6), late}) {
        CHECK(load_picture(file, {.height = 2, .width = 2, .channels = 1}) == Doubles{3, 1, 4, 2});
        CHECK(load_picture(file, {.height = 2, .width = 2, .channels = 1, .exif = false}) == Doubles{1, 2, 3, 4});
    }
    CHECK(load_picture(ramps(40, 60).jpeg(6), {.height = 8, .width = 12, .exif = false}) ==
          load_picture(ramps(40, 60).jpeg(), {8, 12}));
}

TEST_CASE("transparency is ignored, or laid over a background") {
    const std::string file = Picture{1, 2, 4, {200, 100, 0, 0, 0, 100, 250, 51}}.png();
    CHECK(load_picture(file, {1, 2}) == Doubles{200, 100, 0, 0, 100, 250});
    CHECK(load_picture(file, {.height = 1, .width = 2, .background = 255}) == Doubles{255, 255, 255, 204, 224, 254});
}

} // namespace images_test
