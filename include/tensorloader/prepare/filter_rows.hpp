// The samples for which a function says yes.
#pragma once

#include <tensorloader/dataset/dataset.hpp>

#include <concepts>
#include <functional>
#include <utility>

namespace tensorloader {
namespace detail {
AnyDataset make_filtered(const Body& source, const std::function<bool(ConstRow&)>& keeps);
} // namespace detail

/// A subset in the source's order. `keeps(row)` is called once for each sample, in order and on this thread. If it asks
/// only for fields that are in memory, nothing else is read.
template <Dataset Data, class Function>
AnyDataset filter_rows(Data data, Function keeps) requires std::predicate<Function&, ConstRow&> {
    return detail::make_filtered(detail::body_of(std::move(data)), std::ref(keeps));
}

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/prepare/filter_rows.ipp>
#endif
