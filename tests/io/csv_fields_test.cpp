// Fields of any type, several files as one table, and layouts that are kept.
#include "io/csv_tables.hpp"

#include <fstream>

namespace csv_fields_test {

using csv_tables::describe;
using csv_tables::open;
using csv_tables::read;
using csv_tables::Words;

template <class T> std::vector<T> field_of(const tl::CsvTable& table, const char* name) {
    return values<T>(DataLoader(table, {.batch_size = table.size(), .workers = 0, .slots = 1}).next(), name);
}

tl::CsvTable open_all(const Words& texts, const tl::CsvOptions& options = {}) {
    const ScratchFolder folder;
    std::vector<std::filesystem::path> paths;
    for (const std::string& text : texts) paths.push_back(folder.write(std::to_string(paths.size()) + ".csv", text));
    return tl::open_csv(paths, options);
}

TEST_CASE("fields gather columns under a name and a type") {
    const std::string text = "y,I1,I2,C1,C2,rest\n1,0.5,2,b,9007199254740993,x\n0,1.5,,a,-9223372036854775808,z\n";
    const tl::CsvTable table =
        open(text, {.label = "y", .fields = {{"dense", {"I1", "I2"}, DType::f32}, {"ids", {"C1", "C2"}, DType::i64}}});
    CHECK(table.schema() == tl::Schema{{"dense", DType::f32, {2}}, {"ids", DType::i64, {2}}, {"label", DType::i64}});
    CHECK(field_of<Index>(table, "ids") == List{1, 9007199254740993, 0, INT64_MIN});
    CHECK(read(text, {.features = {"rest"}, .fields = {{"d", {2, 1}, DType::f64}}}) == "rest, | 0 1 | 2 0.5 nan 1.5");
    const tl::CsvTable test = open("C2,C1,I2,I1\n\"9223372036854775807.0\",b,1,2\n", {.like = table.layout()});
    CHECK(field_of<Index>(test, "ids") == List{1, INT64_MAX});
    CHECK(field_of<std::uint64_t>(open("a\n18446744073709551615\n", {.fields = {{"x", {0}, DType::u64}}}), "x") ==
          std::vector<std::uint64_t>{UINT64_MAX});
}

TEST_CASE("a field refuses what its type cannot hold") {
    const auto as = [](DType type, const std::string& cell, tl::Missing missing = tl::Missing::keep) {
        return read("a,b\n1,1\n" + cell + ",2\n", {.missing = missing, .fill = 7, .fields = {{"x", {"a"}, type}}});
    };
    CHECK(as(DType::i8, "-128") == " | 1 -128");
    CHECK(as(DType::u16, "1e3") == " | 1 1000");
    CHECK(as(DType::f64, "1e39") == " | 1 1e+39");
    CHECK(as(DType::i32, "", tl::Missing::fill) == " | 1 7");
    CHECK(as(DType::i32, "", tl::Missing::drop) == " | 1");
    for (const char* cell : {"128", "-129", "1.5", "inf"}) CHECK_ERROR("line 3, column 1", as(DType::i8, cell));
    for (const char* cell : {"9223372036854775808", "1.2345678901234567e18", "9007199254740993.5"})
        CHECK_ERROR("i64 cannot hold exactly", as(DType::i64, cell));
    CHECK_ERROR("u64 cannot hold exactly", as(DType::u64, "-1"));
    CHECK_ERROR("is missing, and i32", as(DType::i32, "NA"));
    CHECK_ERROR("f16 cannot hold", as(DType::f16, "70000"));
    CHECK_ERROR("has no NaN", open("a,b\nx,1\n,2\n", {.fields = {{"x", {"a"}, DType::i32}}}));
    std::string many = "a,b\n";
    for (int row = 0; row < 257; ++row) many += "w" + std::to_string(row) + ",1\n";
    CHECK_ERROR("the code 256", open(many, {.fields = {{"x", {"a"}, DType::u8}}}));
    CHECK_ERROR("has no columns", open(many, {.fields = {{"x", {}, DType::u8}}}));
    CHECK_ERROR("two fields are named", open(many, {.label = 0, .fields = {{"label", {1}, DType::u8}}}));
    CHECK_ERROR("chosen twice", open(many, {.label = 0, .fields = {{"x", {0}, DType::u8}}}));
}

TEST_CASE("a text column gives its strings") {
    const tl::CsvTable table =
        open("n,file,kind,y\n1,b.jpg,,no\n2,a.jpg,big,yes\n",
             {.label = "y", .features = {"n", "kind"}, .fields = {{"id", {"file"}, DType::i32}}});
    CHECK(table.strings("FILE") == Words{"b.jpg", "a.jpg"});
    CHECK(table.strings(2) == Words{"", "big"});
    CHECK(table.strings(-1) == Words{"no", "yes"});
    CHECK_ERROR("list it in categorical", table.strings("n"));
    CHECK_ERROR("no column \"z\" was read", table.strings("z"));
}

TEST_CASE("several files are one table") {
    CHECK(describe(open_all({"pt,eta,y\n1.5,2,yes\n", "pt,eta,y\n", gzipped("y;ETA;pt\nno;4;3,5\n")}, {.label = 2})) ==
          "pt,eta, | 1.5 2 3.5 4 | 1 0");
    CHECK(describe(open_all({"1,5\n", "7,2\n"})) == ",, | 1 5 7 2");
    std::string mixed;
    CHECK_WARNING("another file has words", mixed = describe(open_all({"a,b\n1,7\n", "a,b\nx,8\ny,9\n"})));
    CHECK(mixed == "a,b, | 0 7 1 8 2 9");
    CHECK(describe(open_all({"a;b\n1,250;2\n", "a;b\n0,5;3\n"})) == "a,b, | 1.25 2 0.5 3");
    CHECK_ERROR("1.csv: line 2, column 2", open_all({"a,b\n1,2\n3,4\n", "b,a\n5,oops\n"}));
    CHECK_ERROR("1.csv: there is no column \"b\"", open_all({"a,b\n1,2\n", "a,c\n1,2\n"}));
    CHECK_ERROR("\"c\", which the first file lacks", open_all({"a,b\n1,2\n", "a,b,c\n1,2,3\n"}));
    CHECK_ERROR("1.csv: it has no header", open_all({"a,b\n1,2\n", "3,4\n"}));
    CHECK_ERROR("the list of files is empty", open_all({}));

    const ScratchFolder folder;
    const std::string name = folder.write("a.csv", "a,b\n1,2\n");
    CHECK(tl::open_csv(name).size() == 1);
    CHECK(tl::open_csv(name.c_str()).size() == 1);
    CHECK(tl::open_csv({name.c_str(), name.c_str()}).size() == 2);
}

TEST_CASE("a column with words in one file and numbers in another gives a warning") {
    const ScratchFolder folder;
    const auto named = folder.write("named.csv", "x,y\n1,no\n2,yes\n3,no\n");
    const auto numbered = folder.write("numbered.csv", "y,x\n0,4\n1,5\n");
    CHECK_WARNING("numbered.csv: line 2 starts numbers in the column \"y\"", tl::open_csv({named, numbered}));
    CHECK_WARNING("numbered.csv: line 2 starts numbers in the column \"y\"", tl::open_csv({numbered, named}));
    CHECK_NO_WARNING(tl::open_csv({named, numbered}, {.categorical = {"y"}}));
    CHECK_NO_WARNING(tl::open_csv({named, folder.write("both.csv", "x,y\n4,0\n5,no\n")}));
}

TEST_CASE("a table knows its files, and what each field's elements stand for") {
    const std::string first = "a,k,w,y\n1,u,1,no\n";
    const std::string second = "a,k,w,y\n2,,1,yes\n";
    const tl::CsvOptions options{
        .label = "y", .weight = "w", .features = {"a"}, .missing = tl::Missing::fill, .fields = {{"ids", {"k"}}}};
    const tl::detail::Origin origin = detail_body(open_all({first, second}, options))->origin;
    REQUIRE(origin.meanings.size() == 4);
    CHECK(origin.meanings[0]->at(0).name == "a");
    CHECK(origin.meanings[1]->at(0).words == Words{"u", ""});
    CHECK(origin.meanings[2]->at(0).words == Words{"no", "yes"});
    CHECK(origin.meanings[3]->at(0).name == "w");
    const tl::detail::FileHashes swapped = detail_body(open_all({second, first}, options))->origin.files;
    CHECK(swapped.unordered == origin.files.unordered);
    CHECK(swapped.ordered != origin.files.ordered);
}

TEST_CASE("like remembers the missing words and the fill") {
    const std::string text = "a,b\n-999,1\n2,3\n";
    const tl::CsvLayout layout =
        open(text, {.missing = tl::Missing::fill, .fill = -1, .missing_words = {"-999"}}).layout();
    CHECK(read(text, {.like = layout}) == "a,b, | nan 1 2 3");
    CHECK(read(text, {.like = layout, .missing = tl::Missing::fill}) == "a,b, | -1 1 2 3");
    CHECK(read(text, {.like = layout, .missing = tl::Missing::fill, .fill = 5, .missing_words = {"3"}}) ==
          "a,b, | -999 1 2 5");
}

/// Every later release must read this file as the layout below.
const char* const version_1_file = RELEASED_FILES "/csv_layout_v1.txt";

std::string text_of_version_1() {
    std::ostringstream text;
    text << std::ifstream(version_1_file).rdbuf();
    return text.str();
}

tl::CsvLayout layout_of_version_1() {
    return {.features = {{"age %", 0, {}, 2}},
            .label = tl::CsvColumn{"y", 4, {"no", "yes"}},
            .weight = tl::CsvColumn{"", 3},
            .columns = 5,
            .decimal = ',',
            .fields = {{"ids", {{"city", 1, {"\"New\"\nYork", "Z\xc3\xbcrich"}}}, DType::i32}},
            .missing_words = Words{"-999", "n/a"},
            .fill = -1};
}

TEST_CASE("a layout is saved and loaded as version 1") {
    const tl::CsvLayout layout = layout_of_version_1();
    const std::string version_1 = text_of_version_1();
    CHECK(layout.to_string() == version_1);
    CHECK(tl::CsvLayout::load(version_1_file) == layout);
    std::string windows = "\xef\xbb\xbf";
    for (const char letter : version_1) windows += letter == '\n' ? " \r\n" : std::string(1, letter);
    CHECK(tl::CsvLayout::parse(windows) == layout);
    const ScratchFolder folder;
    layout.save(folder.path / "layout");
    CHECK(tl::CsvLayout::load(folder.path / "layout") == layout);
    CHECK(tl::CsvLayout::parse(tl::CsvLayout().to_string()) == tl::CsvLayout());
}

TEST_CASE("a damaged layout is refused") {
    const std::string version_1 = text_of_version_1();
    for (std::size_t at = 0; at + 1 < version_1.size(); ++at) {
        std::string changed = version_1;
        changed[at] ^= 1;
        CHECK_ERROR("layout", tl::CsvLayout::parse(changed));
        CHECK_ERROR("layout", tl::CsvLayout::parse(version_1.substr(0, at)));
    }
    CHECK_ERROR("version 2", tl::CsvLayout::parse("tensorloader-csv-layout v2\n"));
    CHECK_ERROR("f.csv: this is not a table's layout", tl::CsvLayout::load(ScratchFolder().write("f.csv", "a,b\n")));
}

} // namespace csv_fields_test
