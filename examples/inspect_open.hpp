// Which reader inspect takes for a file, and that reader's flags.
#pragma once

#include "csv_flags.hpp"
#include "inspect_notes.hpp"
#include "inspect_parse.hpp"
#include "inspect_shards.hpp"

#include <tensorloader/io/cifar.hpp>
#include <tensorloader/io/csv.hpp>
#include <tensorloader/io/datarepo.hpp>
#include <tensorloader/io/documents.hpp>
#include <tensorloader/io/idx.hpp>
#include <tensorloader/io/images.hpp>
#include <tensorloader/io/megatron.hpp>
#include <tensorloader/io/npy.hpp>
#include <tensorloader/io/npz.hpp>
#include <tensorloader/io/records.hpp>
#include <tensorloader/io/tokens.hpp>
#include <tensorloader/tensorloader.hpp>

#include <CLI/CLI.hpp>

#include <bit>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace tl = tensorloader;

struct Opened {
    tl::AnyDataset data;
    std::vector<std::string> notes{}; ///< What its reader tells beyond the schema.
    bool is_cropped = false;          ///< Whether the reader itself crops at random.
};

/// Adds the readers' flags to a command line, and opens the files once that has been parsed. The command line refers to
/// the members, so the object cannot be copied.
class OpenFlags {
public:
    explicit OpenFlags(CLI::App& app) {
        app.add_option("file", files, "A file, a folder, or many files of records, tokens or shards")->required();
        app.add_option("--format", format_, "By default the name tells")
            ->transform(CLI::IsMember({"idx", "npy", "npz", "csv", "datarepo", "image", "images", "cifar", "megatron",
                                       "parquet", "webdataset", "hdf5", "root"},
                                      CLI::ignore_case));
        add_fields_flag(add_group(app, "Named fields", {"npz", "parquet", "webdataset", "hdf5", "root"}));
        add_group(app, "Nulls", {"parquet"}).add_flag("--drop-nulls", drops_nulls_, "Leave out each row that has one");
        add_group(app, "ROOT", {"root"}).add_option("--tree", tree_, "The TTree or RNTuple")->capture_default_str();
        add_csv_flags(add_group(app, "Tables", {"csv"}), csv_);
        add_raw_flags(add_group(app, "Records and tokens", {"records", "tokens", "documents"}));
        add_image_flags(add_group(app, "Image folders", {"images"}));
        add_group(app, "CIFAR", {"cifar"}).add_flag("--test", test_, "The test set");
    }
    OpenFlags(const OpenFlags&) = delete;
    OpenFlags& operator=(const OpenFlags&) = delete;

    Opened open() const {
        const std::string format = chosen_format();
        refuse_flags_of_other_formats(format);
        if (format == "tokens")
            return {tl::open_tokens(files, {.length = length_, .dtype = parse_dtype(token_type_), .skip = skip_})};
        if (format == "records") return open_as_records();
        if (format == "documents") return open_as_documents();
        if (format == "megatron") return {tl::open_megatron(files)};
        if (is_sharded(format)) return open_as_shards(format);

        if (files.size() > 1) throw tl::Error("only records, tokens and shards may be in several files.");
        const std::string& file = files[0];
        if (format == "npy") return {tl::open_npy(file)};
        if (format == "npz") return {tl::open_npz(file, arrays_)};
        if (format == "csv") return open_as_table(file);
        if (format == "datarepo") return {tl::open_datarepo(file)};
        if (format == "image") return {tl::open_image(file)};
        if (format == "cifar") return {tl::open_cifar(file, test_ ? tl::CifarPart::test : tl::CifarPart::train)};
        if (format == "idx") return {tl::open_idx(file)};
        return open_as_images(file);
    }

    std::vector<std::string> files;
    bool augment = false;

private:
    /// A section of --help, and the formats that take its flags.
    struct FlagGroup {
        CLI::App* flags;
        std::set<std::string> formats;
    };

    CLI::App& add_group(CLI::App& app, const std::string& title, const std::set<std::string>& formats) {
        CLI::App* flags = app.add_option_group(title);
        groups_.push_back({.flags = flags, .formats = formats});
        return *flags;
    }

