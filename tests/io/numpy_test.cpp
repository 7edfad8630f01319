#include "io/numpy_files.hpp"

#include <tensorloader/io/npy.hpp>
#include <tensorloader/io/npz.hpp>

namespace numpy_test {

using namespace numpy_files;

tl::AnyDataset open(const std::string& bytes) { return tl::open_npy(ScratchFolder().write("f.npy", bytes), "x"); }

tl::AnyDataset open_archive(const std::string& bytes, const std::vector<std::string>& arrays = {}) {
    return tl::open_npz(ScratchFolder().write("f.npz", bytes), arrays);
}

TEST_CASE("each version, byte order and type of .npy file gives its values") {
    for (const char version : {'\1', '\2', '\3'}) {
        const tl::AnyDataset data = open(npy("'<i2'", "2, 2", "\1\0\2\0\3\0\xff\xff"s, false, version));
        CHECK(data.schema() == tl::Schema{{"x", DType::i16, {2}}});
        CHECK(as_doubles(data) == Doubles{1, 2, 3, -1});
        CHECK(is_in_memory(data));
    }
    CHECK(as_doubles(open(npy("'>u4'", "2,", "\0\0\1\2\0\0\0\3"s))) == Doubles{258, 3});
    CHECK(as_doubles(open(npy("'<f2'", "2,", "\0\x3c\0\xc1"s))) == Doubles{1, -2.5});
    CHECK(as_doubles(open(npy("'>f2'", "1,", "\x3c\0"s))) == Doubles{1});
    CHECK(as_doubles(open(npy("'|b1'", "3,", "\1\0\1"s))) == Doubles{1, 0, 1});
    CHECK(as_doubles(open(with_header(R"({"shape":(2L,),"fortran_order":False,"descr":"u1"})", "\7\6"))) ==
          Doubles{7, 6});
    CHECK(open(npy("'<f4'", "0, 3", "")).size() == 0);
}

TEST_CASE("an array in Fortran's order comes out in C's") {
    std::vector<std::int32_t> stored;
    for (int k = 0; k < 3; ++k)
        for (int j = 0; j < 5; ++j)
            for (int i = 0; i < 131; ++i) stored.push_back((i * 5 + j) * 3 + k);
    const std::string file = npy("'<i4'", "131, 5, 3", raw(stored), true);
    CHECK(as_doubles(open(file)) == count_to(std::ssize(stored)));
    CHECK(as_doubles(open_archive(archive({{"x.npy", file}}))) == count_to(std::ssize(stored)));
}

TEST_CASE("an array in Fortran's order that is read in several bands comes out in C's") {
    constexpr Index samples = 200001;
    List stored;
    for (Index column = 0; column < 3; ++column)
        for (Index sample = 0; sample < samples; ++sample) stored.push_back(3 * sample + column);
    const tl::AnyDataset data = open(npy("'<i8'", "200001, 3", raw(stored), true));
    CHECK(xs(DataLoader(data, {.batch_size = samples, .workers = 0}).next()) == iota(3 * samples));
}

TEST_CASE("a .npy header of several pages is read") {
    const std::string text = "{'descr': 'u1', 'fortran_order': False, 'shape': (2,)}" + std::string(9000, ' ');
    for (const char version : {'\1', '\2'})
        CHECK(as_doubles(open(with_header(text, "\7\6", version))) == Doubles{7, 6});
}

TEST_CASE("arrays that are not numbers, and damaged .npy files, are refused by name") {
    CHECK_ERROR("f.npy: it is an object array", open(npy("'|O'", "1,", "12345678")));
    CHECK_ERROR("string array", open(npy("'<U3'", "1,", "123456789012")));
    CHECK_ERROR("structured array", open(npy("[('a', '<f4')]", "1,", "1234")));
    CHECK_ERROR("complex array", open(npy("'<c8'", "1,", "12345678")));
    CHECK_ERROR("no samples", open(npy("'<f4'", "", "1234")));
    CHECK_ERROR("8 bytes, but 5 follow", open(npy("'<f4'", "2,", "12345")));
    CHECK_ERROR("one array to a file", open(npy("'<f4'", "1,", "12345")));
    CHECK_ERROR("more than any file", open(npy("'<f4'", "4000000000, 4000000000", "1234")));
    CHECK_ERROR("limit of 1 MiB", open("\x93NUMPY\2\0\xff\xff\xff\xff"s));
    CHECK_ERROR("version is 4.0", open(npy("'<f4'", "1,", "1234", false, 4)));
    CHECK_ERROR("open_npz", open(archive({{"x.npy", "x"}})));
    const std::string whole = npy("'<f4'", "1,", "1234");
    for (std::size_t size = 0; size < whole.size(); ++size) CHECK_ERROR("f.npy: ", open(whole.substr(0, size)));
}

TEST_CASE("an .npz file gives all its arrays, or the chosen ones") {
    const std::string x = npy("'|u1'", "2, 2", "\0\1\2\3"s);
    const std::string y = npy("'>i2'", "2,", "\0\5\1\0"s);
    const std::string z = npy("'|u1'", "1,", "\1");
    for (const int method : {ZIP_CM_STORE, ZIP_CM_DEFLATE}) {
        const tl::AnyDataset data =
            open_archive(archive({{"x.npy", x}, {"__MACOSX/._x.npy", "?"}, {"y.npy", y}}, method));
        CHECK(data.schema() == tl::Schema{{"x", DType::u8, {2}}, {"y", DType::i16, {}}});
        CHECK(as_doubles(data) == count_to(4));
        CHECK(as_doubles(data, "y") == Doubles{5, 256});
    }
    const std::string mixed = archive({{"x.npy", x}, {"y.npy", y}, {"z.npy", z}, {"o.npy", npy("'|O'", "2,", "")}});
    CHECK(open_archive(mixed, {"y", "x"}).schema()[0].name == "y");
    CHECK_ERROR("\"x\" has 2 samples, but \"z\" has 1", open_archive(mixed));
    CHECK_ERROR("no array \"w\". The archive has \"x\", \"y\"", open_archive(mixed, {"w"}));
    CHECK_ERROR("f.npz: the array \"o\": it is an object array", open_archive(mixed, {"o"}));
}

TEST_CASE("a damaged .npz file is refused") {
    std::string bytes = archive({{"x.npy", npy("'|u1'", "2000000,", std::string(2000000, 'q'))}}, ZIP_CM_STORE);
    CHECK_ERROR("cut short", open_archive(bytes.substr(0, bytes.size() - 30)));
    bytes[1900000] = 'r';
    CHECK_ERROR("CRC", open_archive(bytes));
    CHECK_ERROR("open_npy", open_archive(npy("'|u1'", "1,", "\1")));
}

TEST_CASE("save_npy writes one field as NumPy does, or leaves the old file") {
    const ScratchFolder folder;
    const std::filesystem::path path = folder.path / "x.npy";
    tl::save_npy(tl::zip(counting(3, 9, "other"), generated(3)), "x", path);
    const std::string expected = "\x93NUMPY\1\0\x76\0{'descr': '<i8', 'fortran_order': False, 'shape': (3,), }"s +
                                 std::string(60, ' ') + '\n' + raw(iota(3));
    CHECK(folder.read("x.npy") == expected);

    const auto failing = tl::generate(3, {{"x", DType::u8}}, [](Index, tl::Row) { throw tl::Error("a bad row"); });
    CHECK_ERROR("a bad row", tl::save_npy(failing, "x", path));
    CHECK_ERROR("varies in length", tl::save_npy(tl::ragged(iota(2), List{0, 2}, "x"), "x", path));
    CHECK_ERROR("no field \"y\"", tl::save_npy(counting(3), "y", path));
    CHECK(folder.read("x.npy") == expected);

    tl::save_npy(tl::array(iota(600000), {100000, 2, 3}, "x"), "x", path);
    tl::save_npy(tl::open_npy(path), "data", path); // Over the file that it reads.
    CHECK(tl::open_npy(path).schema() == tl::Schema{{"data", DType::i64, {2, 3}}});
    CHECK(tl::open_npy(path, "x", "CW").schema()[0].layout == "CW");
    CHECK(folder.read("x.npy").substr(128) == raw(iota(600000)));
}

} // namespace numpy_test
