// Runs ONNX's test cases, and counts those that pass, fail, or are refused as unsupported.
#include "onnx_case.hpp"

#include <tensorloader/nn.hpp>

#include <CLI/CLI.hpp>

#include <cstdio>
#include <exception>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace fs = std::filesystem;

/// Returns the folders that have a model.onnx, at any depth.
std::set<fs::path> find_cases(const std::vector<std::string>& folders) {
    std::set<fs::path> cases;
    for (const std::string& folder : folders) {
        bool found = false;
        for (const auto& entry :
             fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink)) {
            if (entry.path().filename() != "model.onnx") continue;
            cases.insert(entry.path().parent_path());
            found = true;
        }
        if (!found) throw tl::Error(folder + ": there is no model.onnx in it or below it.");
    }
    return cases;
}

int main(int argc, char** argv) try {
    std::vector<std::string> folders;
    std::string backend = "cpu";
    std::optional<float> tolerance;
    CLI::App app("Runs ONNX's test cases: folders with model.onnx and test_data_set_*.");
    app.add_option("DIR", folders, "A case, or a folder of cases")->required()->check(CLI::ExistingDirectory);
    app.add_option("--backend", backend, "Where the net runs")
        ->capture_default_str()
        ->transform(CLI::IsMember({"reference", "cpu"}, CLI::ignore_case));
    app.add_option("--tolerance", tolerance, "The largest difference allowed; by default 0.1% of the value")
        ->check(CLI::NonNegativeNumber);
    CLI11_PARSE(app, argc, argv);

    int passed = 0;
    int failed = 0;
    int skipped = 0;
    for (const fs::path& folder : find_cases(folders)) {
        try {
            if (backend == "cpu")
                check_case(folder, tl::Cpu{}, tolerance);
            else
                check_case(folder, tl::Reference{}, tolerance);
            std::printf("passed  %s\n", folder.c_str());
            ++passed;
        } catch (const nn::Unsupported& error) {
            std::printf("skipped %s\n", error.what());
            ++skipped;
        } catch (const std::exception& error) {
            std::printf("FAILED  %s: %s\n", folder.c_str(), error.what());
            ++failed;
        }
    }
    std::printf("%d passed, %d failed, %d skipped\n", passed, failed, skipped);
    return failed == 0 ? 0 : 1;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
