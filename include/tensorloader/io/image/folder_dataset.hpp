// A folder's images as a dataset.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/progress.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/system/cores.hpp>
#include <tensorloader/core/system/machine_error.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/origin.hpp>
#include <tensorloader/dataset/rows.hpp>
#include <tensorloader/io/image/damaged_image.hpp>
#include <tensorloader/io/image/listing.hpp>
#include <tensorloader/io/image/reader.hpp>
#include <tensorloader/io/whole_file.hpp>
#include <tensorloader/loader/team.hpp>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace tensorloader::detail::image {

/// Returns why a file cannot be decoded, or nothing if it can. The machine's trouble is no such cause, and is thrown.
inline std::string damage_of(const std::string& path, const ImageFormats& formats, Reader& reader) {
    try {
        reader.check(path.c_str(), formats);
        return "";
    } catch (const MachineError&) {
        fail_nested({path});
    } catch (const Error& error) {
        return error.what();
    }
}

/// Takes the files that cannot be decoded out of the list, and returns them.
inline std::vector<DamagedImage> remove_damaged(std::vector<Listing::File>& files, const ImageFormats& formats) {
    constexpr int max_threads = 64;
    Team team(std::min(usable_cores(), max_threads));
    std::vector<Reader> readers(team.size());
    std::vector<std::string> causes(files.size());
    std::atomic<bool> has_failed = false;
    std::exception_ptr first_failure;
    ProgressReport report("open_images: checking", "files", std::ssize(files));
    team.for_each(std::ssize(files), [&](Index i, int member) {
        try {
            if (has_failed) return;
            causes[i] = damage_of(files[i].path, formats, readers[member]);
            report.advance(1);
        } catch (...) {
            if (!has_failed.exchange(true)) first_failure = std::current_exception();
        }
    });
    if (first_failure) std::rethrow_exception(first_failure);
    report.finish();
    std::vector<Listing::File> good;
    std::vector<DamagedImage> damaged;
    for (std::size_t i = 0; i < files.size(); ++i) {
        if (causes[i].empty())
            good.push_back(std::move(files[i]));
        else
            damaged.push_back({files[i].path, causes[i]});
    }
    if (good.empty()) fail({"none of its images can be read. ", damaged[0].path.native(), ": ", damaged[0].cause});
    files = std::move(good);
    return damaged;
}

/// The inside of an ImageFolder. Each read opens, decodes and resizes its files anew.
class FolderDataset final : public DatasetBody {
public:
    FolderDataset(Listing found, std::vector<DamagedImage> removed, const ImageOptions& options)
        : DatasetBody(std::ssize(found.files), schema_of(found, options), origin_of(found, options)),
          listing(std::move(found)), damaged(std::move(removed)), options_(options) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        if (schema.size() > 1 && rows.wants(1))
            for (std::size_t k = 0; k < indices.size(); ++k)
                Row(rows, k).get<std::int64_t>(1)[0] = listing.files[indices[k]].label;
        if (!rows.wants(0)) return;
        Reader reader;
        for (std::size_t k = 0; k < indices.size(); ++k) {
            try {
                const std::string& path = listing.files[indices[k]].path;
                if (options_.decode)
                    read_image(path, reader, Row(rows, k), rows.context->bad_samples);
                else
                    read_whole_file(path, rows, 0, k);
            } catch (...) {
                rows.note_failure(k, indices[k]);
                throw;
            }
        }
    }

    /// The labels are known without opening any image.
    FieldInMemory in_memory(std::size_t field) const override {
        if (field == 0) return {};
        return {reinterpret_cast<const std::byte*>(&listing.files[0].label), sizeof(Listing::File)};
    }

    /// Throws if there is no such sample.
    const Listing::File& file(Index sample) const {
        if (sample < 0 || sample >= size) fail({"there is no sample ", sample, " among ", size, " images."});
        return listing.files[sample];
    }

    const Listing listing;
    const std::vector<DamagedImage> damaged;

private:
    void read_image(const std::string& path, Reader& reader, const Row& row, BadSamples bad_samples) const try {
        // Users count their random streams from 0, so the crops take the last one.
        constexpr std::uint64_t crop_stream = ~std::uint64_t{0};
        reader.read(path.c_str(), options_, row.rng(crop_stream), row.get<std::uint8_t>(0).data());
    } catch (const MachineError& error) {
        fail_in_machine({path, ": ", error.what()});
    } catch (const Error& error) {
        // A dataset of the user's that wraps this one may be waiting to catch the error.
        if (bad_samples == BadSamples::fail)
            fail({path, ": ", error.what(),
                  " Replace it, leave such files out with the option check or with without_bad_samples, or set a "
                  "loader's bad_samples to BadSamples::replace."});
        row.reject(join({path, ": ", error.what()}));
    }

    static Schema schema_of(const Listing& found, const ImageOptions& options) {
        Schema fields{{"image", DType::u8, {options.height, options.width, options.channels}, "HWC"}};
        if (!options.decode) fields[0] = {"image", DType::u8, {variable}};
        if (!found.classes.empty()) fields.push_back({"label", DType::i64});
        return fields;
    }

    /// The folder counts as one file, which is known by its number of images and by the names and lengths of a few.
    /// Saved states hold the hash, so it cannot change.
    static Origin origin_of(const Listing& found, const ImageOptions& options) {
        constexpr std::size_t most_examined = 32;
        const std::size_t count = found.files.size();
        const std::size_t examined = std::min(count, most_examined);
        std::string summary = join({count});
        double examined_bytes = 0;
        for (std::size_t i = 0; i < examined; ++i) {
            const Listing::File& file = found.files[i * count / examined];
            const std::filesystem::path path = file.path;
            std::error_code error;
            const std::uintmax_t bytes = std::filesystem::file_size(path, error);
            // A file that is neither regular nor a folder has no length. It is damaged, which shows when it is read.
            if (error != std::errc::not_supported && error != std::errc::is_a_directory)
                refuse_machine_trouble(error, path.c_str());
            if (!error) examined_bytes += static_cast<double>(bytes);
            const std::string class_name = file.label < 0 ? "" : found.classes[file.label];
            summary += join({" ", hash_text(class_name), " ", hash_text(path.filename().native()), " ", bytes});
        }
        Origin from{.files = FileHashes::of_file(summary)};
        if (!options.decode) from.stored_row_bytes = examined_bytes / static_cast<double>(examined);
        if (found.classes.empty()) return from;
        const std::vector<ColumnMeaning> label{{.words = found.classes}};
        from.meanings = {nullptr, std::make_shared<const std::vector<ColumnMeaning>>(label)};
        return from;
    }

    ImageOptions options_;
};

} // namespace tensorloader::detail::image
