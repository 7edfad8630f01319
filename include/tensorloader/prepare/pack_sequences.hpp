// Rows of one length that are each filled with several sequences.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace tensorloader {

/// How sequences are fitted into rows.
enum class Fit {
    cut, ///< They are joined and cut anywhere, so only the last row has padding.
    best ///< Only those longer than a row are cut. From the longest on, each goes into the row that it fills best.
};

/// The order of the members is part of the interface: new ones go last.
struct PackOptions {
    Index length = 0; ///< The entries in a row.
    Fit fit = Fit::best;
    /// It decides which sequences come together. Without one, `Fit::cut` keeps the dataset's order, and `Fit::best`
    /// uses 0.
    std::optional<std::uint64_t> seed{};
};

namespace detail {

AnyDataset make_packed_sequences(const Body& source, const std::string& field, const PackOptions& options);

} // namespace detail

/// A dataset of three fixed fields: `field` itself, `positions`, which counts from 0 in each piece of a sequence, and
/// `segments`, which counts a row's pieces from 1. All are 0 on padding. It reads the lengths now, and copies no
/// values.
template <Dataset Data> AnyDataset pack_sequences(Data data, const std::string& field, const PackOptions& options) {
    return detail::make_packed_sequences(detail::body_of(std::move(data)), field, options);
}

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/prepare/pack_sequences.ipp>
#endif
