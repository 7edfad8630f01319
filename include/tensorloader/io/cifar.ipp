// Defines the entry points of cifar.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/system/machine_error.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/cifar.hpp>
#include <tensorloader/io/records.hpp>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <system_error>
#include <vector>

namespace tensorloader {
namespace detail {

inline bool has_file(const std::filesystem::path& folder, const char* name) {
    std::error_code error;
    const bool exists = std::filesystem::exists(folder / name, error);
    refuse_machine_trouble(error, folder.c_str());
    return exists;
}

inline bool has_cifar10(const std::filesystem::path& folder) {
    return has_file(folder, "data_batch_1.bin") || has_file(folder, "test_batch.bin");
}

/// Returns the folder that holds the files: `folder` itself, or the one that an archive unpacked into it.
inline std::filesystem::path find_cifar(const std::filesystem::path& folder) {
    if (has_cifar10(folder) || has_file(folder, "train.bin") || has_file(folder, "test.bin")) return folder;
    const char* cifar10 = "cifar-10-batches-bin";
    const char* cifar100 = "cifar-100-binary";
    if (has_file(folder, cifar10) && has_file(folder, cifar100))
        fail({folder.string(), ": it has both ", cifar10, " and ", cifar100, ". Give one of those folders."});
    if (has_file(folder, cifar10)) return folder / cifar10;
    if (has_file(folder, cifar100)) return folder / cifar100;
    for (const char* pickled : {"cifar-10-batches-py", "cifar-100-python", "data_batch_1", "meta"})
        if (has_file(folder, pickled))
            fail({folder.string(), ": it has CIFAR's Python version, which is pickled. Download the binary version."});
    fail(
        {folder.string(),
         ": there is no data_batch_1.bin or train.bin in it. Give the folder that CIFAR's binary version unpacks to."});
}

/// The files have no header, so only the others show that one was cut short between two images.
inline void warn_of_short_batch(const std::vector<std::filesystem::path>& batches) {
    constexpr std::uintmax_t image_bytes = 1 + 3 * 32 * 32;
    constexpr std::uintmax_t published_images = 10000;
    std::vector<std::uintmax_t> images;
    images.reserve(batches.size());
    for (const std::filesystem::path& batch : batches)
        images.push_back(std::filesystem::file_size(batch) / image_bytes);
    const auto [fewest, most] = std::minmax_element(images.begin(), images.end());
    if (*most == published_images && *fewest < published_images)
        warn({batches[fewest - images.begin()].native(), ": it has ", *fewest, " images, not ", published_images,
              ". Download it again or, if that is meant, read the files with open_records."});
}

} // namespace detail

TENSORLOADER_ENTRY AnyDataset open_cifar(const std::filesystem::path& folder, CifarPart part) try {
    const std::filesystem::path found = detail::find_cifar(folder);
    const bool train = part == CifarPart::train;
    const Field label{"label", DType::u8};
    const Field image{"image", DType::u8, {3, 32, 32}, "CHW"};
    if (!detail::has_cifar10(found))
        return open_records(found / (train ? "train.bin" : "test.bin"), {{"coarse_label", DType::u8}, label, image});
    if (!train) return open_records(found / "test_batch.bin", {label, image});
    constexpr int training_files = 5;
    std::vector<std::filesystem::path> files;
    for (int i = 1; i <= training_files; ++i) files.push_back(found / detail::join({"data_batch_", i, ".bin"}));
    const AnyDataset data = open_records(files, {label, image});
    detail::warn_of_short_batch(files);
    return data;
} catch (...) {
    detail::rethrow_as_error(folder.c_str());
}

} // namespace tensorloader
