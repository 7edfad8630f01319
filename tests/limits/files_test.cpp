#include "io/every_reader.hpp"
#include "limits/limits.hpp"

#include <tensorloader/io/pnm.hpp>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace files_limits_test {

using namespace std::string_literals;

TEST_CASE("under a limit, each reader gives all its samples or throws an Error") {
    const ScratchFolder folder;
    for (const ReaderCase& reader : every_reader(folder)) {
        INFO(reader.name);
        const std::filesystem::path path = folder.path / reader.name;
        CHECK(errors_under_limits([&] { return reader.open(path).size(); }) > 0);
    }
    const auto pnm = folder.write("a.pgm", "P5 50 50 255\n" + std::string(2500, 'a'));
    CHECK(errors_under_limits([&] { return std::ssize(tl::read_pnm(pnm).values); }) > 0);
}

TEST_CASE("under a limit, a long list of files and a large folder keep their sizes") {
    const ScratchFolder folder;
    const std::string jpeg = Picture::of(8, 8, 3, [](Index y, Index, Index) { return y; }).jpeg();
    std::vector<std::string> files;
    for (int i = 0; i < 40; ++i) {
        files.push_back(folder.write(std::to_string(i) + ".bin", raw<std::uint16_t>({1, 2, 3})));
        folder.write(std::to_string(i) + ".idx", MegatronIndexFile(8, 2, {1, 2}).bytes());
        folder.write("images/" + std::to_string(i % 2) + "/" + std::to_string(i) + ".jpg", i == 9 ? "damaged" : jpeg);
    }
    CHECK(errors_under_limits([&] { return tl::open_tokens(files, {.length = 2}).size(); }) > 0);
    CHECK(errors_under_limits([&] { return tl::open_documents(files, {.end_token = 2}).size(); }) > 0);
    CHECK(errors_under_limits([&] { return tl::open_megatron(files).size(); }) > 0);
    CHECK(errors_under_limits([&] { return tl::open_records(files, {{"x", DType::u8}}).size(); }) > 0);
    CHECK(errors_under_limits([&] { return tl::open_images(folder.path / "images", {.check = true}).size(); }) > 0);
    CHECK(errors_under_limits([&] { return tl::open_files(files).size(); }) > 0);
}

TEST_CASE("a failure to allocate while a folder is listed is an Error") {
    // The path is so long that each copy of it is among the allocations that fail.
    std::string deep;
    for (int i = 0; i < 5; ++i) deep += std::string(250, 'd') + "/";
    const ScratchFolder folder;
    folder.write(deep + "a.png", "?");
    folder.write(deep + "train-images-idx3-ubyte", "\0\0\x08\3\0\0\0\1\0\0\0\1\0\0\0\1a"s);
    folder.write(deep + "train-labels-idx1-ubyte", "\0\0\x08\1\0\0\0\1a"s);
    const std::filesystem::path path = folder.path / deep;
    CHECK(errors_under_limits([&] { return tl::open_images(path).size(); }) > 0);
    CHECK(errors_under_limits([&] { return tl::open_mnist(path).size(); }) > 0);
}

TEST_CASE("under a limit, each writer writes the whole file or throws an Error, and leaves no temporary") {
    const ScratchFolder folder;
    const tl::AnyDataset data = generated(1000);
    const auto errors_of = [&](const char* name, const auto& write) {
        return errors_under_limits([&] {
            std::filesystem::remove(folder.path / name);
            write();
            return static_cast<Index>(std::filesystem::file_size(folder.path / name));
        });
    };
    CHECK(errors_of("a.npy", [&] { tl::save_npy(data, "x", folder.path / "a.npy"); }) > 0);
    CHECK(errors_of("b.data", [&] { tl::save_datarepo(data, folder.path / "b.json"); }) > 0);
    CHECK(errors_of("c", [&] { tl::replace_file(folder.path / "c", "bytes"); }) > 0);
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path), {}) == 4);
}

/// What a child process exits with.
enum Outcome { kept_all = 10, threw, dropped_some };

/// Checks a folder of one small and one large image in a child that may map `spare_bytes` more.
int check_folder_with(const std::filesystem::path& folder, rlim_t spare_bytes) {
    const pid_t child = fork();
    if (child == 0) {
        rlim_t pages = 0;
        std::ifstream("/proc/self/statm") >> pages;
        const rlim_t bytes = pages * sysconf(_SC_PAGESIZE) + spare_bytes;
        const rlimit cap{bytes, bytes};
        setrlimit(RLIMIT_AS, &cap);
        try {
            _exit(tl::open_images(folder, {.check = true}).size() == 2 ? kept_all : dropped_some);
        } catch (const tl::Error&) {
            _exit(threw);
        } catch (...) {
            _exit(EXIT_FAILURE);
        }
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

// The decoders call malloc, which only a real cap makes fail.
TEST_CASE("an image that there is no memory for is not taken for damaged") {
    constexpr Index side = 9000; // It needs more than the 64 MiB that malloc may already hold for a thread.
    const Picture large{side, side, 1, std::vector<std::uint8_t>(side * side)};
    for (const std::string& file : {large.jpeg(1, true), large.png()}) {
        const ScratchFolder folder;
        folder.write("large.jpg", file);
        folder.write("small.png", Picture{1, 1, 1, {0}}.png());
        CHECK(check_folder_with(folder.path, 32 << 20) == threw);
        CHECK(check_folder_with(folder.path, 1 << 30) == kept_all);
    }
}

} // namespace files_limits_test
