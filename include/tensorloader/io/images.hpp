// JPEG and PNG images: one at a time, as a folder of classes, or by a step. Link with libjpeg-turbo and libpng.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/dataset/array.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/files.hpp>
#include <tensorloader/io/image/damaged_image.hpp>
#include <tensorloader/io/image/options.hpp>
#include <tensorloader/transform/step.hpp>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace tensorloader {

namespace detail::image {
class FolderDataset;
} // namespace detail::image

/// A dataset with the fields "image" (u8, HWC) and "label" (i64), whose files are decoded as they are read.
class ImageFolder : public AnyDataset, detail::ExtendsAnyDataset {
public:
    /// For the library's own code. Programs get one from `open_images`.
    explicit ImageFolder(const std::shared_ptr<const detail::image::FolderDataset>& body);
    ImageFolder(const ImageFolder&) = default;
    ImageFolder& operator=(const ImageFolder&) = default;

    /// Returns the name of each label.
    const std::vector<std::string>& classes() const;
    /// Returns the file that a sample is decoded from.
    std::filesystem::path path(Index sample) const;
    /// Returns a sample's label, or -1 in a folder without classes.
    Index label(Index sample) const;

    /// Returns the files that the option `check` left out.
    const std::vector<DamagedImage>& damaged() const;
    /// Returns the files that are not hidden, and either not named as JPEG or PNG or not in a class's folder.
    const std::vector<std::filesystem::path>& passed_over() const;

private:
    std::shared_ptr<const detail::image::FolderDataset> dataset_;
};

/// Each subfolder is a class, with its images at any depth. A folder with no subfolders gives no "label".
ImageFolder open_images(const std::filesystem::path& folder, const ImageOptions& options = {});

/// A dataset of one sample: the upright image at its own size, as HWC. It is u16 if the file is, and has one channel
/// for grey or three for colour, and one more for transparency.
AnyDataset open_image(const std::filesystem::path& path, const std::string& field = "image");

/// The step that turns a file's bytes into a u8 image in HWC. A later resize or crop must give all images one size, and
/// only the part of a file that those keep is decoded. A file that cannot be decoded is a rejected sample.
Step decode_image(const DecodeOptions& options = {});

/// The same for a mask, which becomes u16 in HW. A pixel is its number in the file's palette, or else its grey value.
Step decode_mask(const DecodeMaskOptions& options = {});

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/images.ipp>
#endif
