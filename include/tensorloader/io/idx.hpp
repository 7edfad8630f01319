// IDX files, the format of MNIST. Link with zlib.
#pragma once

#include <tensorloader/dataset/array.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/zip.hpp>

#include <filesystem>
#include <string>

namespace tensorloader {

/// A dataset of one field, with the file's first axis as its samples. The content tells whether the file is gzipped,
/// whatever its name. A plain file is mapped, and must not be changed while the dataset lives.
AnyDataset open_idx(const std::filesystem::path& path, const std::string& field = "data");

enum class MnistPart { train, test };

/// The fields "image" and "label" of MNIST or a set like it, found in `folder` or in torchvision's subfolders of it.
/// Where there are several sets, `set` names one by its prefix or subfolder: "emnist-digits", "FashionMNIST".
AnyDataset open_mnist(const std::filesystem::path& folder, MnistPart part = MnistPart::train,
                      const std::string& set = "");

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/idx.ipp>
#endif
