// NumPy's .npz archives. Link with libzip.
#pragma once

#include <tensorloader/core/system/mapped_file.hpp>
#include <tensorloader/dataset/zip.hpp>
#include <tensorloader/io/npy_array.hpp>

#include <zip.h>

#include <filesystem>

namespace tensorloader {
namespace detail {

/// Its errors leave it to the caller to name the file.
class NpzArchive {
public:
    static constexpr Index max_arrays = 10000;

    explicit NpzArchive(const char* path) {
        const MappedFile file(path);
        if (file.bytes().starts_with(npy_magic)) fail({"it is a .npy file. Open it with open_npy."});
        if (!file.bytes().starts_with("PK"))
            fail({"this is not an .npz file: ", other_format(file.bytes().substr(0, 256), "it is not a zip archive.")});
        int code = 0;
        archive_.reset(zip_open(path, ZIP_RDONLY, &code));
        if (!archive_) fail({"the zip archive is cut short or damaged (libzip's error ", code, "). Copy it again."});
    }

    /// Of the arrays, in the archive's order. The hidden twins that macOS adds are not among them.
    std::vector<std::string> names() const {
        std::vector<std::string> found;
        for (Index i = 0, count = zip_get_num_entries(archive_.get(), 0); i < count; ++i)
            if (const char* name = zip_get_name(archive_.get(), i, 0); name != nullptr) {
                const std::filesystem::path path(name);
                if (path.extension() == ".npy" && !path.filename().string().starts_with("._"))
                    found.emplace_back(name, std::strlen(name) - 4);
            }
        return found;
    }

    std::string list() const {
        std::string text;
        for (const std::string& name : names())
            if (text.size() < 1000) text += join({text.empty() ? "\"" : ", \"", name, "\""});
        return text.empty() ? "no arrays" : text;
    }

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

    AnyDataset read(const std::string& name, const NpyHeader& header) const try {
        Member member = open(find(name));
        // One more byte reaches the checksum.
        const auto data = std::make_shared<const Inflated>(member, header.length + header.bytes() + 1);
        header.require_length(data->size());
        std::byte* elements = data->data() + header.length;
        return header.is_transposed() ? transposed_npy(header, name, elements)
                                      : owned_npy(header, name, elements, data);
    } catch (const Error&) {
        fail_nested({"the array \"", name, "\""});
    }

private:
    struct Close {
        void operator()(zip_t* archive) const { zip_discard(archive); }
        void operator()(zip_file_t* file) const { zip_fclose(file); }
    };

    struct Member {
        Index read(std::byte* to, Index count) const {
            Index done = 0;
            for (Index got = 1; got > 0 && done < count; done += got) {
                got = zip_fread(file.get(), to + done, std::min<Index>(count - done, 1 << 30));
                if (got < 0) fail({"it is damaged (", zip_file_strerror(file.get()), "). Copy the archive again."});
            }
            return done;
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
        if (zip_stat(archive_.get(), (name + ".npy").c_str(), 0, &entry) != 0)
            fail({"there is no array \"", name, "\". The archive has ", list(), "."});
        return entry;
    }

    std::unique_ptr<zip_t, Close> archive_;
};

inline AnyDataset read_npz(const char* path, std::vector<std::string> names) {
    const NpzArchive archive(path);
    if (names.empty()) names = archive.names();
    if (names.empty()) fail({"it has no .npy files in it."});
    if (std::ssize(names) > NpzArchive::max_arrays)
        fail({names.size(), " arrays are over the limit of ", NpzArchive::max_arrays, " fields. Stack them into one."});
    std::vector<NpyHeader> headers;
    Index bytes = 0;
    for (const std::string& name : names) {
        headers.push_back(archive.header(name));
        if (headers.back().shape[0] != headers[0].shape[0])
            fail({"\"", names[0], "\" has ", headers[0].shape[0], " samples, but \"", name, "\" has ",
                  headers.back().shape[0], ". Choose equally long arrays from ", archive.list(), "."});
        if (bytes += headers.back().bytes(); bytes > max_inflated_bytes)
            fail({"the arrays have over ", bytes - 1,
                  " bytes, and the limit is 16 GiB. Unzip it: .npy files are mapped."});
    }
    std::vector<Body> parts;
    for (std::size_t i = 0; i < names.size(); ++i) parts.push_back(detail_body(archive.read(names[i], headers[i])));
    return make_dataset<ZipDataset>(std::move(parts));
}

} // namespace detail

/// A field for each of `arrays`, under its name, or for every array if there are none. They must be equally long, and
/// are read into memory.
inline AnyDataset open_npz(const std::filesystem::path& path, const std::vector<std::string>& arrays = {}) try {
    return detail::read_npz(path.c_str(), arrays);
} catch (const Error&) {
    detail::fail_nested({path.string()});
}

} // namespace tensorloader
