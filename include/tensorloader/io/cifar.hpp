// The binary versions of CIFAR-10 and CIFAR-100. Needs no library.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/records.hpp>

#include <filesystem>

namespace tensorloader {

enum class CifarPart { train, test };

/// The u8 fields "label" and "image" ([3, 32, 32], CHW), and for CIFAR-100 "coarse_label" before them. `folder` is the
/// one that the archive unpacks to, or its parent.
AnyDataset open_cifar(const std::filesystem::path& folder, CifarPart part = CifarPart::train);

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/cifar.ipp>
#endif
