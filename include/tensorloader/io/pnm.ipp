// Defines the entry points of pnm.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/shape.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/io/pnm.hpp>
#include <tensorloader/io/signatures.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>

namespace tensorloader {
namespace detail {

/// Parses a file's bytes. The header is text: the kind, the width, the height and the largest value. The values follow
/// as text in P2 and P3, and as bytes in P5 and P6.
class PnmReader {
public:
    explicit PnmReader(std::string_view bytes) : all_(bytes), rest_(bytes) {}

    void check_kind() { read_kind(); }

    PnmImage read() {
        const char kind = read_kind();
        const bool is_colour = kind == '3' || kind == '6';
        const bool is_text = kind == '2' || kind == '3';
        const Index width = number("the width", 1, max_side);
        const Index height = number("the height", 1, max_side);
        const int max_value = static_cast<int>(number("the largest value", 1, UINT16_MAX));
        PnmImage image{.shape = is_colour ? Shape{height, width, 3} : Shape{height, width}, .max_value = max_value};
        if (is_text)
            read_text(image);
        else
            read_binary(image);
        return image;
    }

private:
    static constexpr Index max_side = 1 << 30;

    static bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

    /// Returns the digit after the "P".
    char read_kind() {
        if (rest_.starts_with(utf8_mark)) rest_.remove_prefix(utf8_mark.size());
        if (is_utf16(rest_)) fail({"it is UTF-16 text. Save it as ASCII."});
        skip_space();
        const char kind = rest_.size() >= 2 && (rest_[0] == 'P' || rest_[0] == 'p') ? rest_[1] : '\0';
        if (kind == '1' || kind == '4' || kind == '7')
            fail({"it is a P", kind - '0', " image. Convert it to PGM or PPM."});
        if (kind != '2' && kind != '3' && kind != '5' && kind != '6')
            fail({"this is not a PGM or PPM image: it does not start with P2, P3, P5 or P6."});
        rest_.remove_prefix(2);
        return kind;
    }

    void skip_comment() {
        if (rest_.starts_with('#')) rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
    }

    /// Passes over white space and comments.
    void skip_space() {
        skip_comment();
        while (!rest_.empty() && is_space(rest_[0])) {
            rest_.remove_prefix(1);
            skip_comment();
        }
    }

    Index line() const { return 1 + std::count(all_.data(), rest_.data(), '\n'); }

    /// Reads a whole number from `least` to `most`. Errors call it `what`.
    Index number(const char* what, Index least, Index most) {
        skip_space();
        if (rest_.empty()) fail({"it ends where ", what, " should be."});
        Index value = 0;
        std::size_t length = 0;
        for (; length < rest_.size() && !is_space(rest_[length]) && rest_[length] != '#'; ++length) {
            value = value * 10 + (rest_[length] - '0');
            if (rest_[length] < '0' || rest_[length] > '9' || value > most) value = -1;
            if (value < 0) break;
        }
        if (value < least)
            fail({"line ", line(), ": ", what, " must be a whole number from ", least, " to ", most, "."});
        rest_.remove_prefix(length);
        return value;
    }

    /// Allocates the values, unless the file is too short for each to take `least_bytes`.
    void reserve(PnmImage& image, Index least_bytes) const {
        if (image.shape.elements() > std::ssize(rest_) / least_bytes)
            fail(
                {"the header promises ", image.shape.elements(), " values, but only ", rest_.size(), " bytes follow."});
        image.values.resize(image.shape.elements());
    }

    void read_text(PnmImage& image) {
        reserve(image, 2); // A value takes at least a space and a digit.
        for (std::uint16_t& value : image.values)
            value = static_cast<std::uint16_t>(number("a pixel", 0, image.max_value));
        skip_space();
        if (!rest_.empty() && rest_ != dos_end_of_file)
            fail({"line ", line(), ": there is more than the ", image.values.size(),
                  " values that the header promises."});
    }

    /// One white-space byte ends the header. Values above 255 take two bytes, the high one first.
    void read_binary(PnmImage& image) {
        const Index value_bytes = image.max_value > UINT8_MAX ? 2 : 1;
        const Index count = image.shape.elements();
        skip_comment();
        // Only the header's other lines, or the length, can tell a line end of CR LF from a first pixel of 10.
        const bool ends_with_crlf = rest_.starts_with("\r\n") && (all_.find("\r\n") < all_.size() - rest_.size() ||
                                                                  (std::ssize(rest_) - 2) / value_bytes >= count);
        rest_.remove_prefix(std::min<std::size_t>(ends_with_crlf ? 2 : 1, rest_.size()));
        reserve(image, value_bytes);
        const auto* bytes = reinterpret_cast<const unsigned char*>(rest_.data());
        for (Index i = 0; i < count; ++i) {
            const int value = value_bytes == 2 ? bytes[2 * i] << 8 | bytes[2 * i + 1] : bytes[i];
            if (value > image.max_value)
                fail({"value ", i, " is ", value, ", above the header's largest, ", image.max_value, "."});
            image.values[i] = static_cast<std::uint16_t>(value);
        }
        rest_.remove_prefix(count * value_bytes);
        // A last line end is harmless, unless it may mean that the values were taken from one byte too early.
        const bool one_newline = rest_ == "\n" && !ends_with_crlf && bytes[0] != '\n';
        if (!rest_.empty() && !one_newline)
            fail(
                {rest_.size(), " bytes follow the ", count,
                 " values that the header promises. It may hold several images, or have had its line ends converted."});
    }

    std::string_view all_;
    std::string_view rest_; ///< The part of `all_` that is still to be read.
};

} // namespace detail

TENSORLOADER_ENTRY PnmImage read_pnm(const std::filesystem::path& path) try {
    // A large file in another format is refused before it is read into memory.
    constexpr Index probe_bytes = 1 << 20;
    const detail::OpenFile file(path.c_str());
    if (file.size() > probe_bytes) detail::PnmReader(file.read_part(0, probe_bytes)).check_kind();
    return detail::PnmReader(file.read_all()).read();
} catch (const Error&) {
    detail::fail_nested({path.string()});
} catch (...) {
    detail::rethrow_as_error(path.c_str());
}

} // namespace tensorloader
