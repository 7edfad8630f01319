// Prints what a data file holds: its samples and, for each field, the type, the shape and the range of the values.
// A variable field also has the range of its lengths.
#include "inspect_notes.hpp"
#include "inspect_open.hpp"
#include "inspect_parse.hpp"
#include "inspect_sheet.hpp"
#include "inspect_steps.hpp"

#include <tensorloader/io/replace_file.hpp>
#include <tensorloader/tensorloader.hpp>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

/// The lengths of a variable field's samples.
struct Lengths {
    tl::Index samples = 0;
    tl::Index entries = 0;
    tl::Index shortest = 0;
    tl::Index longest = 0;

    void add(tl::Index length) {
        shortest = samples == 0 ? length : std::min(shortest, length);
        longest = std::max(longest, length);
        entries += length;
        ++samples;
    }
};

/// One field's values. NaN is only counted, and where there is nothing else, the minimum and the maximum are NaN.
struct Summary {
    double min = NAN;
    double max = NAN;
    double sum = 0;
    tl::Index count = 0;
    tl::Index nans = 0;
    Lengths lengths;

    void add(double value) {
        if (std::isnan(value)) {
            ++nans;
            return;
        }
        if (count == 0 || value < min) min = value;
        if (count == 0 || value > max) max = value;
        sum += value;
        ++count;
    }

    double mean() const { return sum / static_cast<double>(count); }
};

/// Returns a summary for each field of the schema.
std::vector<Summary> summarise(const tl::AnyDataset& data) {
    constexpr tl::Index elements_in_a_batch = 100000;
    constexpr tl::Index guessed_sequence_elements = 1000;
    const tl::Schema schema = data.schema();
    tl::Index elements_in_a_sample = 1; // Starting at 1 keeps empty samples from causing a division by zero.
    for (const tl::Field& field : schema)
        elements_in_a_sample += field.shape.is_variable() ? guessed_sequence_elements : field.shape.elements();

    std::vector<Summary> summaries(schema.size());
    for (auto& batch : tl::DataLoader(data, {.batch_size = 1 + elements_in_a_batch / elements_in_a_sample})) {
        for (std::size_t i = 0; i < schema.size(); ++i) {
            tl::visit_dtype(schema[i].dtype, [&]<class T>(T) {
                for (const T value : batch.get<T>(schema[i].name)) summaries[i].add(static_cast<double>(value));
            });
            if (!schema[i].shape.is_variable()) continue;
            for (const std::int32_t length : batch.lengths(schema[i].name)) summaries[i].lengths.add(length);
        }
    }
    return summaries;
}

/// Replaces control characters, so that text from a file cannot send commands to the terminal.
std::string printable(std::string text) {
    for (char& character : text) {
        const bool is_control = static_cast<unsigned char>(character) < ' ' || character == '\x7f';
        if (is_control) character = '?';
    }
    return text;
}

void print_text(const Opened& opened, const std::vector<Summary>& summaries) {
    std::cout.precision(10);
    std::cout << opened.data.size() << " samples\n";
    const tl::Schema schema = opened.data.schema();
    for (std::size_t i = 0; i < schema.size(); ++i) {
        const tl::Field& field = schema[i];
        const Summary& summary = summaries[i];
        std::cout << printable(field.name) << ": " << field.dtype << ' ' << field.shape;
        const Lengths& lengths = summary.lengths;
        if (lengths.samples > 0)
            std::cout << ", " << lengths.entries << " entries in lengths from " << lengths.shortest << " to "
                      << lengths.longest;
        if (summary.count > 0)
            std::cout << ", min " << summary.min << ", max " << summary.max << ", mean " << summary.mean();
        if (summary.nans > 0) std::cout << ", " << summary.nans << " NaN";
        std::cout << '\n';
    }
    for (const std::string& note : opened.notes) std::cout << printable(note) << '\n';
}

/// JSON has no NaN or infinity, so those come out as null. So does a variable axis.
void print_json(const Opened& opened, const std::vector<Summary>& summaries) {
    nlohmann::ordered_json fields;
    const tl::Schema schema = opened.data.schema();
    for (std::size_t i = 0; i < schema.size(); ++i) {
        const tl::Field& field = schema[i];
        const Summary& summary = summaries[i];
        fields.push_back({{"name", field.name},
                          {"dtype", tl::to_string(field.dtype)},
                          {"shape", std::vector<tl::Index>(field.shape.begin(), field.shape.end())},
                          {"min", summary.min},
                          {"max", summary.max},
                          {"sum", summary.sum},
                          {"nans", summary.nans}});
        if (!field.shape.is_variable()) continue;
        nlohmann::ordered_json& added = fields.back();
        added["shape"][0] = nullptr;
        added["entries"] = summary.lengths.entries;
        added["shortest"] = summary.lengths.shortest;
        added["longest"] = summary.lengths.longest;
    }
    const nlohmann::ordered_json all{{"samples", opened.data.size()}, {"fields", fields}, {"notes", opened.notes}};
    std::cout << all.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
}

void check_sheet_name(const std::string& sheet, const std::vector<std::string>& inputs) {
    if (!to_lower(sheet).ends_with(".png")) throw tl::Error(sheet + ": a sheet's name must end in .png.");
    for (const std::string& input : inputs)
        if (std::filesystem::exists(sheet) && std::filesystem::equivalent(sheet, input))
            throw tl::Error(sheet + ": the sheet would replace the file that it shows. Give another name.");
}

int main(int argc, char** argv) try {
    bool json = false;
    bool shows_steps = false;
    std::string sheet;
    CLI::App app("Prints what a data file holds.");
    OpenFlags flags(app);
    app.add_flag("--json", json, "Print one JSON object");
    CLI::Option* sheet_option =
        app.add_option("--sheet", sheet, "Draw up to 64 samples of the first image field, as PNG");
    CLI::Option* augment_option =
        app.add_flag("--augment", flags.augment, "Crop and flip them at random")->needs(sheet_option);
    app.add_flag("--steps", shows_steps, "Draw the first of them after each vision step, as docs/vision.md lists them")
        ->needs(sheet_option)
        ->excludes(augment_option);
    CLI11_PARSE(app, argc, argv);

    const Opened opened = flags.open();
    if (!sheet.empty()) {
        check_sheet_name(sheet, flags.files);
        const tl::AnyDataset drawn =
            shows_steps ? after_each_step(opened.data, find_image(opened.data.schema())) : opened.data;
        tl::replace_file(sheet, draw_sheet(drawn, flags.augment, opened.is_cropped));
    }
    const std::vector<Summary> summaries = summarise(opened.data);
    if (json)
        print_json(opened, summaries);
    else
        print_text(opened, summaries);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
