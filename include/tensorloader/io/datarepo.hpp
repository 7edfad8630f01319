// NNStreamer's static datarepo: a file of fixed-size samples, and a JSON file that describes them. Needs nlohmann-json.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/replace_file.hpp>
#include <tensorloader/loader/data_loader.hpp>

#include <filesystem>
#include <string>
#include <vector>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct DatarepoOptions {
    /// One for each tensor. By default "tensor0", "tensor1" and so on.
    std::vector<std::string> names{};
    /// The file of samples, which the JSON file does not name. By default it is beside that, with the ending .data,
    /// .dat, .bin or .raw.
    std::filesystem::path data{};
};

/// A field for each tensor, with its dimensions outermost first. The samples are mapped, and must not be changed while
/// the dataset lives.
AnyDataset open_datarepo(const std::filesystem::path& json, const DatarepoOptions& options = {});

/// Writes the JSON file, and the samples beside it with the ending .data. Both are complete before either is replaced.
/// The fields' names are not kept.
void save_datarepo(const AnyDataset& data, const std::filesystem::path& json);

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/datarepo.ipp>
#endif
