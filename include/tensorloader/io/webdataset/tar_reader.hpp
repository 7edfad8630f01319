// Goes through the members of a tar file, plain or gzipped, with libarchive.
#pragma once

#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/io/chunks/decoded_rows.hpp>
#include <tensorloader/io/gzip_reader.hpp>
#include <tensorloader/io/other_format.hpp>

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <new>
#include <optional>
#include <string>
#include <vector>

namespace tensorloader::detail::webdataset {

/// A file in the archive, or a hard link to an earlier one.
struct TarMember {
    std::string name;
    std::string linked_name; ///< It is empty unless this is a link.
    Index offset;            ///< Of its bytes in the archive, once that is inflated.
    Index size;
};

/// Its errors leave it to the caller to name the file. It inflates with zlib, because libarchive does not verify gzip's
/// checksum.
class TarReader {
public:
    /// `file` must outlive this.
    TarReader(const std::string& path, const OpenFile& file)
        : file_(file), archive_(archive_read_new(), archive_read_free) {
        if (!archive_) throw std::bad_alloc();
        if (is_gzip(file.read_part(0, format_probe_bytes))) gzip_.emplace(path.c_str());
        // A plain file's members are skipped, so reading more than their headers would be in vain.
        constexpr std::size_t plain_buffer_bytes = 4 << 10;
        constexpr std::size_t gzip_buffer_bytes = 128 << 10;
        buffer_.resize(gzip_ ? gzip_buffer_bytes : plain_buffer_bytes);
        check(archive_read_support_format_tar(archive_.get()));
        check(archive_read_set_options(archive_.get(), "tar:read_concatenated_archives,tar:!mac-ext"));
        check(archive_read_open2(archive_.get(), this, nullptr, read_more, gzip_ ? nullptr : skip, nullptr));
        is_tar_ = true;
    }
    TarReader(const TarReader&) = delete;
    TarReader& operator=(const TarReader&) = delete;

    bool is_gzipped() const { return gzip_.has_value(); }

    /// Returns nothing at the end. Folders and symbolic links are passed over.
    std::optional<TarMember> next() {
        while (true) {
            archive_entry* entry = nullptr;
            const int status = archive_read_next_header(archive_.get(), &entry);
            if (status == ARCHIVE_EOF) {
                check_end();
                return std::nullopt;
            }
            check(status);
            const char* name = archive_entry_pathname(entry);
            const char* linked_name = archive_entry_hardlink(entry);
            if (name == nullptr) fail({"a member has no name. It is damaged."});
            if (archive_entry_sparse_count(entry) > 0)
                fail({"its member ", name, " is sparse, which is not supported."});
            const Index offset = archive_filter_bytes(archive_.get(), 0);
            const Index size = archive_entry_size(entry);
            if (size < 0 || size > max_size - offset)
                fail({"its member ", name, " has ", size, " bytes. It is damaged."});
            end_of_members_ = round_up(offset + size, block_bytes);
            if (linked_name != nullptr) return TarMember{name, linked_name, offset, 0};
            if (archive_entry_filetype(entry) == AE_IFREG) return TarMember{name, "", offset, size};
        }
    }

    /// The bytes of the member that `next` gave last, of which there are `size`.
    std::string contents(Index size) {
        std::string bytes(size, '\0');
        if (archive_read_data(archive_.get(), bytes.data(), bytes.size()) != size) check(ARCHIVE_FATAL);
        return bytes;
    }

private:
    static constexpr Index block_bytes = 512;

    // An exception must not pass through libarchive, so `check` throws it afterwards.
    static la_ssize_t read_more(archive* /*unused*/, void* reader, const void** bytes) {
        TarReader& self = *static_cast<TarReader*>(reader);
        try {
            *bytes = self.buffer_.data();
            return self.fill_buffer();
        } catch (...) {
            self.failure_ = std::current_exception();
            return ARCHIVE_FATAL;
        }
    }

    static la_int64_t skip(archive* /*unused*/, void* reader, la_int64_t wanted) {
        TarReader& self = *static_cast<TarReader*>(reader);
        const Index skipped = std::min<Index>(wanted, self.file_.size() - self.position_);
        self.position_ += skipped;
        return skipped;
    }

    Index fill_buffer() {
        Index count = std::ssize(buffer_);
        if (gzip_) {
            count = gzip_->read(buffer_.data(), count);
            if (gzip_->cut_short()) fail_as_cut_short();
        } else {
            count = std::min(count, file_.size() - position_);
            file_.read_exactly(buffer_.data(), position_, count);
        }
        position_ += count;
        if (count == 0) has_met_end_ = true;
        if (gzip_) check_chunk_bytes(static_cast<double>(position_));
        return count;
    }

    /// A warning is about a name that this locale cannot show, whose bytes are given all the same.
    void check(int status) const {
        if (failure_) std::rethrow_exception(failure_);
        if (status == ARCHIVE_OK || status == ARCHIVE_WARN) return;
        if (archive_errno(archive_.get()) == ENOMEM) throw std::bad_alloc();
        const char* not_tar = "it is not a tar file, plain or gzipped.";
        if (!is_tar_) fail({gzip_ ? not_tar : other_format(file_.read_part(0, format_probe_bytes), not_tar)});
        if (has_met_end_) fail_as_cut_short();
        const char* cause = archive_error_string(archive_.get());
        fail({"it is damaged after byte ", end_of_members_, ": ",
              cause != nullptr ? cause : "libarchive gives no cause", "."});
    }

    /// libarchive takes a file that stops between two members for a whole one, but that ends with blocks of zeros.
    void check_end() const {
        check(ARCHIVE_OK);
        if (position_ < end_of_members_ + block_bytes) fail_as_cut_short();
    }

    [[noreturn]] static void fail_as_cut_short() { fail({"it is cut short. Download it again."}); }

    const OpenFile& file_;
    std::optional<GzipReader> gzip_;
    std::vector<char> buffer_;
    Index position_ = 0; ///< The bytes that libarchive has been given, or has skipped.
    Index end_of_members_ = 0;
    bool is_tar_ = false;
    bool has_met_end_ = false;
    std::exception_ptr failure_;
    std::unique_ptr<archive, int (*)(archive*)> archive_;
};

} // namespace tensorloader::detail::webdataset
