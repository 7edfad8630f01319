// A folder's images as a dataset.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/image/listing.hpp>
#include <tensorloader/io/image/reader.hpp>
#include <tensorloader/loader/team.hpp>

namespace tensorloader {

struct DamagedImage {
    std::filesystem::path path{};
    std::string cause{};
};

namespace detail::image {

/// Takes the files that cannot be decoded out of the list.
inline std::vector<DamagedImage> remove_damaged(std::vector<Listing::File>& files) {
    Team team(std::min(usable_cores(), 64));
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
    for (std::size_t i = 0; i < files.size(); ++i)
        if (causes[i].empty())
            good.push_back(std::move(files[i]));
        else
            damaged.push_back({files[i].path, causes[i]});
    if (good.empty()) fail({"none of its images can be read. ", damaged[0].path.native(), ": ", damaged[0].cause});
    files = std::move(good);
    return damaged;
}

class Folder final : public DatasetBody {
public:
    Folder(Listing found, std::vector<DamagedImage> removed, const ImageOptions& options)
        : DatasetBody(std::ssize(found.files), schema_of(found, options)), listing(std::move(found)),
          damaged(std::move(removed)), options_(options) {}

    void read(std::span<const Index> indices, const RowSet& rows) const override {
        // Far from the streams that users count from 0.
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

} // namespace detail::image
} // namespace tensorloader
