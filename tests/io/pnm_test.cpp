#include "support/check.hpp"
#include "support/scratch_folder.hpp"

#include <tensorloader/io/pnm.hpp>
#include <tensorloader/io/replace_file.hpp>

using namespace std::string_literals;

/// The extents, the largest value, and the values.
static List pnm(const std::string& bytes) {
    const tl::PnmImage image = tl::read_pnm(ScratchFolder().write("image", bytes));
    return List(image.shape.begin(), image.shape.end()) + List{image.max_value} +
           List(image.values.begin(), image.values.end());
}

TEST_CASE("the four kinds of PNM are read, with comments, any white space and 16 bits") {
    for (const std::string& bytes :
         {"P2 2 1 255 10 32"s, "\xef\xbb\xbfp2\r\n# a\r\n2\t1#b\r255\r\n\r\n010 # c\n32\n\n"s, "P5 2 1 255\n\n "s,
          "P5\r\n2 1\r\n255\r\n\n "s, "P5\r2 1\r255\r\n "s, "P5 2 1 255#a\n\n "s})
        CHECK(pnm(bytes) == List{1, 2, 255, 10, 32});
    CHECK(pnm("P3 1 1 65535 1 256 65535") == List{1, 1, 3, 65535, 1, 256, 65535});
    CHECK(pnm("P6 1 1 65535\n\0\1\1\0\xff\xff"s) == List{1, 1, 3, 65535, 1, 256, 65535});
}

TEST_CASE("a bad PNM file is refused with its cause") {
    CHECK_ERROR("image: this is not a PGM or PPM", pnm("\x89PNG"));
    CHECK_ERROR("a P4 image", pnm("P4 1 1 a"));
    CHECK_ERROR("line 2: the width must be", pnm("P5\n99999999999999999999999 1 255 a"));
    CHECK_ERROR("promises 1000000000000000000 values, but only 1 bytes", pnm("P5 1000000000 1000000000 255 a"));
    CHECK_ERROR("the largest value must be", pnm("P2 1 1 0 0"));
    CHECK_ERROR("line 3: a pixel must be a whole number from 0 to 9", pnm("P2 2 1 9\n1\n1.5"));
    CHECK_ERROR("it ends where a pixel", pnm("P2 2 1 9 1      "));
    CHECK_ERROR("more than the 1 values", pnm("P2 1 1 9 1 1"));
    CHECK_ERROR("above the header's largest", pnm("P5 1 1 9 a"));
    CHECK_ERROR("promises 4 values, but only 3 bytes", pnm("P5\r\n2 2\r\n255\r\nABC"));
    CHECK_ERROR("line ends converted", pnm("P5\r\n2 1\r\n255\r\n\r\na"));
}

// The expected values are Pillow's.
TEST_CASE("public PNM files have their published sums" * doctest::test_suite("public files")) {
    const auto sum = [](const std::string& name) {
        const tl::PnmImage image = tl::read_pnm(DATA_DIR "/pgm/" + name);
        return List{image.shape.elements(), image.values[0],
                    std::accumulate(image.values.begin(), image.values.end(), Index{0})};
    };
    CHECK(sum("hopper_8bit.pgm") == List{16384, 25, 1379590});
    CHECK(sum("hopper_8bit_plain.pgm") == List{16384, 25, 1379590});
    CHECK(sum("hopper_16bit.pgm") == List{16384, 6425, 354554630});
    CHECK(sum("hopper.ppm") == List{49152, 20, 4345122});
}

TEST_CASE("replace_file makes the file that a dangling link names, and takes the longest name") {
    namespace fs = std::filesystem;
    const ScratchFolder folder;
    fs::create_directory(folder.path / "runs");
    fs::create_symlink("runs/latest", folder.path / "link");
    fs::create_symlink("new", folder.path / "runs/latest");
    tl::replace_file(folder.path / "link", "bytes");
    CHECK(fs::is_symlink(folder.path / "link"));
    CHECK(fs::is_symlink(folder.path / "runs/latest"));
    CHECK(folder.read("runs/new") == "bytes");
    fs::create_symlink("loop", folder.path / "loop");
    CHECK_ERROR("loop: it cannot be written", tl::replace_file(folder.path / "loop", ""));

    const std::string longest(255, 'n');
    tl::replace_file(folder.path / longest, "bytes");
    CHECK(folder.read(longest) == "bytes");
    CHECK_ERROR("too long", tl::replace_file(folder.path / (longest + 'n'), ""));
}

TEST_CASE("replace_file follows a link, keeps permissions, and leaves nothing behind when it fails") {
    namespace fs = std::filesystem;
    const ScratchFolder folder;
    fs::permissions(folder.write("real", "old"), fs::perms::owner_all);
    fs::create_symlink("real", folder.path / "link");
    tl::replace_file(folder.path / "link", "new");
    CHECK(folder.read("real") == "new");
    CHECK(fs::status(folder.path / "real").permissions() == fs::perms::owner_all);
    CHECK_ERROR("not a regular file", tl::replace_file(folder.path, ""));
    CHECK_ERROR("none/file: it cannot be written: No such", tl::replace_file(folder.path / "none/file", ""));
    CHECK(std::distance(fs::directory_iterator(folder.path), {}) == 2);
}
