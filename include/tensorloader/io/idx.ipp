// Defines the entry points of idx.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/shape.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/zip.hpp>
#include <tensorloader/io/idx.hpp>
#include <tensorloader/io/idx_file.hpp>
#include <tensorloader/io/mnist_folder.hpp>

#include <filesystem>
#include <string>

namespace tensorloader {

TENSORLOADER_ENTRY AnyDataset open_idx(const std::filesystem::path& path, const std::string& field) {
    return detail::read_idx(path.c_str(), field);
}

TENSORLOADER_ENTRY AnyDataset open_mnist(const std::filesystem::path& folder, MnistPart part,
                                         const std::string& set) try {
    const detail::MnistFolder::Set files = detail::MnistFolder(folder, part == MnistPart::train).choose(set);
    const AnyDataset images = open_idx(files.images, "image");
    const AnyDataset labels = open_idx(files.labels, "label");
    const Shape image_shape = images.schema()[0].shape;
    const Shape label_shape = labels.schema()[0].shape;
    if (image_shape.rank() != 2 || label_shape.rank() != 0 || images.size() != labels.size())
        detail::fail({files.images.string(), " has ", images.size(), " samples of ", to_string(image_shape), " and ",
                      files.labels.string(), " has ", labels.size(), " of ", to_string(label_shape),
                      ". They must be as many images as single labels: check that the files belong together."});
    return zip(images, labels);
} catch (...) {
    detail::rethrow_as_error(folder.c_str());
}

} // namespace tensorloader
