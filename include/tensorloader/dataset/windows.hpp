// Runs of consecutive samples, as for time series.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

#include <utility>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct WindowOptions {
    Index length = 0; ///< The samples in a window. It must be given.
    Index stride = 1; ///< The samples from the start of one window to the start of the next.
};

namespace detail {
AnyDataset make_windows(const Body& source, const WindowOptions& options);
} // namespace detail

/// Sample i is the `length` samples of `data` from i * `stride` on, so each field gains a first axis. Samples after the
/// last whole window are left out.
template <Dataset Data> AnyDataset windows(Data data, const WindowOptions& options) {
    return detail::make_windows(detail::body_of(std::move(data)), options);
}

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/dataset/windows.ipp>
#endif
