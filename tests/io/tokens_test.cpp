#include "io/numpy_files.hpp"
#include "support/warnings.hpp"

#include <tensorloader/io/tokens.hpp>

namespace tokens_test {

using namespace numpy_files;

template <class T> std::string tokens(Index count, Index first = 0) {
    const List all = iota(count, first);
    return raw(std::vector<T>(all.begin(), all.end()));
}

/// Ids from a vocabulary, in which the small ones are the commonest, as a tokenizer's are.
template <class T> std::string ids_under(Index vocabulary) {
    tl::Rng rng(1);
    std::vector<T> ids(3000);
    for (T& id : ids) id = static_cast<T>(rng.below(1 + rng.below(vocabulary)));
    return raw(ids);
}

std::string llm_c_header(std::int32_t magic, std::int32_t version, std::int32_t count) {
    return raw<std::int32_t>({magic, version, count}) + std::string(1012, '\0');
}

tl::AnyDataset open(const std::string& bytes, const tl::TokenOptions& options = {.length = 4}) {
    return tl::open_tokens(ScratchFolder().write("f.bin", bytes), options);
}

/// Checks that the tokens have this type, and are 0 to 8.
void check_counts_to_8(const tl::AnyDataset& data, DType dtype) {
    CHECK(data.schema()[0].dtype == dtype);
    CHECK(as_doubles(data, "input") == count_to(8));
    CHECK(as_doubles(data, "target").back() == 8);
}

TEST_CASE("a token's target is the next token, and no window spans two files") {
    const ScratchFolder folder;
    const auto a = folder.write("a", tokens<std::uint16_t>(9));
    const auto b = folder.write("b", tokens<std::uint16_t>(4, 100));
    const tl::AnyDataset data = tl::open_tokens({a, b}, {.length = 3});
    CHECK(as_doubles(data, "input") == Doubles{0, 1, 2, 3, 4, 5, 100, 101, 102});
    CHECK(as_doubles(data, "target") == Doubles{1, 2, 3, 4, 5, 6, 101, 102, 103});
    CHECK(as_doubles(tl::open_tokens(b, {.length = 2, .stride = 1}), "target") == Doubles{101, 102, 102, 103});
    const auto wide = folder.write("wide", "h" + tokens<std::uint32_t>(3, 70000));
    CHECK(as_doubles(tl::open_tokens(wide, {.length = 2, .dtype = DType::u32, .skip = 1}), "target") ==
          Doubles{70001, 70002});

    CHECK_ERROR("not a whole number of u32", tl::open_tokens(wide, {.length = 2, .dtype = DType::u32}));
    CHECK_ERROR("smaller length", tl::open_tokens({a, b}));
    CHECK_ERROR("u16 or u32", tl::open_tokens(a, {.dtype = DType::f32}));
    CHECK_ERROR("32-bit", tl::open_tokens(folder.write("u32", tokens<std::uint32_t>(3000, 50000))));
    CHECK_ERROR("32-bit", tl::open_tokens(folder.write("letters", raw(std::vector<std::uint32_t>(3000, 64)))));
    CHECK_ERROR("16-bit",
                tl::open_tokens(folder.write("u16", tokens<std::uint16_t>(3000, 300)), {.dtype = DType::u32}));
    CHECK_ERROR("64-bit", tl::open_tokens(folder.write("i64", tokens<Index>(3000)), {.dtype = DType::u32}));
    CHECK(tl::open_tokens(folder.write("zeros", std::string(6000, 0))).size() == 2);
    CHECK_ERROR("skip = 1024", tl::open_tokens(folder.write("llm", tokens<std::uint32_t>(3000, 20240520))));
}

TEST_CASE("bare tokens may have any integer type") {
    check_counts_to_8(open(tokens<std::uint8_t>(9), {.length = 4, .dtype = DType::u8}), DType::u8);
    check_counts_to_8(open(tokens<Index>(9), {.length = 4, .dtype = DType::i64}), DType::i64);
    CHECK(as_doubles(open(tokens<std::int32_t>(3, -101), {.length = 2, .dtype = DType::i32}), "target") ==
          Doubles{-100, -99});
}

TEST_CASE("llm.c's header gives the tokens' count and width, with or without skip") {
    const std::string gpt2 = llm_c_header(20240520, 1, 9) + tokens<std::uint16_t>(9);
    const std::string llama3 = llm_c_header(20240801, 7, 9) + tokens<std::uint32_t>(9);
    for (const Index skip : {0, 1024}) {
        const tl::TokenOptions options{.length = 4, .skip = skip};
        CHECK_NO_WARNING(check_counts_to_8(open(gpt2, options), DType::u16));
        CHECK_NO_WARNING(check_counts_to_8(open(llama3, options), DType::u32));
        check_counts_to_8(open(llm_c_header(20240520, 1, 9) + tokens<std::uint32_t>(9), options), DType::u32);
        CHECK_ERROR("promises 90 tokens, but it has 9. It is cut short",
                    open(llm_c_header(20240520, 1, 90) + tokens<std::uint16_t>(9), options));
        CHECK_ERROR("promises 9 tokens, but it has 8", open(llama3.substr(0, llama3.size() - 4), options));
        CHECK_ERROR("evaluation files", open(llm_c_header(20240522, 1, 9) + tokens<std::uint16_t>(9), options));
    }
    CHECK_ERROR("ends inside llm.c's header", open(gpt2.substr(0, 500)));
    CHECK_ERROR("holds u16 tokens, but dtype is u32", open(gpt2, {.length = 4, .dtype = DType::u32}));
    CHECK_ERROR("has 1024 bytes. Leave skip out", open(gpt2, {.length = 4, .skip = 256}));
    CHECK_ERROR("may have been joined", open(gpt2 + gpt2));
    CHECK_WARNING("may have been joined", open(gpt2 + gpt2, {.length = 4, .skip = 1024}));
    const ScratchFolder folder;
    CHECK_ERROR("/b: it holds u32 tokens, but",
                tl::open_tokens({folder.write("a", gpt2), folder.write("b", llama3)}, {.length = 4}));
}

TEST_CASE("a .npy file of integers is read as tokens of its own type") {
    check_counts_to_8(open(npy("'|u1'", "9,", tokens<std::uint8_t>(9))), DType::u8);
    check_counts_to_8(open(npy("'<u2'", "9,", tokens<std::uint16_t>(9))), DType::u16);
    check_counts_to_8(open(npy("'<i4'", "1, 9", tokens<std::int32_t>(9))), DType::i32);
    check_counts_to_8(open(npy("'<i8'", "9,", tokens<Index>(9))), DType::i64);
    check_counts_to_8(open(npy("'>u2'", "9,", '\0' + tokens<std::uint16_t>(9).substr(0, 17))), DType::u16);

    const std::string rows = npy("'<i4'", "3, 3", tokens<std::int32_t>(9));
    CHECK_ERROR("open_npy", open(rows));
    check_counts_to_8(open(rows, {.length = 4, .dtype = DType::u32, .skip = std::ssize(rows) - 36}), DType::u32);
    CHECK_ERROR("Fortran", open(npy("'<i4'", "3, 3", tokens<std::int32_t>(9), true)));
    CHECK_ERROR("array of f32", open(npy("'<f4'", "9,", tokens<float>(9))));
    CHECK_ERROR("180 bytes, but 18 follow", open(npy("'<u2'", "90,", tokens<std::uint16_t>(9))));
}

TEST_CASE("Megatron's index gives the type and count of the tokens beside it, and is no tokens itself") {
    const ScratchFolder folder;
    // The version is 1 and the type is i32. There are two sequences, of 5 and 4 tokens, in one document.
    const auto index = folder.write("a.idx", "MMIDIDX\0\0"s + raw(List{1}) + '\4' + raw(List{2, 2}) +
                                                 raw<std::int32_t>({5, 4}) + raw(List{0, 20}) + raw(List{0, 2}));
    check_counts_to_8(tl::open_tokens(folder.write("a.bin", tokens<std::int32_t>(9)), {.length = 4}), DType::i32);
    CHECK_ERROR("promises 9 tokens, but it has 6",
                tl::open_tokens(folder.write("a.bin", tokens<std::int32_t>(6)), {.length = 4}));
    CHECK_ERROR("Give the .bin file", tl::open_tokens(index, {.length = 4}));
}

TEST_CASE("text is tokens only as bytes") {
    for (const char* line : {"To be, or not to be\r\n", "{\"ids\": [15496, 995]}\n", "\xe4\xbd\xa0\xe5\xa5\xbd"}) {
        std::string text;
        for (int i = 0; i < 200; ++i) text += line;
        CHECK_ERROR("it is text", open(text));
        CHECK_ERROR("it is text", open(text, {.length = 4, .dtype = DType::u32}));
        CHECK_WARNING("it is text", open(text.substr(0, 100)));
        CHECK_NO_WARNING(open(text, {.length = 4, .raw = true}));
        CHECK_NO_WARNING(open(text, {.length = 4, .dtype = DType::u8}));
    }
    CHECK_ERROR("gunzip", open(gzipped(tokens<std::uint16_t>(3000))));
}

TEST_CASE("tokens of the right width open with no warning, and those of another do not") {
    for (const Index vocabulary : {65, 256, 1000, 50257, 128256, 262144, 1000000}) {
        INFO("the vocabulary has " << vocabulary);
        std::vector<std::pair<DType, std::string>> files{{DType::u32, ids_under<std::uint32_t>(vocabulary)},
                                                         {DType::i64, ids_under<Index>(vocabulary)}};
        if (vocabulary <= UINT16_MAX) files.emplace_back(DType::u16, ids_under<std::uint16_t>(vocabulary));
        for (const auto& file : files) {
            for (const DType dtype : {DType::u16, DType::u32, DType::i64}) {
                INFO(to_string(file.first) << " is read as " << to_string(dtype));
                std::string error;
                const auto warnings = warnings_of([&] { error = error_of([&] { open(file.second, {4, dtype}); }); });
                CHECK((error.empty() && warnings.empty()) == (dtype == file.first));
            }
        }
    }
    CHECK_ERROR("wider numbers", open(ids_under<std::uint16_t>(256), {4, DType::u8}));
    CHECK_ERROR("wider numbers", open(ids_under<std::uint32_t>(50257), {4, DType::u8}));
    CHECK_NO_WARNING(open(ids_under<std::uint8_t>(256), {4, DType::u8}));
}

TEST_CASE("neither padding nor a few large ids decide the width") {
    const std::string padding(40000, '\0');
    CHECK_NO_WARNING(open(raw<std::uint16_t>({50256}) + padding));
    CHECK_NO_WARNING(open(raw<std::uint32_t>({50256}) + padding, {4, DType::u32}));
    const std::string wide = ids_under<std::uint32_t>(50257);
    CHECK_ERROR("32-bit", open(raw<std::uint32_t>({262144, 5, 4000000000}) + wide));
    CHECK_ERROR("32-bit", open(padding + wide));
    CHECK(open(wide, {.length = 4, .raw = true}).size() == 1499);
}

TEST_CASE("split warns of windows that overlap") {
    const auto split_windows = [](Index stride) {
        tl::split(open(tokens<std::uint16_t>(100), {.length = 4, .stride = stride}), 0.5);
    };
    CHECK_WARNING("overlap", split_windows(3));
    CHECK_NO_WARNING(split_windows(0));
    CHECK_NO_WARNING(split_windows(5));
}

} // namespace tokens_test
