// A CSV file's text as UTF-8, and places in it.
#pragma once

#include <tensorloader/core/system/mapped_file.hpp>
#include <tensorloader/io/gzip_reader.hpp>
#include <tensorloader/io/inflated.hpp>
#include <tensorloader/io/other_format.hpp>

#include <iconv.h>

#include <optional>

namespace tensorloader::detail::csv {

/// \n, \r\n and \r count one each.
inline Index count_line_ends(std::string_view text) {
    Index count = 0;
    for (std::size_t at = 0; (at = text.find('\n', at)) != std::string_view::npos; ++at) ++count;
    for (std::size_t at = 0; (at = text.find('\r', at)) != std::string_view::npos; ++at)
        count += at + 1 == text.size() || text[at + 1] != '\n' ? 1 : 0;
    return count;
}

/// A cell as a message shows it: in quotes, short, and with no control characters.
inline std::string show(std::string_view cell) {
    std::string text(cell.substr(0, 40));
    for (char& c : text) c = static_cast<unsigned char>(c) < ' ' ? '?' : c;
    return join({"\"", text, cell.size() > text.size() ? "...\"" : "\""});
}

/// Its errors leave it to the caller to name the file.
class Text {
public:
    explicit Text(const char* path) : file_(path), all_(file_.bytes()) {
        if (is_gzip(all_)) inflate(path);
        if (all_.starts_with("\xff\xfe") || all_.starts_with("\xfe\xff")) from_utf16();
        if (all_.starts_with("PK\3\4")) fail({"it is a zip archive or a spreadsheet. Unpack it, or export it as CSV."});
        if (const char* cause = other_format(all_.substr(0, 256))) fail({"this is not a CSV file: ", cause});
        if (all_.substr(0, 4096).find('\0') != std::string_view::npos)
            fail({"this is not a CSV file: it has zero bytes, as binary files do. Save it as UTF-8 text."});
        while (all_.starts_with("\xef\xbb\xbf")) all_.remove_prefix(3);
        if (all_.ends_with('\x1a')) all_.remove_suffix(1);
    }

    std::string_view all() const { return all_; }

    /// "line 7"
    std::string line(const char* at) const {
        return join({"line ", 1 + count_line_ends(all_.substr(0, at - all_.data()))});
    }

private:
    void inflate(const char* path) {
        GzipReader reader(path);
        all_ = inflated_.emplace(reader, max_inflated_bytes + 1).text();
        if (std::ssize(all_) > max_inflated_bytes) fail({"it inflates to over the limit of 16 GiB. Run gunzip on it."});
        if (reader.cut_short()) fail({"it ends before its gzip checksum. Download it again."});
    }

    void from_utf16() {
        converted_.resize(all_.size() / 2 * 3);
        char *from = const_cast<char*>(all_.data()), *to = converted_.data();
        std::size_t left = all_.size(), room = converted_.size();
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
