// JPEG and PNG images, one at a time or as a folder of classes. Link with libjpeg-turbo and libpng.
#pragma once

#include <tensorloader/dataset/array.hpp>
#include <tensorloader/io/image/folder.hpp>

namespace tensorloader {

/// A dataset with the fields "image" (u8, HWC) and "label" (i64), whose files are decoded as they are read.
class ImageFolder : public AnyDataset, detail::ExtendsAnyDataset {
public:
    explicit ImageFolder(const std::shared_ptr<const detail::image::Folder>& body)
        : AnyDataset(detail::Body(body)), folder_(body) {}
    ImageFolder(const ImageFolder&) = default;
    ImageFolder& operator=(const ImageFolder&) = default;

    /// Each label's name.
    const std::vector<std::string>& classes() const { return folder_->listing.classes; }
    std::filesystem::path path(Index sample) const { return file(sample).path; }
    /// -1 in a folder without classes.
    Index label(Index sample) const { return file(sample).label; }

    /// What the option `check` left out.
    const std::vector<DamagedImage>& damaged() const { return folder_->damaged; }
    /// Files that are not hidden, and either not named as JPEG or PNG or not in a class's folder.
    const std::vector<std::filesystem::path>& passed_over() const { return folder_->listing.passed_over; }

private:
    const detail::image::Listing::File& file(Index sample) const {
        if (sample < 0 || sample >= size())
            detail::fail({"there is no sample ", sample, " among ", size(), " images."});
        return folder_->listing.files[sample];
    }

    std::shared_ptr<const detail::image::Folder> folder_;
};

/// Each subfolder is a class, with its images at any depth. A folder with no subfolders gives no "label".
inline ImageFolder open_images(const std::filesystem::path& folder, const ImageOptions& options = {}) try {
    detail::image::check_options(options);
    detail::image::Listing listing(std::filesystem::absolute(folder), options.classes);
    std::vector<DamagedImage> damaged;
    if (options.check) damaged = detail::image::remove_damaged(listing.files);
    return ImageFolder(std::make_shared<const detail::image::Folder>(std::move(listing), std::move(damaged), options));
} catch (const std::runtime_error&) {
    detail::fail_nested({folder.string()});
}

/// A dataset of one sample: the upright image at its own size, as HWC. It is u16 if the file is, and has one channel
/// for grey or three for colour, and one more for transparency.
inline AnyDataset open_image(const std::filesystem::path& path, const std::string& field = "image") try {
    detail::image::Reader reader;
    const auto image = reader.open(path.c_str());
    detail::image::Scratch stored;
    const detail::image::Pixels pixels = image->stored(stored);
    const auto upright = std::make_shared<std::vector<std::uint8_t>>(image->height * pixels.stride);
    turn_upright(pixels.data, image->height, image->width, image->channels * image->value_bytes, image->orientation,
                 upright->data());
    const Shape shape = image->orientation.swap ? Shape{image->width, image->height, image->channels}
                                                : Shape{image->height, image->width, image->channels};
    return detail::make_dataset<detail::ArrayDataset>(
        upright->data(), 1, Field{field, image->value_bytes == 2 ? DType::u16 : DType::u8, shape, "HWC"}, upright);
} catch (const Error&) {
    detail::fail_nested({path.string()});
}

} // namespace tensorloader
