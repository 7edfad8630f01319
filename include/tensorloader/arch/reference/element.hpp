// The value of one output element, worked out the slow and plain way.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/half.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/transform/geometry.hpp>
#include <tensorloader/transform/plan.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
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

/// How finely a floating-point type divides the numbers.
struct FloatPrecision {
    int digits;         ///< The binary digits of its significand.
    int least_exponent; ///< Its smallest positive value is two to this power.
};

inline constexpr FloatPrecision float16_precision{.digits = 11, .least_exponent = -24};
inline constexpr FloatPrecision bfloat16_precision{.digits = 8, .least_exponent = -133};

/// Returns the nearest number of that precision. Ties go to even.
inline double round_to(Exact value, FloatPrecision precision) {
    if (value == 0 || !is_finite(static_cast<double>(value))) return static_cast<double>(value);
    const int last_digit = std::max(std::ilogb(value) - precision.digits + 1, precision.least_exponent);
    const Exact units = std::rint(std::ldexp(value, -last_digit));
    return static_cast<double>(std::ldexp(units, last_digit));
}

/// To an integer type, this truncates and saturates, and a NaN becomes 0. To a floating-point type, it rounds to
/// nearest, and a NaN becomes the one quiet NaN.
template <Element T> T narrow(Exact value) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::integral<T>) {
        if (is_nan(static_cast<double>(value))) return 0;
        if (value <= Limits::min()) return Limits::min();
        if (value >= Limits::max()) return Limits::max();
        return static_cast<T>(value);
    } else {
        if (is_nan(static_cast<double>(value))) return static_cast<T>(std::numeric_limits<double>::quiet_NaN());
        if constexpr (std::same_as<T, float16>) return T(round_to(value, float16_precision));
        if constexpr (std::same_as<T, bfloat16>) return T(round_to(value, bfloat16_precision));
        if constexpr (std::floating_point<T>) return static_cast<T>(value);
    }
}

inline void write_element(DType type, std::byte* row, Index element, Exact exact) {
    visit_dtype(type, [&]<class T>(T) {
        const T value = narrow<T>(exact);
        std::memcpy(row + element * Index{sizeof value}, &value, sizeof value);
    });
}

/// Turns (y, x) from an output pixel into the stored pixel that it comes from, by undoing the crops and flips from the
/// last to the first. Returns false if the pixel is padding.
inline bool trace_back(const Geometry& geometry, Key sample_key, Index& y, Index& x) {
    for (int i = geometry.crop_or_flip_count - 1; i >= 0; --i) {
        const CropOrFlip& crop_or_flip = geometry.crops_and_flips[i];
        const Index height_before = i == 0 ? geometry.source_height : geometry.crops_and_flips[i - 1].height;
        const Index width_before = i == 0 ? geometry.source_width : geometry.crops_and_flips[i - 1].width;
        if (crop_or_flip.flips) {
            if (crop_or_flip.drawn_flip(sample_key)) x = width_before - 1 - x;
        } else {
            y += crop_or_flip.drawn_top(sample_key);
            x += crop_or_flip.drawn_left(sample_key);
        }
        if (geometry.reflects) {
            if (y < 0) y = -y;
            if (y >= height_before) y = 2 * (height_before - 1) - y;
            if (x < 0) x = -x;
            if (x >= width_before) x = 2 * (width_before - 1) - x;
        }
        if (y < 0 || y >= height_before || x < 0 || x >= width_before) return false;
    }
    return true;
}

/// Does the plan's multiply-add, if it has one, in the plan's precision.
inline Exact apply_arithmetic(const Plan& plan, const Coefficients& coefficients, Exact value) {
    if (!plan.arithmetic) return value;
    if (plan.wide()) return std::fma(static_cast<double>(value), coefficients.a, coefficients.b);
    return std::fma(static_cast<float>(value), static_cast<float>(coefficients.a), static_cast<float>(coefficients.b));
}

/// Writes the plan's `erased` values to a box of the output row.
inline void erase(const Plan& plan, const Box& box, std::byte* output) {
    const Geometry& geometry = plan.geometry;
    const Index pixels = geometry.height * geometry.width;
    for (Index element = 0; element < pixels * geometry.channels; ++element) {
        const Index pixel = geometry.planar ? element % pixels : element / geometry.channels;
        const Index y = pixel / geometry.width - box.top;
        const Index x = pixel % geometry.width - box.left;
        if (y < 0 || y >= box.height || x < 0 || x >= box.width) continue;
        const double erased = plan.coefficients[plan.coefficient_of(element)].erased;
        write_element(plan.output.dtype, output, element, plan.wide() ? erased : static_cast<float>(erased));
    }
}

/// Writes one element of the output row `output`, which is made from the stored row `stored`.
inline void make_element(const Plan& plan, Key sample_key, const std::byte* stored, std::byte* output, Index element) {
    const Geometry& geometry = plan.geometry;
    const Index pixels = geometry.height * geometry.width;
    const Index channel = geometry.planar ? element / pixels : element % geometry.channels;
    const Index pixel = geometry.planar ? element % pixels : element / geometry.channels;
    const Coefficients& coefficients = plan.coefficients[plan.coefficient_of(element)];

    Index y = pixel / geometry.width;
    Index x = pixel % geometry.width;
    if (!trace_back(geometry, sample_key, y, x)) {
        const double fill = plan.wide() ? coefficients.fill : static_cast<float>(coefficients.fill);
        write_element(plan.output.dtype, output, element, fill);
        return;
    }

    const Index source = y * geometry.row_stride + x * geometry.pixel_stride + channel * geometry.channel_stride;
    if (plan.keeps_bits()) {
        const Index size = size_of(plan.source.dtype);
        std::memcpy(output + element * size, stored + source * size, size);
        return;
    }
    Exact value = read_element(plan.source.dtype, stored, source);
    if (plan.classes != 0) value = value == static_cast<Exact>(channel) ? 1 : 0;
    write_element(plan.output.dtype, output, element, apply_arithmetic(plan, coefficients, value));
}

} // namespace tensorloader::detail::reference
