#include "io/every_reader.hpp"
#include "support/warnings.hpp"

#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/io/pnm.hpp>

namespace every_reader_test {

tl::detail::FileHashes hashes(const tl::AnyDataset& data) { return detail_body(data)->origin.files; }

TEST_CASE("each reader knows its files by their content, and not by their place") {
    const ScratchFolder first;
    const ScratchFolder copy;
    const ScratchFolder other;
    every_reader(copy);
    every_reader(other, 99);
    for (const ReaderCase& reader : every_reader(first)) {
        INFO(reader.name);
        CHECK_NO_WARNING(reader.open(first.path / reader.name));
        const auto hash_in = [&](const ScratchFolder& folder) {
            return hashes(reader.open(folder.path / reader.name)).unordered;
        };
        CHECK(hash_in(first) == hash_in(copy));
        CHECK(hash_in(first) != hash_in(other));
    }
}

TEST_CASE("the same files in another order differ only in the ordered hash") {
    const ScratchFolder folder;
    const auto a = folder.write("a.bin", raw<std::uint16_t>({1, 2, 3}));
    const auto b = folder.write("b.bin", raw<std::uint16_t>({4, 5, 6}));
    for (const char* index : {"a.idx", "b.idx"}) folder.write(index, MegatronIndexFile(8, 2, {3}).bytes());
    const auto check_orders = [&](const auto& open) {
        CHECK(hashes(open({a, b})).count == 2);
        CHECK(hashes(open({a, b})).unordered == hashes(open({b, a})).unordered);
        CHECK(hashes(open({a, b})).ordered != hashes(open({b, a})).ordered);
    };
    check_orders([](const tl::PathList& files) { return tl::open_tokens(files, {.length = 2}); });
    check_orders([](const tl::PathList& files) { return tl::open_documents(files, {.end_token = 2, .raw = true}); });
    check_orders([](const tl::PathList& files) { return tl::open_megatron(files); });
    check_orders([](const tl::PathList& files) {
        return tl::open_records(files, {{"x", DType::u16}}, {.byte_order = std::endian::big});
    });
}

TEST_CASE("escape codes in a file's name are written out in errors and warnings") {
    const ScratchFolder folder;
    const std::string name = "\x1b[2J.json";
    const std::string shown = "\\x1b[2J.json";
    const std::filesystem::path missing = folder.path / "none" / name;
    for (const ReaderCase& reader : every_reader(folder)) {
        INFO(reader.name);
        const std::string error = error_of([&] { reader.open(missing); });
        check_mentions(error, shown, __LINE__);
        CHECK(error.find('\x1b') == std::string::npos);
    }
    CHECK_ERROR(shown, tl::open_mnist(missing));
    CHECK_ERROR(shown, tl::read_pnm(missing));
    CHECK_ERROR(shown, tl::replace_file(missing, ""));
    CHECK_ERROR(shown, tl::save_npy(counting(1), "x", missing));
    CHECK_ERROR(shown, tl::save_datarepo(counting(1), missing));
    folder.write("one/" + name + "/a.png", "?");
    const auto read_first = [&] { CHECK_ERROR(shown, DataLoader(tl::open_images(folder.path / "one")).next()); };
    CHECK_WARNING(shown, read_first());
}

TEST_CASE("a file that is written over while it is read is an error") {
    const ScratchFolder folder;
    const tl::detail::OpenFile file(folder.write("a", "12345").c_str());
    CHECK(file.read_all() == "12345");
    for (const char* written : {"1", "123456"}) {
        folder.write("a", written);
        CHECK_ERROR("changed while it was being read", file.read_all());
    }
}

} // namespace every_reader_test
