// The binary versions of CIFAR-10 and CIFAR-100. Needs no library.
#pragma once

#include <tensorloader/io/records.hpp>

namespace tensorloader {

enum class CifarPart { train, test };

namespace detail {

inline bool has_file(const std::filesystem::path& folder, const char* name) {
    std::error_code ignored;
    return std::filesystem::exists(folder / name, ignored);
}

inline bool has_cifar10(const std::filesystem::path& folder) {
    return has_file(folder, "data_batch_1.bin") || has_file(folder, "test_batch.bin");
}

inline std::filesystem::path find_cifar(const std::filesystem::path& folder) {
    if (has_cifar10(folder) || has_file(folder, "train.bin") || has_file(folder, "test.bin")) return folder;
    const char *ten = "cifar-10-batches-bin", *hundred = "cifar-100-binary";
    if (has_file(folder, ten) && has_file(folder, hundred))
        fail({folder.string(), ": it has both ", ten, " and ", hundred, ". Give one of those folders."});
    if (has_file(folder, ten) || has_file(folder, hundred)) return folder / (has_file(folder, ten) ? ten : hundred);
    for (const char* pickled : {"cifar-10-batches-py", "cifar-100-python", "data_batch_1", "meta"})
        if (has_file(folder, pickled))
            fail({folder.string(), ": it has CIFAR's Python version, which is pickled. Download the binary version."});
    fail(
        {folder.string(),
         ": there is no data_batch_1.bin or train.bin in it. Give the folder that CIFAR's binary version unpacks to."});
}

} // namespace detail

/// The u8 fields "label" and "image" ([3, 32, 32], CHW), and for CIFAR-100 "coarse_label" before them. `folder` is the
/// one that the archive unpacks to, or its parent.
inline AnyDataset open_cifar(const std::filesystem::path& folder, CifarPart part = CifarPart::train) {
    const std::filesystem::path found = detail::find_cifar(folder);
    const bool train = part == CifarPart::train;
    const Field label{"label", DType::u8}, image{"image", DType::u8, {3, 32, 32}, "CHW"};
    if (!detail::has_cifar10(found))
        return open_records(found / (train ? "train.bin" : "test.bin"), {{"coarse_label", DType::u8}, label, image});
    if (!train) return open_records(found / "test_batch.bin", {label, image});
    std::vector<std::filesystem::path> files;
    for (int number = 1; number <= 5; ++number) files.push_back(found / detail::join({"data_batch_", number, ".bin"}));
    return open_records(files, {label, image});
}

} // namespace tensorloader
