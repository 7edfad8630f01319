#include "io/csv_tables.hpp"

#include <atomic>
#include <thread>

namespace csv_test {

using namespace std::string_literals;
using csv_tables::open;
using csv_tables::read;
using csv_tables::Words;

TEST_CASE("a table reads the same however it was saved") {
    for (const std::string& text :
         {"a,b\n1.5,-2\n3,4000\n"s, "a,b\r\n1.5,-2\r\n3,4000"s, "a,b\r1.5,-2\r3,4000\r"s, "a\tb\n1.5\t-2\n3\t4e3\n"s,
          "a;b\n1,5;-2\n3;4000\n"s, "a;b\n1,5;-2\n3;4.000\n"s, "a|b\n1.5|-2\n+3|4,000\n"s, "a  b\n1.5 -2\n3 4000\n"s,
          "\"a\",\"b\"\n\"1,5\",\"-2\"\n\"3\",\"4000\"\n"s, "a, b\n 1.5 , -2\n3, \"4,000\"\n"s,
          "\xef\xbb\xbf\x61,b\n1.5,-2\n3,4000\n"s, "\n\na,b\n\n1.5,-2\n,\n  \n3,4000\n\n\n"s,
          "Results, as of May, by us\na,b\n1.5,-2\n3,4000\n"s, "Results,\n,\na,b\n1.5,-2\n3,4000\n"s,
          "sep=;\na;b\n1,5;-2\n3;4000\n"s, "a,b,\n1.5,-2,\n3,4000,\n"s, ",a,b\n0,1.5,-2\n1,3,4000\n"s,
          "# a,b\n1.5,-2\n3,4000\n"s, gzipped("a,b\n1.5,-2\n3,4000\n")}) {
        INFO(text);
        CHECK(read(text) == "a,b, | 1.5 -2 3 4000");
    }
    std::string wide = "\xff\xfe";
    for (const char c : "a\tb\r\n1.5\t-2\r\n"s) wide += {c, '\0'};
    CHECK(read(wide) == "a,b, | 1.5 -2");
    CHECK(read("1.5,-2\n3,4\n") == ",, | 1.5 -2 3 4");
    CHECK(read("Results\n1.5,-2\n3,4\n") == ",, | 1.5 -2 3 4");
    CHECK(read(",Results,,\n,,,\n1,5,3,4\n") == ",,,, | 1 5 3 4");
    CHECK(read("5.1,setosa\n4.9,virginica\n", {.label = -1}) == ", | 5.1 4.9 | 0 1");
}

TEST_CASE("an ambiguous table is an error that names the option") {
    CHECK_ERROR("line 2, column 1 (\"a\") holds \"1.234\", and no cell shows", open("a;b\n1.234;2\n5;6\n"));
    CHECK(read("a;b\n1.234;2\n", {.decimal = ','}) == "a,b, | 1234 2");
    CHECK(read("a;b\n1.234;2\n", {.decimal = '.'}) == "a,b, | 1.234 2");
    CHECK_ERROR("Give header", open("2019,2020,2021\n5,3,8\n"));
    CHECK(read("2019,2020\n5,3\n", {.header = true}) == "2019,2020, | 5 3");
    CHECK_ERROR("Give separator", open("price\n1,5\n2,5\n"));
    CHECK(read("price\n1,5\n2,5\n", {.separator = ';'}) == "price, | 1.5 2.5");
    CHECK_ERROR("line 4 is a row of totals", open("k,v\nx,1\ny,2\nTotal,3\n"));
    CHECK_ERROR("another decimal mark", open("a;b\n1,5;2\n2.5;3\n"));
    CHECK_ERROR("line 1 has spaces between numbers", open("1.5 -2\n3\t4\n"));
    CHECK(read("1.5 -2\n3\t4\n", {.separator = ' '}) == ",, | 1.5 -2 3 4");
    CHECK(read("1,2,3\na,b\n4,5\n", {.skip_lines = 1}) == "a,b, | 4 5");
}

TEST_CASE("a header is never taken for a title or for data") {
    CHECK(read("\"a\"\t\"b\"\n\"1\"\t5.1\t3.5\n\"2\"\t4.9\t3\n") == "a,b, | 5.1 3.5 4.9 3");
    CHECK(read(",0\n0,0.5\n1,0.25\n") == "0, | 0.5 0.25");
    CHECK(read("0,1,2\n.5,.5,.5\n") == "0,1,2, | 0.5 0.5 0.5");
    CHECK_ERROR("line 1 has 4 cells", open("a,b,c,d\n1,2,3\n4,5,6\n7,8,9\n", {.header = true}));
    CHECK_ERROR("line 1 has 2 cells", open("a,b\nx,u,p\ny,v,q\nz,w,r\n"));
    CHECK_WARNING("may be a title", CHECK(open("name,city,,\na,b,c,d\ne,f,g,h\n").size() == 2));
    CHECK_ERROR("Give header", open("Country,2010,2005,2000\nA,1,2,3\nB,4,5,6\n"));
    CHECK_ERROR("Give header", open("400,410,class\n.1,.2,x\n.3,.4,y\n.5,.6,x\n"));
}

TEST_CASE("a table in another format is not read as a column of words") {
    CHECK(read("18.0  8\t\"a b\"\n15.5  6\t\"c\"\n") == ",,, | 18 8 0 15.5 6 1");
    CHECK_ERROR("Give separator", open("1::1193::5\n1::661::3\n"));
    CHECK_ERROR("Give decimal", open("month;kg\n01.2020;1,500\n"));
    CHECK_ERROR("row of totals", open("k,zip\nx,1\ny,2\nTotal,\n", {.categorical = {"zip"}}));
    CHECK(read("x\n1.5\n\"\"\n3\n") == "x, | 1.5 nan 3");
    CHECK_ERROR("cannot hold exactly", open("a,y\n1,1234567890123456789\n", {.label = "y"}));
}

TEST_CASE("like carries over what a test file alone would not tell") {
    CHECK(open("c,z\nb,y\n", {.like = open("a,x\nb,y\na,y\nc,z\n").layout()}).size() == 2);
    CHECK(read("a,a,b\n4,5,6\n", {.like = open("a,a,b\n1,2,3\n").layout()}) == "a,a,b, | 4 5 6");
    CHECK(read("a\tb\n1.234\t2\n", {.like = open("a\tb\n1,5\t2\n").layout()}) == "a,b, | 1234 2");
    CHECK_ERROR("like's file had 2", open("9,1,5\n8,7,2\n", {.like = open("1,5\n7,2\n").layout()}));
}

TEST_CASE("columns are chosen by name in any letter case, or by number") {
    const std::string text = "id,Age,W,Y\n7,30,0.5,1\n8,40,2,0\n";
    CHECK(read(text, {.label = "y", .weight = 2, .ignore = {"ID"}}) == "Age, | 30 40 | 1 0 | 0.5 2");
    CHECK(read(text, {.label = -1, .features = {"age", 0}}) == "Age,id, | 30 7 40 8 | 1 0");
    CHECK(open(text, {.label = "y", .weight = "w"}).schema() ==
          tl::Schema{{"features", DType::f32, {2}}, {"label", DType::i64}, {"weight", DType::f32}});
    CHECK(open(text, {.label = "w"}).schema()[1].dtype == DType::f32);
    CHECK(as_doubles(open("a,y\n1,16777217\n", {.label = 1}), "label") == Doubles{16777217});
    CHECK_ERROR("label 0.5, which u8 cannot hold", open(text, {.label = "w", .label_type = DType::u8}));
    CHECK_ERROR("no column \"z\". The header has \"id\", \"Age\"", open(text, {.label = "z"}));
    CHECK_ERROR("no column 4", open(text, {.label = 4}));
    CHECK_ERROR("chosen twice", open(text, {.label = "y", .weight = 3}));
    CHECK_ERROR("2 columns are named", open("a,a\n1,2\n", {.label = "a"}));
    CHECK_ERROR("no header", open("1,5\n7,2\n", {.label = "y"}));
}

TEST_CASE("text columns become sorted codes that a test file can share") {
    const tl::CsvTable training = open("size,kind,y\n1,pear,no\n2,\"a \"\"b\"\",\nc\",yes\n3,fig,no\n", {.label = "y"});
    CHECK(training.layout().features[1].categories == Words{"a \"b\",\nc", "fig", "pear"});
    CHECK(as_doubles(training, "features") == Doubles{1, 2, 2, 0, 3, 1});
    CHECK(read("Y;KIND;size\nyes;pear;9\n", {.like = training.layout()}) == "size,KIND, | 9 2 | 1");
    CHECK(read("size,kind\n9,fig\n", {.like = training.layout()}) == "size,kind, | 9 1");
    CHECK_ERROR("line 2, column 2 (\"kind\") holds \"plum\"", open("size,kind\n9,plum\n", {.like = training.layout()}));
    CHECK(read("size,kind\n9,plum\n", {.like = training.layout(), .unknown_is_missing = true}) == "size,kind, | 9 nan");
    CHECK_ERROR("no column \"kind\"", open("size,y\n9,no\n", {.like = training.layout()}));
    CHECK(read("zip,n\n90210,1\n10001,2\n", {.categorical = {"zip"}}) == "zip,n, | 1 1 0 2");
    CHECK(read("n,ok\n1,TRUE\n2,true\n") == "n,ok, | 1 1 2 1");
}

TEST_CASE("categories that differ only in letter case are neither merged nor split unasked") {
    const std::string text = "n,sex\n1,male\n2,Female\n3,Male\n";
    CHECK_ERROR("line 4, column 2 (\"sex\") holds \"Male\", and an earlier line \"male\"", open(text));
    CHECK(read(text, {.ignore_case = true}) == "n,sex, | 1 1 2 0 3 1");
    CHECK(read(text, {.ignore_case = false}) == "n,sex, | 1 2 2 0 3 1");
    const tl::CsvLayout apart = open(text, {.ignore_case = false}).layout();
    CHECK(read("n,sex\n1,FEMALE\n2,male\n", {.like = apart}) == "n,sex, | 1 0 2 2");
    CHECK_ERROR("\"MALE\", which is not among", open("n,sex\n1,MALE\n", {.like = apart}));
}

TEST_CASE("a stray word among numbers is an error with its place") {
    CHECK_ERROR("f.csv: line 4, column 2 (\"b\") holds \"oops\" in a column of numbers",
                open("a,b\n1,2\n\n3,oops\n5,6\n"));
    CHECK_ERROR("line 2, column 1 (\"a\") holds \"$5\"", open("a,b\n$5,2\n$6,3\n"));
    CHECK_ERROR("line 1, column 2 holds \"x\" among numbers", open("1,x,3\n4,5,6\n7,8,9\n"));
    CHECK_ERROR("too large for f32", open("a,b\n1e39,2\n"));
}

TEST_CASE("missing cells are counted, and kept, dropped, filled or refused") {
    const std::string text = "a,b,c\n1,,x\nNA,2,y\n3,4,?\n5,6,y\nnan,7,x\n";
    CHECK(read(text) == "a,b,c, | 1 nan 0 nan 2 1 3 4 nan 5 6 1 nan 7 0");
    CHECK(open(text).missing_cells() == 4);
    CHECK(open(text).layout().features[0].missing == 2);
    CHECK(read(text, {.missing = tl::Missing::drop}) == "a,b,c, | 5 6 1");
    CHECK(open(text, {.missing = tl::Missing::drop}).dropped_rows() == 4);
    CHECK(read(text, {.missing = tl::Missing::fill, .fill = -1}) == "a,b,c, | 1 -1 0 -1 2 1 3 4 2 5 6 1 -1 7 0");
    CHECK_ERROR("line 2, column 2 (\"b\") is missing", open(text, {.missing = tl::Missing::refuse}));
    CHECK_ERROR("never made up", open(text, {.label = "a", .missing = tl::Missing::fill}));
    CHECK(read("a,b\n-999.0,1\n2,3\n", {.missing_words = {"-999"}}) == "a,b, | nan 1 2 3");
}

TEST_CASE("a damaged table is refused") {
    CHECK_ERROR("line 4 has 2 cells, but the table has 3", open("a,b,c\n1,2,3\n4,5,6\n7,8"));
    CHECK_ERROR("line 3 has more cells", open("a,b\n1,2\n3,4,5\n6,7\n"));
    CHECK_ERROR("line 3 opens a quote that is never closed", open("a,b\n1,2\n3,\"4\n"));
    CHECK_ERROR("no rows", open("a,b\n"));
    CHECK_ERROR("no rows", open("\n\n"));
    CHECK_ERROR("zero bytes", open("a\0b"s));
    CHECK_ERROR("spreadsheet", open("PK\3\4"));
    const std::string packed = gzipped("a,b\n1,2\n");
    CHECK_ERROR("Download it again", open(packed.substr(0, packed.size() - 3)));
    CHECK_ERROR("limit of 1048576 columns", open("1" + std::string(1 << 20, ','), {.separator = ','}));
}

TEST_CASE("a binary file is named by its first bytes, also inside gzip") {
    const std::string parquet = "PAR1\x15\4\x15\x10" + std::string(100, '\0');
    CHECK_ERROR("it is a Parquet file", open(parquet));
    CHECK_ERROR("it is a Parquet file", open(gzipped(parquet)));
    CHECK_ERROR("Use open_npy", open("\x93NUMPY\1\0"s));
    CHECK_ERROR("packed with xz", open("\3757zXZ\0"s));
    CHECK(read("PAR1,PAR2\n1,2\n") == "PAR1,PAR2, | 1 2");
    // The damage at the end would be the error if the file were inflated that far.
    std::string zeros = gzipped(std::string(4 << 20, '\0'));
    zeros[zeros.size() - 6] ^= 1;
    CHECK_ERROR("zero bytes", open(zeros));
}

TEST_CASE("a file that is written over during the call gives its rows or an error") {
    std::string text = "a,b\n";
    for (int row = 0; row < 100000; ++row) text += "1,2\n";
    const ScratchFolder folder;
    const std::filesystem::path path = folder.write("f.csv", text);
    std::atomic<bool> is_done = false;
    std::thread writer([&] {
        while (!is_done) {
            folder.write("f.csv", text);
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    });
    for (int attempt = 0; attempt < 30; ++attempt) {
        // The writer may have stopped anywhere, so any number of rows is right.
        Doubles found;
        const std::string error =
            error_of([&] { found = as_doubles(tl::open_csv(path, {.features = {0}}), "features"); });
        if (found.empty()) check_mentions(error, "f.csv: ", __LINE__);
        CHECK(std::count(found.begin(), found.end(), 1.0) == std::ssize(found));
    }
    is_done = true;
    writer.join();
}

TEST_CASE("escape codes in a name or a cell do not reach a message") {
    const ScratchFolder folder;
    const std::string error = error_of([&] { tl::open_csv(folder.write("\x1b[2J", "a\x1b,b\n1,2\nx\xc2\x9b,3\n")); });
    const Words warnings = warnings_of([&] { tl::open_csv(folder.write("\x1b[2J", "a\x1b,b\n1 \x1b,2\n2 \x1b,3\n")); });
    for (const std::string& message : {error, warnings.at(0)}) {
        check_mentions(message, "\\x1b[2J: line", __LINE__);
        CHECK(message.find_first_of("\x1b\x9b") == std::string::npos);
    }
}

TEST_CASE("a file that several threads read keeps its order") {
    std::string text = "a,b\n";
    for (int row = 0; row < 5000; ++row) text += std::to_string(row) + "," + std::string(1000, 'x') + "\n";
    CHECK(as_doubles(open(text, {.features = {"a"}, .threads = 3}), "features") == count_to(5000));
}

TEST_CASE("numbers are rounded as strtod rounds them") {
    tl::Rng rng(1);
    std::string text = "a,b,c,d\n";
    Doubles expected;
    for (int i = 0; i < 20000; ++i) {
        std::string cell = rng.below(2) == 0 ? "-" : "";
        for (Index n = 1 + rng.below(1 + rng.below(18)); n > 0; --n) cell += static_cast<char>('0' + rng.below(10));
        if (rng.below(4) != 0) cell += '.';
        for (Index n = rng.below(18); cell.find('.') != std::string::npos && n > 0; --n)
            cell += static_cast<char>('0' + rng.below(10));
        if (rng.below(10) == 0) cell += "e" + std::to_string(rng.below(40) - 25);
        expected.push_back(static_cast<float>(std::strtod(cell.c_str(), nullptr)));
        text += cell + (i % 4 == 3 ? '\n' : ',');
    }
    Doubles found;
    warnings_of([&] { found = as_doubles(open(text), "features"); });
    CHECK(found == expected);
}

TEST_CASE("the number of threads changes no value and no error") {
    for (const std::string word : {"odd", "\"o\nd\nd\""}) {
        std::string text = "n;late;kind\n";
        Doubles expected;
        for (int row = 0; row < 60000; ++row) {
            // The decimal mark, and that a column is text, show only near the end.
            text += std::to_string(row) + (row == 59000 ? ",5" : "") + (row == 58000 ? ";word;" : ";NA;") +
                    (row % 2 == 1 ? word : "even") + '\n';
            expected.insert(expected.end(), {row + (row == 59000 ? .5 : 0), row == 58000 ? 0. : 1., row % 2 * 1.});
        }
        for (const int threads : {1, 3}) {
            CHECK(as_doubles(open(text, {.missing = tl::Missing::fill, .threads = threads}), "features") == expected);
            CHECK_ERROR(word == "odd" ? "line 60002, column 1" : "line 120002, column 1",
                        open(text + "x;NA;even\n", {.threads = threads}));
        }
    }
}

} // namespace csv_test
