// Prints what a data file holds: its samples and, for each field, the type, the shape and the range of the values.
#include <tensorloader/io/datarepo.hpp>
#include <tensorloader/io/idx.hpp>
#include <tensorloader/tensorloader.hpp>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <cmath>
#include <iostream>

namespace tl = tensorloader;

/// Of the values that are not NaN. With none, the minimum and maximum are NaN.
struct Summary {
    double min = NAN, max = NAN, sum = 0;
    tl::Index count = 0, nans = 0;

    void add(double value) {
        if (std::isnan(value)) {
            ++nans;
            return;
        }
        if (!(value >= min)) min = value;
        if (!(value <= max)) max = value;
        sum += value;
        ++count;
    }
};

std::vector<Summary> summarise(const tl::AnyDataset& data) {
    const tl::Schema schema = data.schema();
    tl::Index elements = 1;
    for (const tl::Field& field : schema) elements += field.shape.elements();
    std::vector<Summary> summaries(schema.size());
    for (auto& batch : tl::DataLoader(data, {.batch_size = 1 + 100000 / elements, .workers = 0, .slots = 1}))
        for (std::size_t i = 0; i < schema.size(); ++i)
            tl::visit_dtype(schema[i].dtype, [&]<class T>(T) {
                for (const T value : batch.get<T>(schema[i].name)) summaries[i].add(static_cast<double>(value));
            });
    return summaries;
}

void print_text(const tl::AnyDataset& data, const std::vector<Summary>& summaries) {
    std::cout.precision(10);
    std::cout << data.size() << " samples\n";
    auto summary = summaries.begin();
    for (const tl::Field& field : data.schema()) {
        const Summary& s = *summary++;
        std::cout << field.name << ": " << field.dtype << ' ' << field.shape;
        if (s.count > 0)
            std::cout << ", min " << s.min << ", max " << s.max << ", mean " << s.sum / static_cast<double>(s.count);
        if (s.nans > 0) std::cout << ", " << s.nans << " NaN";
        std::cout << '\n';
    }
}

/// JSON has no NaN or infinity: those come out as null.
void print_json(const tl::AnyDataset& data, const std::vector<Summary>& summaries) {
    nlohmann::ordered_json fields;
    auto summary = summaries.begin();
    for (const tl::Field& field : data.schema()) {
        const Summary& s = *summary++;
        fields.push_back({{"name", field.name},
                          {"dtype", tl::to_string(field.dtype)},
                          {"shape", std::vector<tl::Index>(field.shape.begin(), field.shape.end())},
                          {"min", s.min},
                          {"max", s.max},
                          {"sum", s.sum}});
    }
    std::cout << nlohmann::ordered_json{{"samples", data.size()}, {"fields", fields}} << '\n';
}

int main(int argc, char** argv) try {
    std::string file;
    bool json = false;
    CLI::App app("Prints what a data file holds.");
    app.add_option("file", file, "An IDX file, plain or gzipped, or a datarepo's .json file")->required();
    app.add_flag("--json", json, "Print one JSON object");
    CLI11_PARSE(app, argc, argv);

    const bool is_repo = CLI::detail::to_lower(file).ends_with(".json");
    const tl::AnyDataset data = is_repo ? tl::open_datarepo(file) : tl::open_idx(file);
    (json ? print_json : print_text)(data, summarise(data));
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
