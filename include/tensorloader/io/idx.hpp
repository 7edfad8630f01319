// IDX files, the format of MNIST. Link with zlib.
#pragma once

#include <tensorloader/dataset/zip.hpp>
#include <tensorloader/io/idx_file.hpp>
#include <tensorloader/io/mnist_folder.hpp>

namespace tensorloader {

/// A dataset of one field, with the file's first axis as its samples. The content tells whether the file is gzipped,
/// whatever its name. A plain file is mapped, and must not be changed while the dataset lives.
inline AnyDataset open_idx(const std::filesystem::path& path, const std::string& field = "data") {
    return detail::read_idx(path.c_str(), field);
}

enum class MnistPart { train, test };

/// The fields "image" and "label" of MNIST or a set like it, found in `folder` or in torchvision's subfolders of it.
/// Where there are several sets, `set` names one by its prefix or subfolder: "emnist-digits", "FashionMNIST".
inline AnyDataset open_mnist(const std::filesystem::path& folder, MnistPart part = MnistPart::train,
                             const std::string& set = "") {
    const detail::MnistFolder::Set files = detail::MnistFolder(folder, part == MnistPart::train).choose(set);
    const AnyDataset images = open_idx(files.images, "image"), labels = open_idx(files.labels, "label");
    if (images.schema()[0].shape.rank() != 2 || labels.schema()[0].shape.rank() != 0 || images.size() != labels.size())
        detail::fail({files.images.string(), " has ", images.size(), " samples of ",
                      to_string(images.schema()[0].shape), " and ", files.labels.string(), " has ", labels.size(),
                      " of ", to_string(labels.schema()[0].shape),
                      ". They must be as many images as single labels: check that the files belong together."});
    return zip(images, labels);
}

} // namespace tensorloader
