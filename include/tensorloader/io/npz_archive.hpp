// Reads the arrays of an .npz file through libzip.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/machine_error.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/file_hashes.hpp>
#include <tensorloader/io/inflated.hpp>
#include <tensorloader/io/npy_array.hpp>
#include <tensorloader/io/npy_header_parser.hpp>
#include <tensorloader/io/other_format.hpp>
#include <tensorloader/io/signatures.hpp>

#include <zip.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::detail {

/// A zip archive in which the array "x" is the member "x.npy". Its errors leave it to the caller to name the file.
class NpzArchive {
public:
    static constexpr Index max_arrays = 10000;

    explicit NpzArchive(const char* path) : hashes_(examine(OpenFile(path))) {
        int code = 0;
        errno = 0;
        archive_.reset(zip_open(path, ZIP_RDONLY, &code));
        if (archive_) return;
        if (code == ZIP_ER_OPEN) OpenFile::fail_to_open(errno);
        // libzip reports some failures to allocate as a file that is no archive.
        refuse_machine_error(errno == ENOMEM ? ZIP_ER_MEMORY : code);
        fail({"the zip archive is cut short or damaged (libzip's error ", code, "). Copy it again."});
    }

    FileHashes hashes() const { return hashes_; }

    /// Returns the arrays' names in the archive's order. The hidden twins that macOS adds are not among them.
    std::vector<std::string> names() const {
        constexpr std::string_view ending = ".npy";
        std::vector<std::string> found;
        const Index count = zip_get_num_entries(archive_.get(), 0);
        for (Index i = 0; i < count; ++i) {
            const char* name = zip_get_name(archive_.get(), i, 0);
            if (name == nullptr) fail({"its names cannot be read: ", zip_strerror(archive_.get()), "."});
            const std::filesystem::path path(name);
            if (path.extension() == ending && !path.filename().string().starts_with("._"))
                found.emplace_back(name, std::strlen(name) - ending.size());
        }
        return found;
    }

    /// Lists the first names for an error message.
    std::string list() const {
        constexpr std::size_t enough_text = 1000;
        std::string text;
        for (const std::string& name : names())
            if (text.size() < enough_text) text += join({text.empty() ? "\"" : ", \"", name, "\""});
        return text.empty() ? "no arrays" : text;
    }

    /// Reads an array's header, and checks it against the size that the archive states.
    NpyHeader header(const std::string& name) const {
        const zip_stat_t entry = find(name);
        try {
            Member member = open(entry);
            NpyHeader header = NpyHeaderParser::parse(Inflated(member, NpyHeader::max_length).text());
            header.require_length(static_cast<Index>(std::min<zip_uint64_t>(entry.size, max_size)));
            return header;
        } catch (const Error&) {
            fail_nested({"the array \"", name, "\""});
        }
    }

    /// Reads an array into memory, as a dataset of one field.
    AnyDataset read(const std::string& name, const NpyHeader& header) const try {
        Member member = open(find(name));
        // Asking for one more byte makes libzip go on to the checksum.
        const auto data = std::make_shared<const Inflated>(member, header.length + header.bytes() + 1);
        header.require_length(data->size());
        std::byte* elements = data->data() + header.length;
        return header.is_transposed() ? transposed_npy(header, name, elements)
                                      : owned_npy(header, name, elements, data);
    } catch (const Error&) {
        fail_nested({"the array \"", name, "\""});
    }

private:
    /// Throws unless the file starts as a zip archive does.
    static FileHashes examine(const OpenFile& file) {
        const std::string start = file.read_part(0, format_probe_bytes);
        if (start.starts_with(npy_magic)) fail({"it is a .npy file. Open it with open_npy."});
        if (!start.starts_with("PK"))
            fail({"this is not an .npz file: ", other_format(start, "it is not a zip archive.")});
        return hashes_of(file);
    }

    /// Throws if libzip's error `code` is no fault of the archive.
    static void refuse_machine_error(int code) {
        if (code == ZIP_ER_MEMORY) fail_in_machine({"it cannot be read: out of memory."});
        if (code == ZIP_ER_READ) fail_in_machine({"it cannot be read: the system failed to give its bytes."});
    }

    struct Close {
        void operator()(zip_t* archive) const { zip_discard(archive); }
        void operator()(zip_file_t* file) const { zip_fclose(file); }
    };

    /// An open file in the archive, which reads as `Inflated` expects.
    struct Member {
        Index read(std::byte* to, Index count) const {
            constexpr Index max_read_bytes = 1 << 30;
            Index done = 0;
            while (done < count) {
                const Index got = zip_fread(file.get(), to + done, std::min(count - done, max_read_bytes));
                if (got < 0) fail_to_read();
                if (got == 0) break;
                done += got;
            }
            return done;
        }

        [[noreturn]] void fail_to_read() const {
            constexpr int zlib_out_of_memory =
                -4; // It is Z_MEM_ERROR, from a header that this component does not need.
            const zip_error_t* error = zip_file_get_error(file.get());
            const int code = zip_error_code_zip(error);
            const bool zlib_lacks_memory = code == ZIP_ER_ZLIB && zip_error_code_system(error) == zlib_out_of_memory;
            refuse_machine_error(zlib_lacks_memory ? ZIP_ER_MEMORY : code);
            fail({"it is damaged (", zip_file_strerror(file.get()), "). Copy the archive again."});
        }

        std::unique_ptr<zip_file_t, Close> file;
    };

    Member open(const zip_stat_t& entry) const {
        Member member{std::unique_ptr<zip_file_t, Close>(zip_fopen_index(archive_.get(), entry.index, 0))};
        if (!member.file) fail({"it cannot be read: ", zip_strerror(archive_.get()), "."});
        return member;
    }

    zip_stat_t find(const std::string& name) const {
        zip_stat_t entry;
        if (zip_stat(archive_.get(), (name + ".npy").c_str(), 0, &entry) == 0) return entry;
        refuse_machine_error(zip_error_code_zip(zip_get_error(archive_.get())));
        fail({"there is no array \"", name, "\". The archive has ", list(), "."});
    }

    FileHashes hashes_;
    std::unique_ptr<zip_t, Close> archive_;
};

} // namespace tensorloader::detail
