#include "support/files.hpp"
#include "support/warnings.hpp"

#include <tensorloader/io/cifar.hpp>
#include <tensorloader/io/path_list.hpp>
#include <tensorloader/io/records.hpp>

#include <sys/resource.h>

namespace records_test {

using namespace std::string_literals;

TEST_CASE("a PathList takes a path, a braced list or a vector, and keeps their order") {
    using Paths = std::vector<std::filesystem::path>;
    const auto paths_of = [](const tl::PathList& list) { return list.paths(); };
    CHECK(paths_of("a") == Paths{"a"});
    CHECK(paths_of("a"s) == Paths{"a"});
    CHECK(paths_of(std::filesystem::path("a/b")) == Paths{"a/b"});
    CHECK(paths_of({"b", "a"}) == Paths{"b", "a"});
    CHECK(paths_of(std::vector<std::string>{"b", "a", "b"}) == Paths{"b", "a", "b"});
    CHECK(paths_of(Paths{"b", "a"}) == Paths{"b", "a"});
    CHECK(paths_of({}).empty());
}

TEST_CASE("records are packed fields after each file's header, in either byte order") {
    const ScratchFolder folder;
    const tl::Schema schema{{"y", DType::u8}, {"x", DType::u16, {2}}};
    const auto a = folder.write("a", "hdr\7\0\1\0\2\6\0\3\0\4"s);
    const auto b = folder.write("b", "hdr");
    const auto c = folder.write("c", "hdr\5\1\0\0\0"s);
    CHECK_ERROR("varies in length", tl::open_records(a, {{"x", DType::u8, {tl::variable}}}));
    const tl::AnyDataset little = tl::open_records({a, b, c}, schema, {.skip = 3});
    CHECK(is_in_memory(little));
    CHECK(as_doubles(little, "y") == Doubles{7, 6, 5});
    CHECK(as_doubles(little) == Doubles{256, 512, 768, 1024, 1, 0});
    CHECK(as_doubles(tl::open_records({a, c}, schema, {.skip = 3, .byte_order = std::endian::big})) ==
          Doubles{1, 2, 3, 4, 256, 0});

    CHECK_ERROR("/a: after a header of 0 bytes it has 2 samples of 5 bytes, and 3 bytes more",
                tl::open_records(a, schema));
    CHECK_ERROR("/b: it has 3 bytes, fewer than its header", tl::open_records({c, b}, schema, {.skip = 8}));
    CHECK_ERROR("/d: it cannot be opened", tl::open_records(folder.path / "d", schema));
    CHECK_ERROR("gunzip", tl::open_records(folder.write("z", gzipped("12345")), {{"x", DType::u8}}));
    CHECK_ERROR("list of files is empty", tl::open_records(std::vector<std::string>(), schema));
    CHECK_ERROR("negative", tl::open_records(a, schema, {.skip = -1}));
}

TEST_CASE("another format is not taken for records, unless raw says so") {
    const ScratchFolder folder;
    const std::pair<std::string, const char*> formats[] = {{"\x93NUMPY", "open_npy"},
                                                           {"PAR1", "Parquet"},
                                                           {"ARROW1", "Arrow"},
                                                           {"\x89HDF\r\n", "HDF5"},
                                                           {"\x28\xb5\x2f\xfd", "Zstandard"},
                                                           {"\3757zXZ", "unxz"},
                                                           {"BZh91AY&SY", "bzip2"},
                                                           {"root", "ROOT"},
                                                           {raw<std::int32_t>({20240520, 1}), "llm.c"},
                                                           {raw<std::int32_t>({20240801, 7}), "llm.c"}};
    for (const auto& format : formats) {
        const auto file = folder.write("a", format.first + std::string(16 - format.first.size(), '\0'));
        CHECK_ERROR(format.second, tl::open_records(file, {{"x", DType::f32}}));
        CHECK(tl::open_records(file, {{"x", DType::f32}}, {.raw = true}).size() == 4);
    }
    const auto table = folder.write("b", "1.25,2.5\n3.75,4.0\n5.25,6.5\n7.75,8.0\n");
    CHECK_WARNING("/b: it seems to be text", tl::open_records({table, table}, {{"x", DType::f32}}));
    CHECK_NO_WARNING(tl::open_records(table, {{"x", DType::f32}}, {.raw = true}));
    CHECK_NO_WARNING(tl::open_records(table, {{"x", DType::u8, {9}}}));
}

TEST_CASE("thousands of files take no descriptors") {
    const ScratchFolder folder;
    std::vector<std::filesystem::path> files;
    for (Index i = 0; i < 2000; ++i) files.push_back(folder.write(std::to_string(i), raw(iota(2, 2 * i))));
    rlimit old{};
    getrlimit(RLIMIT_NOFILE, &old);
    const rlimit few{64, old.rlim_max};
    REQUIRE(setrlimit(RLIMIT_NOFILE, &few) == 0);
    CHECK(sorted(one_epoch(DataLoader(tl::open_records(files, {{"x", DType::i64}}),
                                      {.batch_size = 64, .sampler = tl::Shuffle{}}))) == iota(4000));
    setrlimit(RLIMIT_NOFILE, &old);
}

TEST_CASE("CIFAR's folders give labels and CHW images") {
    const ScratchFolder ten;
    const ScratchFolder hundred;
    for (char i = 1; i <= 5; ++i)
        ten.write("cifar-10-batches-bin/data_batch_" + std::to_string(i) + ".bin",
                  i + std::string(3072, static_cast<char>(10 * i)));
    const tl::AnyDataset data = tl::open_cifar(ten.path);
    CHECK(data.schema() == tl::Schema{{"label", DType::u8}, {"image", DType::u8, {3, 32, 32}, "CHW"}});
    CHECK(as_doubles(data, "label") == Doubles{1, 2, 3, 4, 5});
    CHECK(as_doubles(data, "image")[3072] == 20);
    CHECK_ERROR("test_batch.bin: it cannot be opened", tl::open_cifar(ten.path, tl::CifarPart::test));

    CHECK_NO_WARNING(tl::open_cifar(ten.path));
    for (const char* batch : {"1", "2", "4", "5"})
        std::filesystem::resize_file(ten.path / ("cifar-10-batches-bin/data_batch_"s + batch + ".bin"), 30730000);
    CHECK_WARNING("data_batch_3.bin: it has 1 images, not 10000", tl::open_cifar(ten.path));

    hundred.write("meta", "?");
    CHECK_ERROR("binary version", tl::open_cifar(hundred.path));
    hundred.write("test.bin", "\3\x63" + std::string(3072, 0));
    CHECK(as_doubles(tl::open_cifar(hundred.path, tl::CifarPart::test), "coarse_label") == Doubles{3});
    CHECK(as_doubles(tl::open_cifar(hundred.path, tl::CifarPart::test), "label") == Doubles{99});
}

} // namespace records_test
