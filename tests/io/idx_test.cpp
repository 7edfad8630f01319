#include "support/files.hpp"

#include <tensorloader/io/idx.hpp>

using namespace std::string_literals;

namespace {

std::string idx(char type, const List& extents, const std::string& data) {
    std::string bytes{0, 0, type, static_cast<char>(extents.size())};
    for (const Index extent : extents)
        for (const int shift : {24, 16, 8, 0}) bytes += static_cast<char>(extent >> shift);
    return bytes + data;
}

tl::AnyDataset open_bytes(const std::string& bytes) { return tl::open_idx(ScratchFolder().write("f.gz", bytes), "x"); }

std::string noise(Index count) {
    tl::Rng rng(1);
    std::string bytes(count, 0);
    for (char& byte : bytes) byte = static_cast<char>(rng());
    return bytes;
}

/// Writes one sample whose label is `label`.
void write_set(const ScratchFolder& folder, const std::string& images, const std::string& labels, char label) {
    folder.write(images, idx(8, {1, 1, 1}, "i"));
    folder.write(labels, gzipped(idx(8, {1}, {label})));
}

double label_of(const tl::AnyDataset& data) { return as_doubles(data, "label").at(0); }

} // namespace

TEST_CASE("all six element types are read, plain or gzipped, whatever the name says") {
    const struct {
        char code;
        DType dtype;
        std::string data;
        std::vector<double> expected;
    } cases[] = {{0x08, DType::u8, "\x01\xfe", {1, 254}},
                 {0x09, DType::i8, "\x01\xfe", {1, -2}},
                 {0x0b, DType::i16, "\x01\x02\xff\xfe", {258, -2}},
                 {0x0c, DType::i32, "\x01\x02\x03\x04\xff\xff\xff\xfe", {16909060, -2}},
                 {0x0d, DType::f32, "\x3f\xc0\0\0\xc0\0\0\0"s, {1.5, -2}},
                 {0x0e, DType::f64, "\x3f\xf8\0\0\0\0\0\0\xc0\0\0\0\0\0\0\0"s, {1.5, -2}}};
    for (const auto& known : cases)
        for (const List& extents : {List{2}, List{1, 2}, List{2, 1, 1, 1, 1, 1, 1, 1}})
            for (const bool zipped : {false, true}) {
                const std::string bytes = idx(known.code, extents, known.data);
                const tl::AnyDataset data = open_bytes(zipped ? gzipped(bytes) : bytes);
                CHECK(data.size() == extents[0]);
                CHECK(data.schema() == tl::Schema{{"x", known.dtype, tl::Shape(std::span(extents).subspan(1))}});
                CHECK(as_doubles(data) == known.expected);
            }
}

TEST_CASE("files of no samples, of several gzip members and of several megabytes are read") {
    CHECK(open_bytes(idx(8, {0, 28}, "")).size() == 0);
    CHECK(open_bytes(gzipped(idx(8, {0}, ""))).size() == 0);
    CHECK(as_doubles(open_bytes(gzipped(idx(8, {2}, "\x01")) + gzipped("\x02"))) == std::vector<double>{1, 2});
    for (const Index size : {1 << 20, 3000001}) {
        const std::string bytes = idx(8, {size}, noise(size));
        CHECK(as_doubles(open_bytes(gzipped(bytes))) == as_doubles(open_bytes(bytes)));
    }
}

TEST_CASE("a bad file is an error that names it and the cause") {
    const std::string good = idx(8, {100, 50}, noise(5000));
    const std::string zipped = gzipped(good);
    std::string wrong_sum = zipped;
    wrong_sum[zipped.size() - 6] ^= 1;
    CHECK_ERROR("f.gz: the header promises 100 samples, but the data ends after 41.",
                open_bytes(good.substr(0, 12 + 2075)));
    CHECK_ERROR("ends after 41.", open_bytes(gzipped(good.substr(0, 12 + 2075))));
    CHECK_ERROR("promises 100 samples, but the data ends after", open_bytes(zipped.substr(0, 3000)));
    CHECK_ERROR("before its gzip checksum", open_bytes(zipped.substr(0, zipped.size() - 3)));
    CHECK_ERROR("checksum (incorrect data check)", open_bytes(wrong_sum));
    CHECK_ERROR("more data follows", open_bytes(good + "x"));
    CHECK_ERROR("more data follows", open_bytes(gzipped(good + "x")));
    CHECK_ERROR("HTML", open_bytes("\n<!DOCTYPE html><title>403</title>"));
    CHECK_ERROR("HTML", open_bytes(gzipped("<html>")));
    CHECK_ERROR("gzipped twice", open_bytes(gzipped(zipped)));
    CHECK_ERROR("zip archive", open_bytes("PK\x03\x04"));
    CHECK_ERROR("Git LFS", open_bytes("version https://git-lfs.github.com/spec/v1\n"));
    CHECK_ERROR("empty", open_bytes(""));
    CHECK_ERROR("element type is 10", open_bytes(idx(10, {1}, "x")));
    CHECK_ERROR("no samples", open_bytes(idx(8, {}, "x")));
    CHECK_ERROR("9 axes", open_bytes(gzipped(idx(8, List(9, 1), "x"))));
    CHECK_ERROR("samples are empty", open_bytes(idx(8, {0xffffffff, 0}, "")));
    CHECK_ERROR("nowhere: it cannot be opened: No such file", tl::open_idx(ScratchFolder().path / "nowhere"));
    CHECK_ERROR("a folder", tl::open_idx(ScratchFolder().path));
}

