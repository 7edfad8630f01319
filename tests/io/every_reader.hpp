// A table of the readers of one file or folder, with a small input for each.
#pragma once

#include "io/megatron_files.hpp"
#include "io/numpy_files.hpp"
#include "io/pictures.hpp"

#include <tensorloader/io/cifar.hpp>
#include <tensorloader/io/datarepo.hpp>
#include <tensorloader/io/documents.hpp>
#include <tensorloader/io/idx.hpp>
#include <tensorloader/io/megatron.hpp>
#include <tensorloader/io/npy.hpp>
#include <tensorloader/io/npz.hpp>
#include <tensorloader/io/records.hpp>
#include <tensorloader/io/tokens.hpp>

struct ReaderCase {
    using Path = const std::filesystem::path&;

    std::string name; ///< It is the name of the input, too.
    tl::AnyDataset (*open)(Path);
};

/// Writes each reader's input into the folder, with `value` in its last sample.
inline std::vector<ReaderCase> every_reader(const ScratchFolder& folder, char value = 7) {
    using namespace numpy_files;
    using Path = ReaderCase::Path;
    std::string bytes(6144, '\1');
    bytes.back() = value;
    const std::string idx = "\0\0\x08\1\0\0\x18\0"s + bytes;
    const Picture picture = Picture::of(40, 40, 3, [=](Index y, Index x, Index) { return value * y + x; });

    folder.write("raw", bytes);
    folder.write("tokens", raw<std::uint16_t>({1, 2, static_cast<std::uint16_t>(value)}));
    std::vector<std::uint16_t> ones(2000, 1);
    ones.back() = static_cast<unsigned char>(value);
    folder.write("documents", npy("'<u2'", "2000,", raw(ones)));
    folder.write("megatron.bin", bytes);
    folder.write("megatron.idx", MegatronIndexFile(8, 2, List(1024, 3)).bytes());
    folder.write("cifar/data_batch_1.bin", bytes.substr(3071));
    for (const char* batch : {"2", "3", "4", "5"})
        folder.write("cifar/data_batch_"s + batch + ".bin", bytes.substr(0, 3073));
    folder.write("idx", idx);
    folder.write("idx.gz", gzipped(idx));
    folder.write("c.npy", npy("'<u2'", "3072,", bytes));
    folder.write("swapped.npy", npy("'>u2'", "3072,", bytes));
    folder.write("fortran.npy", npy("'<u2'", "1024, 3", bytes, true));
    folder.write("a.npz", archive({{"x.npy", npy("'<u2'", "1024, 3", bytes, true)}}));
    folder.write("repo.data", bytes);
    std::string offsets = "0";
    for (int i = 1; i < 300; ++i) offsets += ", " + std::to_string(2 * i);
    const std::string caps = R"("gst_caps": "other/tensors, dimensions=2, types=uint8")";
    folder.write("repo.json", R"({"offsets": [)" + offsets + R"(], "more": {"a": [{"b": 1}]}, )" + caps +
                                  R"(, "total_samples": 3072, "sample_size": 2})");
    folder.write("a.png", picture.png());
    for (const char* name : {"images/cat/a.jpg", "images/cat/b.jpg"}) folder.write(name, picture.jpeg());
    folder.write("images/dog/a.png", picture.png());
    folder.write("images/dog/notes", "?");

    const auto open_idx = [](Path path) { return tl::open_idx(path); };
    const auto open_npy = [](Path path) { return tl::open_npy(path); };
    return {{"raw",
             [](Path path) {
                 return tl::open_records(path, {{"x", DType::u16}});
             }},
            {"tokens", [](Path path) { return tl::open_tokens(path, {.length = 2}); }},
            {"documents", [](Path path) { return tl::open_documents(path, {.end_token = 1}); }},
            {"megatron", [](Path path) { return tl::open_megatron(path); }},
            {"cifar", [](Path path) { return tl::open_cifar(path); }},
            {"idx", open_idx},
            {"idx.gz", open_idx},
            {"c.npy", open_npy},
            {"swapped.npy", open_npy},
            {"fortran.npy", open_npy},
            {"a.npz", [](Path path) { return tl::open_npz(path); }},
            {"repo.json", [](Path path) { return tl::open_datarepo(path); }},
            {"a.png", [](Path path) { return tl::open_image(path); }},
            {"images", [](Path path) -> tl::AnyDataset { return tl::open_images(path, {.check = true}); }}};
}
