// A CSV file's text as UTF-8, and places in it.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/io/csv/binary_format.hpp>
#include <tensorloader/io/csv/file_copy.hpp>
#include <tensorloader/io/gzip_reader.hpp>
#include <tensorloader/io/inflated.hpp>
#include <tensorloader/io/signatures.hpp>

#include <iconv.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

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

/// Owns a file's text, which it copies, inflates or converts as need be. Its errors leave it to the caller to name the
/// file.
class Text {
public:
    Text(const std::filesystem::path& path, Team& team) {
        const Version before = version_of(path);
        try {
            read(path, team);
        } catch (const Error&) {
            if (version_of(path) == before) throw;
        }
        if (version_of(path) != before) fail_as_changed();
        if (is_utf16(all_)) from_utf16();
        require_text(all_);
        while (all_.starts_with(utf8_mark)) all_.remove_prefix(utf8_mark.size());
        if (all_.ends_with(dos_end_of_file)) all_.remove_suffix(dos_end_of_file.size());
    }

    std::string_view all() const { return all_; }

    bool contains(const char* at) const {
        return !std::less<>()(at, all_.data()) && !std::less<>()(all_.data() + all_.size(), at);
    }

    /// Returns the line that `at` is in, without its end.
    std::string_view line_around(const char* at) const {
        const std::size_t start = all_.substr(0, at - all_.data()).find_last_of("\r\n") + 1;
        return all_.substr(start, all_.find_first_of("\r\n", start) - start);
    }

    /// Names the line that `at` is in, such as "line 7".
    std::string line(const char* at) const {
        return join({"line ", 1 + count_line_ends(all_.substr(0, at - all_.data()))});
    }

private:
    using Version = std::pair<std::uintmax_t, std::filesystem::file_time_type>;

    /// A file that is not there has a version too, so that `OpenFile` is the one to say why.
    static Version version_of(const std::filesystem::path& path) {
        std::error_code ignored;
        return {std::filesystem::file_size(path, ignored), std::filesystem::last_write_time(path, ignored)};
    }

    /// Looks at the first bytes before it takes memory for the rest.
    void read(const std::filesystem::path& path, Team& team) {
        const OpenFile file(path.c_str());
        char probe[text_probe_bytes];
        const Index count = read_piece(path, 0, probe, sizeof probe);
        if (count < 0) fail({"it cannot be opened. If this process is short of descriptors, raise ulimit -n."});
        const std::string_view start(probe, static_cast<std::size_t>(count));
        if (is_gzip(start)) {
            const Index inflated = GzipReader(path.c_str()).read(probe, sizeof probe);
            require_text({probe, static_cast<std::size_t>(inflated)});
            inflate(path.c_str());
        } else {
            require_text(start);
            all_ = copy_.emplace(path, file, team).bytes();
        }
    }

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

    std::optional<FileCopy> copy_;
    std::optional<Inflated> inflated_;
    std::string converted_;
    std::string_view all_;
};

} // namespace tensorloader::detail::csv
