#include "io/megatron_files.hpp"
#include "io/numpy_files.hpp"
#include "io/token_lists.hpp"
#include "support/warnings.hpp"

#include <tensorloader/io/document_bounds.hpp>
#include <tensorloader/io/documents.hpp>

namespace documents_test {

using numpy_files::npy;

const Samples ending_in_9{{1, 2, 9}, {9}, {3, 9}, {4, 5}};

tl::AnyDataset open(const std::string& bytes, const tl::DocumentOptions& options = {.end_token = 9}) {
    return tl::open_documents(ScratchFolder().write("f.bin", bytes), options);
}

TEST_CASE("a document keeps the token that ends or starts it, and no token is lost") {
    const std::string bytes = stored_as<std::uint16_t>(ending_in_9);
    CHECK_NO_WARNING(open(bytes));
    CHECK(open(bytes).schema() == tl::Schema{{"tokens", DType::u16, {tl::variable}}});
    CHECK(read_samples(open(bytes)) == ending_in_9);
    CHECK(read_samples(open(bytes, {.start_token = 9})) == Samples{{1, 2}, {9}, {9, 3}, {9, 4, 5}});

    const std::string at_both_ends = raw<std::uint16_t>({0, 1, 0});
    CHECK(read_samples(open(at_both_ends, {.end_token = 0})) == Samples{{0}, {1, 0}});
    CHECK(read_samples(open(at_both_ends, {.start_token = 0})) == Samples{{0, 1}, {0}});
    // The bytes of these two tokens are 0, 9, 0, 1, and the middle two are no token.
    CHECK(open(raw<std::uint16_t>({0x900, 0x100, 9})).size() == 1);
}

TEST_CASE("no document spans two files") {
    const ScratchFolder folder;
    const auto a = folder.write("a", raw<std::uint16_t>({1, 9, 2}));
    const auto b = folder.write("b", raw<std::uint16_t>({3, 9}));
    const auto wide = folder.write("wide", npy("'<u4'", "1,", raw<std::uint32_t>({9})));
    const tl::AnyDataset data = tl::open_documents({a, b}, {.end_token = 9});
    CHECK(detail_body(data)->stored_row_bytes() == doctest::Approx(10. / 3));
    detail_body(data)->advise({0, 3, tl::detail::Advice::done});
    CHECK(read_samples(data) == Samples{{1, 9}, {2}, {3, 9}});
    CHECK_ERROR("wide: it holds u32 tokens, but", tl::open_documents({a, wide}, {.end_token = 9}));
}

TEST_CASE_TEMPLATE("documents are found all through a large file", T, std::uint8_t, std::uint16_t, std::int32_t,
                   Index) {
    tl::Rng rng(1);
    Samples expected(2000);
    for (Tokens& document : expected) {
        document.assign(rng.below(150), static_cast<std::int32_t>(1 + rng.below(100)));
        document.push_back(0);
    }
    // After a header of one byte, no wider token is aligned.
    for (const Index skip : {0, 1}) {
        const std::string bytes = std::string(skip, 'h') + stored_as<T>(expected);
        CHECK(read_samples(open(bytes, {.end_token = 0, .dtype = tl::dtype_of<T>, .skip = skip, .raw = true})) ==
              expected);
    }
}

TEST_CASE("documents are read from each kind of file that states its tokens' type") {
    const std::string wide = stored_as<std::int32_t>(ending_in_9);
    const std::string llm_c = raw<std::int32_t>({20240801, 7, 8}) + std::string(1012, '\0');
    CHECK(read_samples(open(llm_c + wide)) == ending_in_9);
    CHECK_ERROR("cut short", open(llm_c + wide.substr(4)));
    CHECK(read_samples(open(npy("'<i4'", "8,", wide))) == ending_in_9);
    const std::string big_endian = '\0' + stored_as<std::uint16_t>(ending_in_9).substr(0, 15);
    CHECK(read_samples(open(npy("'>u2'", "8,", big_endian))) == ending_in_9);

    const ScratchFolder folder;
    folder.write("a.idx", MegatronIndexFile(4, 4, {8}).bytes());
    CHECK(read_samples(tl::open_documents(folder.write("a.bin", wide), {.end_token = 9})) == ending_in_9);
    CHECK(open(raw<std::int32_t>({20240801, 7, 0}) + std::string(1012, '\0')).size() == 0);
}

TEST_CASE("a marking token that is missing, or cannot be there, is pointed out") {
    const std::string bytes = stored_as<std::uint16_t>(ending_in_9);
    CHECK_ERROR("either end_token or start_token", open(bytes, {}));
    CHECK_ERROR("either end_token or start_token", open(bytes, {.end_token = 9, .start_token = 1}));
    CHECK_ERROR("f.bin: end_token is 65545, but its tokens are u16", open(bytes, {.end_token = 65545}));
    CHECK_ERROR("start_token is -1, but", open(bytes, {.start_token = -1}));
    CHECK_ERROR("integer type", open(bytes, {.end_token = 9, .dtype = DType::f32}));
    CHECK_ERROR("32-bit", open(stored_as<std::uint32_t>({tokens_of(1, 3000)})));
    CHECK_WARNING("f.bin: none of its 8 tokens is 7", open(bytes, {.end_token = 7}));
    CHECK_NO_WARNING(open(bytes, {.end_token = 7, .raw = true}));
    CHECK(open(bytes, {.end_token = 7, .raw = true}).size() == 1);
    CHECK(open(raw<std::int16_t>({1, -1, 2}), {.end_token = -1, .dtype = DType::i16}).size() == 2);
}

TEST_CASE("the bounds of documents hold past 2^32 tokens, and refuse a document of 2^31") {
    const List lengths{INT32_MAX, INT32_MAX, 1, 1, 1, INT32_MAX, INT32_MAX, INT32_MAX, 5};
    tl::detail::DocumentBounds bounds;
    List starts{0};
    for (const Index length : lengths) {
        starts.push_back(starts.back() + length);
        bounds.end_document(starts.back());
    }
    for (Index i = 0; i < std::ssize(starts); ++i) CHECK(bounds.start(i) == starts[i]);
    for (Index i = 0; i < std::ssize(lengths); ++i) CHECK(bounds.length(i) == lengths[i]);
    CHECK_ERROR("sample 9 has 2147483648 tokens", bounds.end_document(starts.back() + (Index{1} << 31)));
}

} // namespace documents_test