TEST_CASE("a header that promises too much is refused before any large allocation") {
    CHECK_ERROR("ends after 0", open_bytes(idx(8, {0xffffffff, 28, 28}, "x")));
    CHECK_ERROR("gzipped bytes can hold", open_bytes(gzipped(idx(8, {0xffffffff, 28, 28}, "x"))));
    CHECK_ERROR("more than any file", open_bytes(idx(14, List(3, 0xffffffff), "x")));
    CHECK_ERROR("ends after 4.", open_bytes(gzipped(idx(8, {4000, 1 << 20}, noise(4 << 20)))));
}

TEST_CASE("every cut of a file is refused") {
    const std::string plain = idx(11, {3, 2}, noise(12));
    for (const std::string& bytes : {plain, gzipped(plain)})
        for (std::size_t length = 0; length < bytes.size(); ++length)
            CHECK_ERROR("f.gz: ", open_bytes(bytes.substr(0, length)));
}

TEST_CASE("open_mnist finds the files under the names that people have") {
    for (const char* prefix : {"", "MNIST/raw/", "FashionMNIST/raw/", "raw/", "emnist-digits-", "gzip/emnist-letters-"})
        for (const std::string dot : {"-", "."})
            for (const char* ending : {"-ubyte", "-ubyte.gz", "-UBYTE.GZ"}) {
                const ScratchFolder folder;
                const auto name = [&](const char* part, const char* rank) {
                    return prefix + (part + dot) + rank + ending;
                };
                write_set(folder, name("train-images", "idx3"), name("train-labels", "idx1"), 1);
                if (dot == "-")
                    write_set(folder, name("t10k-images", "idx3"), name("t10k-labels", "idx1"), 2);
                else
                    write_set(folder, name("test-images", "idx3"), name("test-labels", "idx1"), 2);
                CHECK(label_of(tl::open_mnist(folder.path)) == 1);
                CHECK(label_of(tl::open_mnist(folder.path, tl::MnistPart::test)) == 2);
            }
    const ScratchFolder nested;
    write_set(nested, "train-images-idx3-ubyte/train-images-idx3-ubyte",
              "train-labels-idx1-ubyte/train-labels.idx1-ubyte", 3);
    nested.write("._train-images-idx3-ubyte", "left by a Mac");
    CHECK(label_of(tl::open_mnist(nested.path)) == 3);
}

TEST_CASE("open_mnist prefers only the unprefixed files of the folder itself") {
    const ScratchFolder folder;
    write_set(folder, "fashion-mnist/train-images-idx3-ubyte", "fashion-mnist/train-labels-idx1-ubyte", 1);
    write_set(folder, "MNIST/raw/train-images-idx3-ubyte", "MNIST/raw/train-labels-idx1-ubyte", 2);
    CHECK_ERROR("several sets", tl::open_mnist(folder.path));
    write_set(folder, "emnist-digits-train-images-idx3-ubyte", "emnist-digits-train-labels-idx1-ubyte", 3);
    write_set(folder, "train-images-idx3-ubyte", "train-labels-idx1-ubyte", 4);
    CHECK(label_of(tl::open_mnist(folder.path)) == 4);
}

TEST_CASE("open_mnist never guesses between sets") {
    const ScratchFolder folder;
    const auto open = [&](const char* set) { return tl::open_mnist(folder.path, tl::MnistPart::train, set); };
    CHECK_ERROR("there is no train-images-idx3-ubyte", open(""));
    CHECK_ERROR("cannot be read", tl::open_mnist(folder.path / "nowhere"));
    write_set(folder, "MNIST/raw/train-images-idx3-ubyte", "MNIST/raw/train-labels-idx1-ubyte", 1);
    write_set(folder, "FashionMNIST/raw/train-images-idx3-ubyte", "FashionMNIST/raw/train-labels-idx1-ubyte", 2);
    write_set(folder, "EMNIST/raw/emnist-mnist-train-images-idx3-ubyte",
              "EMNIST/raw/emnist-mnist-train-labels-idx1-ubyte", 3);
    folder.write("EMNIST/raw/emnist-digits-train-images-idx3-ubyte", idx(8, {2, 1, 1}, "ab"));
    CHECK_ERROR("several sets", open(""));
    CHECK_ERROR("no set \"kmnist\"", open("kmnist"));
    CHECK(label_of(open("MNIST")) == 1);
    CHECK(label_of(open("FashionMNIST")) == 2);
    CHECK(label_of(open("emnist-mnist")) == 3);
    CHECK_ERROR("labels-idx1-ubyte file is not beside it", open("emnist-digits"));
    folder.write("EMNIST/raw/emnist-digits-train-labels-idx1-ubyte", idx(8, {1}, "a"));
    CHECK_ERROR("belong together", open("emnist-digits"));
}
