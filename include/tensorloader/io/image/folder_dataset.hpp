// A folder's images as a dataset.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/system/cores.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/rows.hpp>
#include <tensorloader/io/image/damaged_image.hpp>
#include <tensorloader/io/image/listing.hpp>
#include <tensorloader/io/image/reader.hpp>
#include <tensorloader/loader/team.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::detail::image {

/// Takes the files that cannot be decoded out of the list, and returns them.
inline std::vector<DamagedImage> remove_damaged(std::vector<Listing::File>& files) {
    constexpr int max_threads = 64;
    Team team(std::min(usable_cores(), max_threads));
    std::vector<Reader> readers(team.size());
    std::vector<std::string> causes(files.size());
    team.for_each(std::ssize(files), [&](Index i, int member) {
        try {
            readers[member].check(files[i].path.c_str());
        } catch (...) {
            causes[i] = current_message();
        }
    });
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
        : DatasetBody(std::ssize(found.files), schema_of(found, options)), listing(std::move(found)),
          damaged(std::move(removed)), options_(options) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        // Users count their random streams from 0, so the crops take the last one.
        constexpr std::uint64_t crop_stream = ~std::uint64_t{0};
        Reader reader;
        for (std::size_t k = 0; k < indices.size(); ++k) {
            const Listing::File& file = listing.files[indices[k]];
            const Row row(rows, k);
            if (schema.size() > 1) row.get<std::int64_t>(1)[0] = file.label;
            try {
                reader.read(file.path.c_str(), options_, row.rng(crop_stream), row.get<std::uint8_t>(0).data());
            } catch (const Error& error) {
                fail({file.path, ": ", error.what(), " Replace it, or leave such files out with the option check."});
            }
        }
    }

    /// Throws if there is no such sample.
    const Listing::File& file(Index sample) const {
        if (sample < 0 || sample >= size) fail({"there is no sample ", sample, " among ", size, " images."});
        return listing.files[sample];
    }

    const Listing listing;
    const std::vector<DamagedImage> damaged;

private:
    static Schema schema_of(const Listing& found, const ImageOptions& options) {
        Schema fields{{"image", DType::u8, {options.height, options.width, options.channels}, "HWC"}};
        if (!found.classes.empty()) fields.push_back({"label", DType::i64});
        return fields;
    }

    ImageOptions options_;
};

} // namespace tensorloader::detail::image
