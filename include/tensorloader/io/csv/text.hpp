// A CSV file's text as UTF-8, and places in it.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/mapped_file.hpp>
#include <tensorloader/io/gzip_reader.hpp>
#include <tensorloader/io/inflated.hpp>
#include <tensorloader/io/other_format.hpp>
#include <tensorloader/io/signatures.hpp>

#include <iconv.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tensorloader::detail::csv {

/// Counts \n, \r\n and \r as one line end each.
inline Index count_line_ends(std::string_view text) {
    Index count = 0;
    for (std::size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) ++count;
    for (std::size_t at = text.find('\r'); at != std::string_view::npos; at = text.find('\r', at + 1))
        if (at + 1 == text.size() || text[at + 1] != '\n') ++count;
    return count;
}

/// Returns a cell as a message shows it: in quotes, short, and with no control characters.
inline std::string show(std::string_view cell) {
    constexpr std::size_t max_shown = 40;
    std::string text(cell.substr(0, max_shown));
    for (char& letter : text)
        if (static_cast<unsigned char>(letter) < ' ') letter = '?';
    return join({"\"", text, cell.size() > text.size() ? "...\"" : "\""});
}

/// Owns a file's text, which it maps, inflates or converts as need be. Its errors leave it to the caller to name the
/// file.
class Text {
public:
    explicit Text(const char* path) : file_(path), all_(file_.bytes()) {
        if (is_gzip(all_)) inflate(path);
        if (is_utf16(all_)) from_utf16();
        if (is_zip(all_)) fail({"it is a zip archive or a spreadsheet. Unpack it, or export it as CSV."});
        if (const char* cause = other_format(all_.substr(0, format_probe_bytes)))
            fail({"this is not a CSV file: ", cause});
        if (all_.substr(0, binary_probe_bytes).find('\0') != std::string_view::npos)
            fail({"this is not a CSV file: it has zero bytes, as binary files do. Save it as UTF-8 text."});
        while (all_.starts_with(utf8_mark)) all_.remove_prefix(utf8_mark.size());
        if (all_.ends_with(dos_end_of_file)) all_.remove_suffix(dos_end_of_file.size());
    }

    std::string_view all() const { return all_; }

    /// Names the line that `at` is in, such as "line 7".
    std::string line(const char* at) const {
        return join({"line ", 1 + count_line_ends(all_.substr(0, at - all_.data()))});
    }

private:
    static constexpr std::size_t binary_probe_bytes = 4096;

    void inflate(const char* path) {
        GzipReader reader(path);
        all_ = inflated_.emplace(reader, max_inflated_bytes + 1).text();
        if (std::ssize(all_) > max_inflated_bytes) fail({"it inflates to over the limit of 16 GiB. Run gunzip on it."});
        if (reader.cut_short()) fail({"it ends before its gzip checksum. Download it again."});
    }

    void from_utf16() {
        converted_.resize(all_.size() / 2 * 3); // Two bytes of UTF-16 become at most three of UTF-8.
        char* from = const_cast<char*>(all_.data());
        char* to = converted_.data();
        std::size_t left = all_.size();
        std::size_t room = converted_.size();
        iconv_t converter = iconv_open("UTF-8", "UTF-16");
        if (reinterpret_cast<std::intptr_t>(converter) == -1)
            fail({"it is UTF-16, which iconv lacks here. Save it as UTF-8."});
        iconv(converter, &from, &left, &to, &room);
        iconv_close(converter);
        if (left != 0) fail({"its UTF-16 text is damaged at byte ", all_.size() - left, ". Save it again."});
        all_ = {converted_.data(), converted_.size() - room};
    }

    MappedFile file_;
    std::optional<Inflated> inflated_;
    std::string converted_;
    std::string_view all_;
};

} // namespace tensorloader::detail::csv
