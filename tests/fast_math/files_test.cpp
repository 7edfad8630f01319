#include "io/numpy_files.hpp"
#include "io/pictures.hpp"

#include <tensorloader/io/idx.hpp>
#include <tensorloader/io/npy.hpp>

#include <bit>

namespace files_fast_math_test {

using namespace numpy_files;

TEST_CASE("NaN, infinity, minus zero and a subnormal number are read and saved with their bits") {
    const std::string little = raw<std::uint32_t>({0x7fc00001, 0xff800000, 0x80000000, 1});
    const std::string big = "\x7f\xc0\0\1\xff\x80\0\0\x80\0\0\0\0\0\0\1"s;
    const std::string by_columns = raw<std::uint32_t>({0x7fc00001, 0x80000000, 0xff800000, 1});
    const ScratchFolder folder;
    for (const tl::AnyDataset& data : {tl::open_npy(folder.write("a", npy("'<f4'", "4,", little))),
                                       tl::open_npy(folder.write("b", npy("'>f4'", "4,", big))),
                                       tl::open_npy(folder.write("c", npy("'<f4'", "2, 2", by_columns, true))),
                                       tl::open_idx(folder.write("d", gzipped("\0\0\x0d\1\0\0\0\4"s + big)))}) {
        tl::save_npy(data, "data", folder.path / "saved");
        CHECK(folder.read("saved").substr(128) == little);
    }
}

TEST_CASE("a shape whose size overflows is refused") {
    const std::string file = npy("'<f4'", "4611686018427387904, 4611686018427387904, 4", "");
    CHECK_ERROR("more than any file", tl::open_npy(ScratchFolder().write("a", file)));
}

TEST_CASE("a random crop refuses NaN, and is the one that other builds draw") {
    const ScratchFolder folder;
    folder.write("a.png", Picture::of(200, 200, 1, [](Index y, Index x, Index) { return y * x % 251; }).png());
    const volatile std::uint64_t nan_bits = 0x7ff8000000000000;
    for (double tl::RandomResizedCrop::*member :
         {&tl::RandomResizedCrop::min_area, &tl::RandomResizedCrop::max_area, &tl::RandomResizedCrop::min_ratio,
          &tl::RandomResizedCrop::max_ratio}) {
        tl::RandomResizedCrop crop;
        crop.*member = std::bit_cast<double>(std::uint64_t{nan_bits});
        CHECK_ERROR("finite", tl::open_images(folder.path, {.crop = crop}));
    }
    const tl::AnyDataset crops =
        tl::subset(tl::open_images(folder.path, {4, 4, tl::RandomResizedCrop{}}), List(300, 0));
    tl::save_npy(crops, "image", folder.path / "crops");
    const std::string saved = folder.read("crops");
    // The checksum is from commit 2c07209, built without the flag.
    CHECK(crc32(0, reinterpret_cast<const Bytef*>(saved.data()), saved.size()) == 3114234507);
}

} // namespace files_fast_math_test
