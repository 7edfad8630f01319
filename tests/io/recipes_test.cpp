// Runs the programs of docs/recipes.md, on small files that are made here.
#include "io/pictures.hpp"
#include "support/warnings.hpp"

/// The build makes this from the page. It runs one block for an epoch, and describes the fields of its `loader`.
std::string run_recipe(int number, Index& rows);

namespace recipes_test {

void write_files(const ScratchFolder& folder) {
    const Picture photo = Picture::of(60, 81, 3, [](Index y, Index x, Index channel) { return y * channel + x; });
    const Picture mask = Picture::of(60, 81, 1, [](Index y, Index x, Index) { return (y + x) / 20; });
    for (const std::string name : {"1", "2"}) {
        for (const char* place : {"train/cat/", "train/dog/", "val/cat/", "photos/"})
            folder.write(place + name + ".jpg", photo.jpeg());
        folder.write("masks/" + name + ".png", mask.png());
    }
    folder.write("list.csv", "file,species\n1.jpg,cat\n2.jpg,dog\n1.jpg,cat\n");
    for (const std::string part : {"1", "2", "3", "4", "5"})
        folder.write("cifar-10-batches-bin/data_batch_" + part + ".bin", std::string(3073, '\7'));
}

TEST_CASE("each recipe in the docs gives its fields, with no warning") {
    const ScratchFolder folder;
    write_files(folder);
    const std::filesystem::path before = std::filesystem::current_path();
    std::filesystem::current_path(folder.path);
    const std::pair<Index, std::string> expected[] = {
        {5, R"("label" f32 [10]; "image" f32 [3, 32, 32] CHW; )"},
        {4, R"("image" f32 [3, 224, 224] CHW; "label" f32 [1000]; )"},
        {4, R"("image" f32 [3, 224, 224] CHW; "label" i64 []; )"},
        {3, R"("image" f32 [3, 128, 128] CHW; "label" i64 []; )"},
        {2, R"("image" f32 [3, 480, 480] CHW; "mask" i64 [480, 480] HW; )"},
        {4, R"("image" f32 [3, 224, 224] CHW; "label" i64 []; "view2" f32 [3, 224, 224] CHW; )"},
        {0, "there is no such recipe"}};
    for (int number = 0; number < std::ssize(expected); ++number) {
        Index rows = 0;
        std::string fields;
        CHECK_NO_WARNING(fields = run_recipe(number, rows));
        CHECK(fields == expected[number].second);
        CHECK(rows == expected[number].first);
    }
    std::filesystem::current_path(before);
}

} // namespace recipes_test
