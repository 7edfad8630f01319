// The value of one output element, worked out the slow and plain way.
#pragma once

#include <tensorloader/transform/plan.hpp>

#include <cmath>
#include <cstring>
#include <limits>

namespace tensorloader::detail::reference {

/// Holds every value of every element type, on x86-64 and on aarch64 Linux.
using Exact = long double;

inline Exact read_element(DType type, const std::byte* row, Index element) {
    return visit_dtype(type, [&]<class T>(T value) {
        std::memcpy(&value, row + element * Index{sizeof value}, sizeof value);
        return static_cast<Exact>(value);
    });
}

/// The nearest number, ties to even, with `digits` binary digits and no digit below 2^`least`.
inline double round_to(Exact value, int digits, int least) {
    if (value == 0 || std::isinf(value)) return static_cast<double>(value);
    const int wanted = std::ilogb(value) - digits + 1, last = wanted < least ? least : wanted;
    return static_cast<double>(std::ldexp(std::nearbyint(std::ldexp(value, -last)), last));
}

template <Element T> T narrow(Exact value) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::integral<T>) {
        if (std::isnan(value)) return 0;
        return value <= Limits::min() ? Limits::min() : value >= Limits::max() ? Limits::max() : static_cast<T>(value);
    } else {
        if (std::isnan(value)) return static_cast<T>(std::numeric_limits<double>::quiet_NaN());
        if constexpr (std::same_as<T, float16>) return T(round_to(value, 11, -24));
        if constexpr (std::same_as<T, bfloat16>) return T(round_to(value, 8, -133));
        if constexpr (std::floating_point<T>) return static_cast<T>(value);
    }
}

inline void write_element(DType type, std::byte* row, Index element, Exact exact) {
    visit_dtype(type, [&]<class T>(T) {
        const T value = narrow<T>(exact);
        std::memcpy(row + element * Index{sizeof value}, &value, sizeof value);
    });
}

/// Walks an output pixel back through the moves. Returns false if it is padding.
inline bool trace_back(const Geometry& geometry, Key sample, Index& y, Index& x) {
    for (int i = geometry.crop_or_flip_count - 1; i >= 0; --i) {
        const CropOrFlip& move = geometry.crops_and_flips[i];
        const Index height = i == 0 ? geometry.source_height : geometry.crops_and_flips[i - 1].height;
        const Index width = i == 0 ? geometry.source_width : geometry.crops_and_flips[i - 1].width;
        if (move.flips) {
            if (move.drawn_flip(sample)) x = width - 1 - x;
        } else {
            y += move.drawn_top(sample);
            x += move.drawn_left(sample);
        }
        if (y < 0 || y >= height || x < 0 || x >= width) return false;
    }
    return true;
}

inline void make_element(const Plan& plan, Key sample, const std::byte* stored, std::byte* output, Index element) {
    const Geometry& g = plan.geometry;
    const Index channel = g.planar ? element / (g.height * g.width) : element % g.channels;
    const Index pixel = g.planar ? element % (g.height * g.width) : element / g.channels;
    const Coefficients& c = plan.coefficients[plan.coefficient_of(element)];
    Index y = pixel / g.width, x = pixel % g.width;
    if (!trace_back(g, sample, y, x)) {
        write_element(plan.output.dtype, output, element, plan.wide() ? c.fill : static_cast<float>(c.fill));
        return;
    }

    const Index from = y * g.row_stride + x * g.pixel_stride + channel * g.channel_stride;
    if (plan.keeps_bits()) {
        const Index size = size_of(plan.source.dtype);
        std::memcpy(output + element * size, stored + from * size, size);
        return;
    }
    Exact value = read_element(plan.source.dtype, stored, from);
    if (plan.classes != 0) value = value == static_cast<Exact>(channel) ? 1 : 0;
    if (plan.arithmetic && plan.wide()) value = std::fma(static_cast<double>(value), c.a, c.b);
    if (plan.arithmetic && !plan.wide())
        value = std::fma(static_cast<float>(value), static_cast<float>(c.a), static_cast<float>(c.b));
    write_element(plan.output.dtype, output, element, value);
}

} // namespace tensorloader::detail::reference
