// What open_csv concludes from a file's look, and when it says that it is unsure.
#include "io/csv_tables.hpp"

namespace csv_guesses_test {

using csv_tables::open;
using csv_tables::read;
using csv_tables::read_warned;
using csv_tables::Words;

TEST_CASE("a column of text has no say in the decimal mark") {
    CHECK(read("ip,s\n192.168.100.147,1.250\n192.168.100.148,12.500\n") == "ip,s, | 0 1.25 1 12.5");
    CHECK(read("ip\ts\n192.168.100.147\t1.250\n192.168.100.148\t3.125\n") == "ip,s, | 0 1.25 1 3.125");
    CHECK(read("ip;s\n192.168.100.147;0,25\n10.0.0.1;12,5\n") == "ip,s, | 1 0.25 0 12.5");
    CHECK(read("n;s\n1.200.100.000;0,25\n7;12,5\n") == "n,s, | 1.2001e+09 0.25 7 12.5");
    std::string late = "v\ts\n";
    for (int row = 0; row < 900; ++row) late += (row < 250 ? "1,5" : "w" + std::to_string(row)) + "\t1.250\n";
    CHECK_WARNING("beside many numbers", late = std::to_string(as_doubles(open(late), "features")[1]));
    CHECK(late == "1.250000");
    CHECK_ERROR("column 1 (\"v\") holds \"1.100.200\"", open("v,s\n1.100.200,1.250\n1.100.300,2.500\n"));
}

TEST_CASE("groups of digits that may be something else give a warning") {
    const std::string lists = "x,tags\n0.5,\"101,205\"\n1.5,\"7\"\n";
    CHECK(read_warned("line 2, column 2 (\"tags\") holds \"101,205\"", lists) == "x,tags, | 0.5 101205 1.5 7");
    CHECK(read(lists, {.decimal = '.'}) == "x,tags, | 0.5 101205 1.5 7");
    CHECK(read(lists, {.categorical = {"tags"}}) == "x,tags, | 0.5 0 1.5 1");
    CHECK(read_warned("Give decimal", "x,tags\n1,3 120\n2,7\n", {.label = "tags"}) == "x, | 1 2 | 3120 7");
    CHECK(read_warned("Give decimal", "v\ts\n1,5\t1.250\n") == "v,s, | 1.5 1250");
    CHECK(read("a,b\n\"1,234\",0.5\n\"2,050\",2\n") == "a,b, | 1234 0.5 2050 2");
    CHECK(read_warned("Give decimal", "a,b\n\"101,005\",0.5\n") == "a,b, | 101005 0.5");
    CHECK(read("a,b\n\"1,234.5\",1\n\"2,000\",2\n") == "a,b, | 1234.5 1 2000 2");
}

TEST_CASE("a first row that may be read in two ways keeps its reading and gives a warning") {
    CHECK(read_warned("taken for a sample", "0\n3\n1\n4\n") == ", | 0 3 1 4");
    CHECK(read("0\n3\n1\n4\n", {.header = true}) == "0, | 3 1 4");
    CHECK(read("0\n3\n1\n4\n", {.header = false}) == ", | 0 3 1 4");
    CHECK(read("0\n1\n2\n3\n") == ", | 0 1 2 3");
    CHECK(read_warned("taken for the columns' names", ",5.5\n0,6.5\n1,7.5\n2,8.5\n1,3.5\n") ==
          "5.5, | 6.5 7.5 8.5 3.5");
    CHECK(read_warned("Give header", "2022\n1.5\n2.5\n") == ", | 2022 1.5 2.5");
    CHECK(read_warned("Give header", "name,7\nid1,8\nid2,9\n") == ",, | 2 7 0 8 1 9");
    CHECK(read_warned("Give header", "0,1\n862,6\n2484,5\n") == ",, | 0 1 862 6 2484 5");
}

TEST_CASE("a year that is unlike the numbers below it is no sample") {
    CHECK(read("region,2022\nnorth,1.5\nsouth,-2.25\neast,3.5\n") == "region,2022, | 1 1.5 2 -2.25 0 3.5");
    CHECK(read("day,1978,1979\n1,14.2,14.3\n2,14.1,14.9\n") == "day,1978,1979, | 1 14.2 14.3 2 14.1 14.9");
    CHECK_ERROR("Give header", open("region,2022\nnorth,15\nsouth,22\neast,35\n"));
    CHECK(read("a,2022\nb,2019\nc,2020\nd,2021\n") == ",, | 0 2022 1 2019 2 2020 3 2021");
}

TEST_CASE("pandas's 0, 1, 2 are names") {
    CHECK(read("0,1,2\n197,125,182\n236,44,136\n") == "0,1,2, | 197 125 182 236 44 136");
    CHECK(read("0,1\n0.5,0.4\n0.7,0.8\n0.6,0.1\n") == "0,1, | 0.5 0.4 0.7 0.8 0.6 0.1");
    CHECK(read("0,1\ncat,7\ndog,5\n") == "0,1, | 0 7 1 5");
    CHECK(read("0,1,2,y\n.5,.1,.2,cat\n") == "0,1,2,y, | 0.5 0.1 0.2 0");
    CHECK(read("0,1,2,y\n7,3,9,1\n4,8,6,0\n") == "0,1,2,y, | 7 3 9 1 4 8 6 0");
    CHECK(read("0,1,2\n3,4,5\n6,7,8\n") == ",,, | 0 1 2 3 4 5 6 7 8");
    CHECK(read_warned("Give header", "0,1,2\n2,0,1\n0,2,2\n") == "0,1,2, | 2 0 1 0 2 2");
}

TEST_CASE("a first row of words that looks like the others is a sample") {
    CHECK(read("img_001.jpg,cat\nimg_002.jpg,dog\nimg_003.jpg,bird\n", {.label = -1}) == ", | 0 1 2 | 1 2 0");
    CHECK(read("a/tom.png,cat\nb/rex.png,dog\n") == ",, | 0 0 1 1");
    CHECK(read("file,kind\nimg_002.jpg,dog\nimg_003.jpg,bird\n") == "file,kind, | 0 1 1 0");
    CHECK(read("x0,x1\nu16,red\nu35,blue\n") == "x0,x1, | 0 1 1 0");
    CHECK(read_warned("Give header", "a3f9,cat\nb77c,dog\nc0de,eel\n") == "a3f9,cat, | 0 0 1 1");
}

TEST_CASE("one column of phrases is not split at its spaces") {
    CHECK(read("label\nDigit 2\nDigit 7\nDigit 1\n") == "label, | 1 2 0");
    CHECK(read("0\nClass 2\nClass 7\nClass 1\n") == "0, | 1 2 0");
    CHECK(read("day\n2020-01-02\n2020-01-01\n") == "day, | 1 0");
    CHECK(read_warned("Give separator", "place\nRoom 2\nHall 7\n") == ",, | 1 2 0 7");
    CHECK(read("name n\nb 2\na 7\nb 1\nb 0\na 3\n") == "name,n, | 1 2 0 7 1 1 1 0 0 3");
}

TEST_CASE("the header of a second file among the rows is found") {
    const std::string joined = "colour,size\nred,small\ncolour,size\nblue,large\n";
    CHECK_WARNING("line 3 repeats the first row", open(joined));
    CHECK_NO_WARNING(open(joined, {.header = false}));
    CHECK_ERROR("line 3 repeats the header", open(joined, {.label = "size"}));
    CHECK_ERROR("line 4 repeats the header", open("a,b\r\n1,2\r\n3,4\r\na,b\r\n5,6\r\n"));
}

TEST_CASE("a header of numbers that comes again among the rows gives a warning") {
    const std::string part = "0,1,2\n1.5,2.5,3.5\n4.5,5.5,6.5\n";
    CHECK_WARNING("line 4 is the same as the header", open(part + part));
    CHECK_WARNING("line 4 is the same as the header", open(part + "0,1,2"));
    CHECK_NO_WARNING(open(part + part, {.header = true}));
    CHECK_NO_WARNING(open(part + "0,1,2.5\n"));
}

TEST_CASE("a title above a table of words gives a warning") {
    const std::string titled = "Report,\n,\ntext,label\ngood,pos\nbad,neg\n";
    CHECK(read_warned("may be a title", titled) == "Report,, | 2 0 1 2 0 1");
    CHECK(read(titled, {.skip_lines = 1}) == "text,label, | 1 1 0 0");
    CHECK(read(titled, {.label = "label"}) == "text, | 1 0 | 1 0");
    CHECK_NO_WARNING(open(titled, {.header = true}));
}

TEST_CASE("a name and a year above numbers of a similar size give a warning") {
    const std::string rows = "north,1500\nsouth,3500\neast,2200\nwest,1700\n";
    CHECK_WARNING("may be the columns' names", open("region,2022\n" + rows));
    CHECK_NO_WARNING(open("north,2022\n" + rows));
}

TEST_CASE("numbers after a currency or in brackets give a warning, and those after a name do not") {
    const auto table = [](const std::string& before, const std::string& after) {
        return "x,y\n" + before + "9.5" + after + ",0\n" + before + "10" + after + ",1\n";
    };
    CHECK_WARNING("a number with a unit", open(table("USD ", "")));
    CHECK_WARNING("a number with a unit", open(table("R$", "")));
    CHECK_WARNING("a number with a unit", open(table("", " m2")));
    CHECK_WARNING("in brackets", open(table("[", "]")));
    CHECK_WARNING("in brackets", open(table("np.float64(", ")")));
    CHECK_NO_WARNING(open(table("tensor(", ")"), {.categorical = {"x"}}));
    CHECK_NO_WARNING(open(table("Room ", "")));
    CHECK_NO_WARNING(open(table("Toy Story (", ")")));
    CHECK_NO_WARNING(open("x,y\n\"rgb(31,150,139)\",0\n\"rgb(86,198,103)\",1\n"));
}

TEST_CASE("cells of one digit keep their values beside other cells") {
    for (const std::string separator : {",", ", ", ";", "\t"}) {
        std::string text;
        Doubles expected;
        for (int cell = 0; cell < 600; ++cell) {
            const int value = cell % 13 - 1;
            text += std::to_string(value) + (cell % 6 == 5 ? "\n" : separator);
            expected.push_back(value);
        }
        CHECK(as_doubles(open(text), "features") == expected);
        CHECK(open(text, {.missing_words = {"9"}}).missing_cells() == std::count(expected.begin(), expected.end(), 9));
    }
}

TEST_CASE("numbers that become codes give a warning") {
    const std::string units = "w,y\n9 kg,0\n10 kg,1\n100 kg,0\n";
    CHECK(read_warned("\"9 kg\", a number with a unit", units) == "w,y, | 2 0 0 1 1 0");
    CHECK(read(units, {.categorical = {"w"}}) == "w,y, | 2 0 0 1 1 0");
    CHECK(read("class,y\n1st,0\n3rd,1\n2nd,0\n") == "class,y, | 0 0 2 1 1 0");
    std::string tickets = "ticket,y\n";
    for (int row = 0; row < 20; ++row) tickets += (row % 10 < 3 ? "PC " : "") + std::to_string(17000 + row) + ",1\n";
    CHECK_WARNING("list \"ticket\" in categorical", open(tickets));
    CHECK_NO_WARNING(open(tickets, {.categorical = {"ticket"}}));
    std::string classes = "class,y\n";
    for (int row = 0; row < 4; ++row) classes += "1,0\n2,0\nCrew,1\n";
    CHECK_ERROR("\"Crew\" in a column of numbers", open(classes));
    CHECK_WARNING("\"Crew\" beside many numbers", open(classes + "Crew,1\n"));
    CHECK_ERROR("\"Crew\" in a column of numbers", open(classes + "Crew,1\n1.5,0\n"));
    CHECK(read("height,y\n6'3\",0\n5'11\",1\n") == "height,y, | 1 0 0 1");
}

TEST_CASE("Fortran's exponents and Python's None are read among numbers") {
    CHECK(read("x,y\n1.5D+02,0\n2.5d-01,1\n") == "x,y, | 150 0 0.25 1");
    CHECK(read("seat,y\n3D1,0\n2D4,1\n") == "seat,y, | 1 0 0 1");
    CHECK(read("x,y\n1.5,0\nNone,1\n<NA>,0\n") == "x,y, | 1.5 0 nan 1 nan 0");
    CHECK(read("pool,y\nNone,0\nBig,1\n") == "pool,y, | 1 0 0 1");
    std::string late = "x,y\n";
    for (int row = 0; row < 300; ++row) late += "None,1\n";
    CHECK(open(late).layout().features[0].categories == Words{"None"});
    CHECK(open(late + "2.5,1\n").missing_cells() == 300);
}

TEST_CASE("a mark among numbers is missing, with a warning") {
    for (const std::string mark : {"-", "--", ".", "**", "#DIV/0!"}) {
        const std::string text = "x,y\n1.5,0\n" + mark + ",1\n";
        CHECK(read_warned("line 3, column 1 (\"x\") holds \"" + mark, text) == "x,y, | 1.5 0 nan 1");
        CHECK(read_warned("missing_words", text, {.like = open("x,y\n1,2\n").layout()}) == "x,y, | 1.5 0 nan 1");
        CHECK(read(text, {.missing_words = {mark}}) == "x,y, | 1.5 0 nan 1");
    }
    CHECK(read("strand,y\n-,0\n+,1\n") == "strand,y, | 1 0 0 1");
    CHECK(read("flag,y\n-,0\n1,1\n-,0\n") == "flag,y, | 0 0 1 1 0 0");
    CHECK(read("n,y\nNone,0\nNone,0\n1,1\n3+,0\n") == "n,y, | 2 0 2 0 0 1 1 0");
    CHECK_ERROR("line 2 has only marks", open("x,y\n-,-\n1,2\n3,4\n"));
}

TEST_CASE("different numbers that become one f32 give a warning") {
    const std::string ids = "user,y\n67000001,5\n67000002,3\n";
    CHECK_WARNING("the column \"user\"", open(ids));
    CHECK_WARNING("the column \"user\"", open(ids + std::string(100, '\n')));
    CHECK_WARNING("Give label_type", open(ids + ",4\n", {.label = "user"}));
    CHECK_NO_WARNING(open(ids, {.label = "user"}));
    CHECK_NO_WARNING(open(ids, {.fields = {{"x", {"user"}, DType::f32}}}));
    CHECK_WARNING("the column \"user\"", open("user,y\n67000001,5\n83000002,3\n67000002,1\n"));
    CHECK_WARNING("the column \"time\"", open("time,y\n1700000000.25,5\n1700000000.75,3\n"));
    CHECK_NO_WARNING(open("mass,y\n5.9722000001e24,5\n5.9722000002e24,3\n"));
    CHECK_NO_WARNING(open("people,y\n67000001,5\n83000002,3\n67000001,1\n"));
}

TEST_CASE("a label of words that loses cells to a missing word gives a warning") {
    const std::string regions = "x,region\n1,EU\n2,NA\n3,AS\n";
    CHECK(read_warned("line 3, column 2 (\"region\") holds \"NA\"", regions, {.label = 1}) == "x, | 1 2 3 | 1 nan 0");
    CHECK(read(regions, {.label = 1, .missing_words = {}}) == "x, | 1 2 3 | 1 2 0");
    CHECK(read(regions, {.label = 1, .missing_words = {"NA"}}) == "x, | 1 2 3 | 1 nan 0");
    CHECK(read("x,region\n1,EU\n2,\n", {.label = 1}) == "x, | 1 2 | 0 nan");
    CHECK(read(regions) == "x,region, | 1 1 2 nan 3 0");
    CHECK(read_warned("holds \"na\"", "x,brand\n1,mb\n2,na\n") == "x,brand, | 1 0 2 nan");
}

TEST_CASE("twins are a mistake only among classes") {
    const std::string accents = "x,y\n1,caf\xc3\xa9\n2,cafe\xcc\x81\n3,tea\n";
    CHECK(read_warned("decomposed accents", accents) == "x,y, | 1 1 2 0 3 2");
    CHECK(read(accents, {.ignore_case = false}) == "x,y, | 1 1 2 0 3 2");
    CHECK_NO_WARNING(open("x,y\n1,caf\xc3\xa9\n2,caf\xc3\xa8\n3,the\xcc\x81\n"));
    std::string names;
    for (char letter = 'a'; letter <= 'z'; ++letter) names += std::string("1,") + letter + "\n";
    CHECK_NO_WARNING(open("x,y\n" + names + "1,A\n"));
    CHECK_WARNING("Give ignore_case", open("x,y\n" + names + names + names + "1,A\n"));
}

TEST_CASE("a class that also comes with a full stop or in full-width letters gives a warning") {
    const std::string stops = "x,y\n1,>50K\n2,<=50K\n3,>50K.\n";
    CHECK(read_warned("line 4, column 2 (\"y\") holds \">50K.\"", stops) == "x,y, | 1 1 2 0 3 2");
    CHECK(read(stops, {.ignore_case = false}) == "x,y, | 1 1 2 0 3 2");
    CHECK_WARNING("an earlier line \"yes.\"", open("x,y\n1,yes.\n2,no\n3,yes\n"));
    CHECK_WARNING("Spell them alike", open("x,y\n1,Az!~\n2,\uff21\uff5a\uff01\uff5e\n"));
    CHECK_NO_WARNING(open("x,y\n1,Mr.\n2,Mrs.\n3,\uff21\n4,B\n5,cut\xef\xbd\n"));
}

TEST_CASE("one error or warning lists every column") {
    const std::string message = error_of([] { open("a,b,c,d\n1,$2,m,4\n2,$3,M,5\nx,$4,f,6\n"); });
    for (const char* name : {"(\"a\")", "(\"b\")", "(\"c\")"}) check_mentions(message, name, __LINE__);
    CHECK_WARNING("The same goes for \"b\", \"c\".", open("a,b,c,d\n1 m,2 s,3 g,1\n2 m,3 s,4 g,2\n"));
}

} // namespace csv_guesses_test
