// The means and deviations that `normalize` takes.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/loader/field_pass.hpp>

#include <cmath>

namespace tensorloader {

/// One value a channel, one a column of a rank-1 field, or else one in all.
struct ChannelStatistics {
    std::vector<double> means{};
    /// These are of the population, not of a sample from it. A constant channel has 1, so that `normalize` takes it and
    /// makes it zero.
    std::vector<double> deviations{};
};

namespace detail {

/// Sums the distances from the first value, so that a large mean costs no precision.
struct Moments {
    double origin = 0;
    double sum = 0;
    double squares = 0;
    Index count = 0;

    void add(double value) {
        if (is_nan(value)) return;
        if (count == 0) origin = value;
        ++count;
        sum += value - origin;
        squares += (value - origin) * (value - origin);
    }
};

} // namespace detail

/// Works them out from the stored values, in one pass. NaNs are left out.
template <Dataset Data> ChannelStatistics channel_statistics(Data data, const std::string& field) try {
    const detail::FieldPass pass(std::move(data), field, "channel_statistics", detail::VariableField::as_entries);
    if (detail::looks_channels_first(pass.field()))
        detail::warn({"channel_statistics: ", detail::describe_assumed_layout(pass.field())});
    const Shape& shape = pass.field().shape;
    const std::size_t axis = detail::channel_axis(pass.field());
    const bool has_channels = axis != std::string::npos;
    // The stored values go through the channels over and over, with this many in a row for each.
    const Index run = has_channels ? detail::elements_after(shape, axis) : shape.elements();
    std::vector<detail::Moments> channels(has_channels ? shape.begin()[axis] : 1);
    pass.run([&](const std::byte* rows, Index count) {
        visit_dtype(pass.field().dtype, [&]<class T>(T) {
            const Index end = count * shape.elements();
            Index first = 0;
            while (first < end) {
                for (detail::Moments& channel : channels) {
                    for (Index i = first; i < first + run; ++i)
                        channel.add(static_cast<double>(detail::load<T>(rows, i)));
                    first += run;
                }
            }
        });
    });
    ChannelStatistics result;
    for (const detail::Moments& channel : channels) {
        const auto count = static_cast<double>(channel.count);
        const double shift = channel.sum / count;
        const double variance = channel.squares / count - shift * shift;
        if (channel.count == 0 || !detail::is_finite(variance))
            detail::fail({"channel_statistics: channel ", result.means.size(), " of \"", field, "\" has ",
                          channel.count == 0 ? "no value that is a number." : "an infinite or overflowing value.",
                          " Fix the data, or leave that channel out."});
        result.means.push_back(channel.origin + shift);
        result.deviations.push_back(variance > 0 ? std::sqrt(variance) : 1);
    }
    return result;
} catch (...) {
    detail::rethrow_as_error("channel_statistics");
}

} // namespace tensorloader