    void add_fields_flag(CLI::App& group) {
        group.add_option("--fields", arrays_, "The arrays, columns or extensions to read, as a,b")
            ->delimiter(',')
            ->allow_extra_args(false);
    }

    void add_raw_flags(CLI::App& group) {
        CLI::Option* records =
            group.add_option("--records", fields_, "A sample's fields, such as label:u8,image:u8:3x32x32:CHW")
                ->delimiter(',')
                ->allow_extra_args(false);
        group.add_flag("--big-endian", big_endian_, "The records' byte order")->needs(records);
        CLI::Option* tokens =
            group.add_option("--tokens", token_type_, "The tokens' type: u16 or u32")->excludes(records);
        CLI::Option* length =
            group.add_option("--length", length_, "Tokens in a window")->capture_default_str()->needs(tokens);
        CLI::Option* end = group.add_option("--end-token", end_token_, "Split the tokens into documents after this id")
                               ->excludes(records, length);
        group.add_option("--start-token", start_token_, "Split them before this id")->excludes(records, length, end);
        group.add_option("--skip", skip_, "Bytes of each file's header");
    }

    void add_image_flags(CLI::App& group) {
        group.add_option("--size", side_, "The side that images are resized to")->capture_default_str();
        group.add_flag("--check", check_, "Leave out and list the damaged images");
    }

    std::string chosen_format() const {
        if (!fields_.empty()) return "records";
        if (end_token_ || start_token_) return "documents";
        if (!token_type_.empty()) return "tokens";
        if (!format_.empty()) return format_;
        return guess_format(files[0]);
    }

    void refuse_flags_of_other_formats(const std::string& format) const {
        for (const FlagGroup& group : groups_)
            if (group.flags->count_all() > 0 && !group.formats.contains(format))
                throw tl::Error(files[0] + " is read as " + format + ", which takes none of the flags under \"" +
                                group.flags->get_group() + "\" in --help. Give --format if that is wrong.");
    }

    Opened open_as_records() const {
        tl::Schema schema;
        for (const std::string& field : fields_) schema.push_back(parse_field(field));
        const std::endian byte_order = big_endian_ ? std::endian::big : std::endian::little;
        return {tl::open_records(files, schema, {.skip = skip_, .byte_order = byte_order})};
    }

    Opened open_as_documents() const {
        tl::DocumentOptions options{.end_token = end_token_, .start_token = start_token_, .skip = skip_};
        if (!token_type_.empty()) options.dtype = parse_dtype(token_type_);
        return {tl::open_documents(files, options)};
    }

    Opened open_as_shards(const std::string& format) const {
        const tl::AnyDataset data =
            open_shards(format, files, arrays_, tree_, drops_nulls_ ? tl::Missing::drop : tl::Missing::keep);
        return {.data = data, .notes = notes_on_shards(data)};
    }

    Opened open_as_table(const std::string& file) const {
        const tl::CsvTable table = tl::open_csv(file, csv_);
        return {.data = table, .notes = notes_on(table)};
    }

    Opened open_as_images(const std::string& folder) const {
        tl::ImageOptions options{.height = side_, .width = side_, .check = check_};
        if (augment) options.crop = tl::RandomResizedCrop{};
        const tl::ImageFolder images = tl::open_images(folder, options);
        return {.data = images, .notes = notes_on(images), .is_cropped = augment};
    }

    std::vector<FlagGroup> groups_;
    std::string format_;
    std::vector<std::string> arrays_;
    bool drops_nulls_ = false;
    std::string tree_ = "Events";
    tl::CsvOptions csv_;
    std::vector<std::string> fields_;
    bool big_endian_ = false;
    std::string token_type_;
    tl::Index length_ = 1024;
    std::optional<tl::Index> end_token_;
    std::optional<tl::Index> start_token_;
    tl::Index skip_ = 0;
    tl::Index side_ = 224;
    bool check_ = false;
    bool test_ = false;
};
