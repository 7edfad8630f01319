// WebP, TIFF and BMP images. Link with libwebp, libwebpdemux, libtiff 4.5 or later, and stb.
#pragma once

#include <tensorloader/io/images.hpp>

namespace tensorloader {

/// For the option `formats` of `open_images`, `decode_image` and `decode_mask`: JPEG, PNG, WebP, TIFF and BMP.
ImageFormats more_image_formats();

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/more_images.ipp>
#endif
