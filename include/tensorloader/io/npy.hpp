// NumPy's .npy files. Needs no library.
#pragma once

#include <tensorloader/dataset/array.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/replace_file.hpp>
#include <tensorloader/loader/data_loader.hpp>

#include <filesystem>
#include <string>
#include <utility>

namespace tensorloader {
namespace detail {

/// Does the work of `save_npy`, which is a template only to take any dataset.
void write_npy(const AnyDataset& data, const std::string& field, const std::filesystem::path& path);

} // namespace detail

/// A dataset of one field, with the array's first axis as its samples. bool becomes u8. An array in C's order is
/// mapped, and must not be changed while the dataset lives. `layout` names the axes of one sample.
AnyDataset open_npy(const std::filesystem::path& path, const std::string& field = "data",
                    const std::string& layout = "");

/// Writes one field of every sample, in order, through a temporary and a rename. A dataset that draws random numbers
/// gives its samples of seed 0 and epoch 0.
template <Dataset Data> void save_npy(Data data, const std::string& field, const std::filesystem::path& path) {
    detail::write_npy(std::move(data), field, path);
}

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/npy.ipp>
#endif
