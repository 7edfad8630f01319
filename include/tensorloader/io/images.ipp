// Defines the entry points of images.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/shape.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/dataset/array.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/file_hashes.hpp>
#include <tensorloader/io/image/check_options.hpp>
#include <tensorloader/io/image/decode_step.hpp>
#include <tensorloader/io/image/folder_dataset.hpp>
#include <tensorloader/io/images.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader {

TENSORLOADER_ENTRY ImageFolder::ImageFolder(const std::shared_ptr<const detail::image::FolderDataset>& body)
    : AnyDataset(detail::Body(body)), dataset_(body) {}

TENSORLOADER_ENTRY const std::vector<std::string>& ImageFolder::classes() const { return dataset_->listing.classes; }

TENSORLOADER_ENTRY std::filesystem::path ImageFolder::path(Index sample) const { return dataset_->file(sample).path; }

TENSORLOADER_ENTRY Index ImageFolder::label(Index sample) const { return dataset_->file(sample).label; }

TENSORLOADER_ENTRY const std::vector<DamagedImage>& ImageFolder::damaged() const { return dataset_->damaged; }

TENSORLOADER_ENTRY const std::vector<std::filesystem::path>& ImageFolder::passed_over() const {
    return dataset_->listing.passed_over;
}

TENSORLOADER_ENTRY ImageFolder open_images(const std::filesystem::path& folder, const ImageOptions& options) {
    std::shared_ptr<const detail::image::FolderDataset> dataset;
    std::string other_images;
    try {
        detail::image::check_options(options);
        detail::image::Listing listing(std::filesystem::absolute(folder), options);
        if (!options.skip_other_images) other_images = detail::image::doubt_about_passed_over(listing.passed_over);
        std::vector<DamagedImage> damaged;
        if (options.check) damaged = detail::image::remove_damaged(listing.files, options.formats);
        dataset = std::make_shared<const detail::image::FolderDataset>(std::move(listing), std::move(damaged), options);
    } catch (const std::runtime_error&) {
        detail::fail_nested({folder.string()});
    } catch (...) {
        detail::rethrow_as_error(folder.c_str());
    }
    if (!dataset->listing.doubt.empty()) detail::warn({folder.native(), ": ", dataset->listing.doubt});
    if (!other_images.empty()) detail::warn({folder.native(), ": ", other_images});
    return ImageFolder(dataset);
}

TENSORLOADER_ENTRY AnyDataset open_image(const std::filesystem::path& path, const std::string& field) try {
    detail::image::Reader reader;
    const auto image = reader.open(path.c_str(), {});
    detail::image::Scratch stored;
    const detail::image::Pixels pixels = image->stored(stored);
    const auto upright = std::make_shared<std::vector<std::uint8_t>>(image->height * pixels.stride);
    detail::image::copy_upright(pixels.part({0, 0, image->height, image->width}, image->channels * image->value_bytes),
                                image->orientation, upright->data());
    const Shape shape = image->orientation.swap ? Shape{image->width, image->height, image->channels}
                                                : Shape{image->height, image->width, image->channels};
    const DType dtype = image->value_bytes == 2 ? DType::u16 : DType::u8;
    const detail::Origin origin{.files = detail::hashes_of(detail::OpenFile(path.c_str()))};
    return detail::make_dataset<detail::ArrayDataset>(upright->data(), 1, Field{field, dtype, shape, "HWC"}, upright,
                                                      origin);
} catch (const Error&) {
    detail::fail_nested({path.string()});
} catch (...) {
    detail::rethrow_as_error(path.c_str());
}

TENSORLOADER_ENTRY Step decode_image(const DecodeOptions& options) {
    if (options.channels != 1 && options.channels != 3)
        detail::fail({"decode_image: channels is ", options.channels, ". It must be 3 or 1."});
    return Step(new detail::image::DecodeStep(options, /*is_mask=*/false));
}

TENSORLOADER_ENTRY Step decode_mask(const DecodeMaskOptions& options) {
    return Step(new detail::image::DecodeStep({.exif = options.exif, .formats = options.formats}, /*is_mask=*/true));
}

} // namespace tensorloader
