// Finds the images among the files that a folder's listing passed over.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/machine_error.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/core/text.hpp>

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace tensorloader::detail::image {

/// `ending` is in small letters, and has its dot.
inline bool is_jpeg_or_png_ending(const std::string& ending) {
    return ending == ".jpg" || ending == ".jpeg" || ending == ".jpe" || ending == ".jfif" || ending == ".png";
}

inline bool is_other_image_ending(const std::string& ending) {
    for (const char* known :
         {".arw", ".avif", ".bmp", ".cr2", ".dcm", ".dng", ".exr", ".gif", ".hdr", ".heic", ".heif", ".j2k",
          ".jp2", ".jxl",  ".nef", ".pbm", ".pgm", ".pnm", ".ppm", ".psd", ".tga", ".tif",  ".tiff", ".webp"})
        if (ending == known) return true;
    return false;
}

/// Whether the file starts as a JPEG, PNG, GIF, TIFF or WebP image does.
inline bool starts_as_image(const std::filesystem::path& path) try {
    using namespace std::string_view_literals;
    constexpr Index probe_bytes = 12;
    const std::string start = OpenFile(path.c_str()).read_part(0, probe_bytes);
    for (const auto magic : {"\xff\xd8\xff"sv, "\x89PNG"sv, "GIF8"sv, "II*\0"sv, "MM\0*"sv})
        if (start.starts_with(magic)) return true;
    return start.starts_with("RIFF") && start.ends_with("WEBP");
} catch (const MachineError&) {
    fail_nested({path.native()});
} catch (const Error&) {
    return false;
}

/// A link that leads nowhere may stand for a whole class, on a disk that is not mounted.
inline bool leads_nowhere(const std::filesystem::path& path) {
    std::error_code error;
    const bool exists = std::filesystem::exists(path, error);
    refuse_machine_trouble(error, path.c_str());
    return !exists;
}

/// Returns a warning if images are among the files, and otherwise nothing. A name's ending tells an image. For an
/// ending that is not known, the content of the first few files that have it does.
inline std::string doubt_about_passed_over(const std::vector<std::filesystem::path>& files) {
    constexpr Index most_probes_of_an_ending = 8;
    constexpr std::size_t most_probed_endings = 256;
    struct Probes {
        Index count = 0;
        bool found_image = false;
    };
    std::map<std::string, Probes> probed;
    const auto may_be_image = [&](const std::filesystem::path& file) {
        const std::string ending = lower_case(file.extension().native());
        if (is_jpeg_or_png_ending(ending) || is_other_image_ending(ending)) return true;
        if (ending.empty() && leads_nowhere(file)) return true;
        if (probed.size() == most_probed_endings && !probed.contains(ending)) return false;
        Probes& probes = probed[ending];
        if (!probes.found_image && probes.count < most_probes_of_an_ending) probes.found_image = starts_as_image(file);
        ++probes.count;
        return probes.found_image;
    };

    Index count = 0;
    std::string first;
    for (const std::filesystem::path& file : files) {
        if (!may_be_image(file)) continue;
        if (count == 0) first = file.native();
        ++count;
    }
    if (count == 0) return "";
    return join({"it passes over ", count,
                 count == 1 ? " file that may be an image, " : " files that may be images, such as ", first,
                 ". Only files that are named as JPEG or PNG, and lie in a class's folder, are read, and with ",
                 "more_image_formats() WebP, TIFF and BMP. ",
                 "Convert, rename or move them, or give skip_other_images = true."});
}

} // namespace tensorloader::detail::image
