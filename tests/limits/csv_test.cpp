#include "limits/limits.hpp"
#include "support/files.hpp"

#include <tensorloader/io/csv.hpp>

namespace limits_csv_test {

std::string table_of(int rows) {
    std::string text = "id,x,kind\n";
    for (int row = 0; row < rows; ++row) text += std::to_string(row) + ",0.5,k" + std::to_string(row % 50) + "\n";
    return text;
}

TEST_CASE("a table opens whole or not at all on a machine that is short of something") {
    const ScratchFolder folder;
    const tl::PathList files{folder.write("a.csv", table_of(40000)), folder.write("b.csv.gz", gzipped(table_of(10)))};
    const tl::CsvOptions options{.label = "kind", .threads = 2, .fields = {{"ids", {"id"}, DType::i64}}};
    CHECK(errors_under_limits([&] { return std::ssize(tl::open_csv(files, options).strings("kind")); }) > 0);
}

TEST_CASE("a file that is read by several threads opens whole or not at all") {
    const ScratchFolder folder;
    const tl::PathList file = folder.write("a.csv", "a,b\n1,2\n" + std::string(5 << 20, '\n') + "3,4\n");
    CHECK(errors_under_limits([&] { return tl::open_csv(file, {.threads = 2}).size(); }) > 0);
}

TEST_CASE("a layout is saved and loaded whole or not at all") {
    const ScratchFolder folder;
    const tl::CsvLayout layout{.features = std::vector<tl::CsvColumn>(100)};
    const auto save_and_load = [&] {
        layout.save(folder.path / "layout");
        return std::ssize(tl::CsvLayout::load(folder.path / "layout").features);
    };
    CHECK(errors_under_limits(save_and_load) > 0);
}

} // namespace limits_csv_test
