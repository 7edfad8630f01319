#include "io/megatron_files.hpp"
#include "io/token_lists.hpp"
#include "support/warnings.hpp"

#include <tensorloader/io/megatron.hpp>
#include <tensorloader/io/tokens.hpp>

#include <cstdlib>
#include <iterator>
#include <sstream>

namespace megatron_test {

constexpr char u16_code = 8;
const Samples samples{{1, 2, 3}, {}, {4}, {5, 6}};
const List lengths{3, 0, 1, 2};

/// Returns the prefix.
std::string write_pair(const ScratchFolder& folder, const std::string& name, const std::string& index,
                       const std::string& data = stored_as<std::uint16_t>(samples)) {
    folder.write(name + ".idx", index);
    folder.write(name + ".bin", data);
    return folder.path / name;
}

tl::AnyDataset open(const std::string& index, const std::string& data = stored_as<std::uint16_t>(samples),
                    const tl::MegatronOptions& options = {}) {
    return tl::open_megatron(write_pair(ScratchFolder(), "a", index, data), options);
}

template <class T> void check_type(char code) {
    const tl::AnyDataset data = open(MegatronIndexFile(code, sizeof(T), lengths).bytes(), stored_as<T>(samples));
    CHECK(data.schema() == tl::Schema{{"tokens", tl::dtype_of<T>, {tl::variable}}});
    CHECK(read_samples(data) == samples);
    CHECK(tl::lengths(data, "tokens") == lengths);
}

TEST_CASE("each of Megatron's types is read, one sample a sequence") {
    check_type<std::uint8_t>(1);
    check_type<std::int8_t>(2);
    check_type<std::int16_t>(3);
    check_type<std::int32_t>(4);
    check_type<std::int64_t>(5);
    check_type<double>(6);
    check_type<float>(7);
    CHECK_NO_WARNING(check_type<std::uint16_t>(u16_code));
}

TEST_CASE("a prefix may have either file's ending, or dots of its own, and several are joined") {
    const ScratchFolder folder;
    const std::string index = MegatronIndexFile(u16_code, 2, lengths).bytes();
    for (const char* name : {"a", "b.v1", "c.bin"}) {
        const std::string prefix = write_pair(folder, name, index);
        for (const char* ending : {"", ".bin", ".idx"})
            CHECK(read_samples(tl::open_megatron(prefix + ending)) == samples);
    }
    const std::string one =
        write_pair(folder, "one", MegatronIndexFile(u16_code, 2, {1}).bytes(), raw<std::uint16_t>({9}));
    CHECK(read_samples(tl::open_megatron({one, folder.path / "a"})) == Samples{{9}, {1, 2, 3}, {}, {4}, {5, 6}});

    const std::string wide = write_pair(folder, "wide", MegatronIndexFile(4, 4, {1}).bytes(), raw<std::int32_t>({9}));
    CHECK_ERROR("wide.bin: it holds i32 tokens, but", tl::open_megatron({one, wide}));
    CHECK_ERROR("none.bin: it cannot be opened", tl::open_megatron(folder.path / "none"));
    CHECK_ERROR("alone.idx: it cannot be opened", tl::open_megatron(folder.write("alone.bin", "12")));
    CHECK_ERROR("list of files is empty", tl::open_megatron(std::vector<std::string>{}));
}

TEST_CASE("a multimodal index gives its modes when they are asked for") {
    MegatronIndexFile index(4, 4, lengths);
    const std::string data = stored_as<std::int32_t>(samples);
    CHECK_ERROR("has no modes", open(index.bytes(), data, {.modes = true}));
    index.modes = raw<std::int8_t>({1, 0, -3, 1});
    CHECK(open(index.bytes(), data).schema().size() == 1);
    const tl::AnyDataset both = open(index.bytes(), data, {.modes = true});
    CHECK(read_samples(both) == samples);
    CHECK(tl::column<std::int8_t>(both, "mode") == std::vector<std::int8_t>{1, 0, -3, 1});

    const ScratchFolder folder;
    const std::string prefix = write_pair(folder, "a", index.bytes(), data);
    CHECK(tl::open_tokens(prefix + ".bin", {.length = 2}).schema()[0].dtype == DType::i32);
    index.modes.pop_back();
    CHECK_ERROR("ends before the mode of sample 3", open(index.bytes(), data));
}

TEST_CASE("an index that is cut short anywhere, or is something else, is refused") {
    const MegatronIndexFile good(u16_code, 2, lengths);
    const std::string bytes = good.bytes();
    for (std::size_t size = 1; size < bytes.size(); ++size) CHECK_ERROR("cut short", open(bytes.substr(0, size)));
    CHECK_ERROR("before the length of sample 2", open(bytes.substr(0, 34 + 9)));
    CHECK_ERROR("before the start of sample 3", open(bytes.substr(0, 34 + 16 + 24)));
    CHECK_ERROR("before the length of sample", open(std::string(bytes).replace(18, 8, raw(List{-1}))));
    CHECK_ERROR("boundaries of documents", open(std::string(bytes).replace(26, 8, raw(List{Index{1} << 61}))));
    CHECK_ERROR("5 bytes after its lists", open(bytes + "12345"));
    CHECK_ERROR("not an index of Megatron's", open("TNTIDX" + bytes));
    MegatronIndexFile bad = good;
    bad.version = 2;
    CHECK_ERROR("version is 2", open(bad.bytes()));
    for (const char code : {'\0', '\11'}) CHECK_ERROR("from 1 to 8", open(MegatronIndexFile(code, 2, lengths).bytes()));
}

TEST_CASE("an entry that does not fit the data names its sample") {
    const auto open_with = [](std::int32_t length, Index start) {
        MegatronIndexFile index(u16_code, 2, lengths);
        index.lengths[2] = length;
        index.starts[2] = start;
        return open(index.bytes());
    };
    CHECK_ERROR("a.idx: sample 2 has the negative length -1", open_with(-1, 6));
    CHECK_ERROR("sample 2 starts at byte 5, in the middle of a token", open_with(1, 5));
    for (const Index start : {Index{-2}, Index{12}, INT64_MAX - 1, INT64_MIN})
        CHECK_ERROR("sample 2 has 2 bytes from byte", open_with(1, start));
    CHECK_ERROR("outside the 12 bytes", open_with(INT32_MAX, 6));
    CHECK(read_samples(open_with(2, 2))[2] == Tokens{2, 3});

    const std::string index = MegatronIndexFile(u16_code, 2, lengths).bytes();
    CHECK_ERROR("sample 3 has 4 bytes", open(index, std::string(10, '\1')));
    CHECK_WARNING("its index end after 12", open(index, std::string(24, '\1')));
}

TEST_CASE("deep in a large index, a damaged entry is a rejected sample") {
    constexpr Index count = 70000;
    MegatronIndexFile index(1, 1, List(count, 1));
    CHECK_ERROR("sample 69999 has 1 bytes", open(index.bytes(), std::string(count - 1, '\1')));
    index.starts[68000] = count;
    const tl::AnyDataset data = open(index.bytes(), std::string(count, '\1'));
    CHECK_ERROR("a.idx: sample 68000 has 1 bytes from byte 70000", tl::lengths(data, "tokens"));
    CHECK(tl::without_bad_samples(tl::subset(data, iota(10, 67995))).size() == 9);

    // Advice that starts or ends at that entry must not follow it either.
    for (const Index first : {0, 67991, 68000})
        for (const auto advice : {tl::detail::Advice::soon, tl::detail::Advice::done})
            detail_body(data)->advise({first, 10, advice});
    CHECK(read_samples(tl::subset(data, {0, count - 1})) == Samples{{1}, {1}});
    CHECK(detail_body(data)->stored_row_bytes() == doctest::Approx(13).epsilon(0.01));
}

// megatron_builder.py runs this. Beside each pair it writes a text file of what Megatron itself reads: the type's name,
// and then a line for each sample, with its mode if it has one and its tokens.
TEST_CASE("files of Megatron's own builder read back the same" * doctest::skip()) {
    const char* folder = std::getenv("MEGATRON_FILES");
    REQUIRE(folder != nullptr);
    int pairs = 0;
    for (std::filesystem::path path : std::filesystem::directory_iterator(folder)) {
        if (path.extension() != ".txt") continue;
        INFO(path);
        const bool has_modes = path.stem().string().starts_with("multimodal");
        std::ifstream text(path);
        std::string type;
        std::getline(text, type);
        Samples expected;
        std::vector<std::int8_t> modes;
        std::string line;
        while (std::getline(text, line)) {
            std::istringstream numbers(line);
            const Tokens all(std::istream_iterator<std::int32_t>(numbers), {});
            if (has_modes) modes.push_back(static_cast<std::int8_t>(all.at(0)));
            expected.emplace_back(all.begin() + (has_modes ? 1 : 0), all.end());
        }
        path.replace_extension();
        CHECK_NO_WARNING(tl::open_megatron(path));
        const tl::AnyDataset data = tl::open_megatron(path, {.modes = has_modes});
        CHECK(to_string(data.schema()[0].dtype) == type);
        CHECK(read_samples(data) == expected);
        if (has_modes) CHECK(tl::column<std::int8_t>(data, "mode") == modes);
        ++pairs;
    }
    CHECK(pairs == 32);
}

} // namespace megatron_test
