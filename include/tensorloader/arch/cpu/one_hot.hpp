// Runs a plan with `one_hot`, and with any other steps before or after it.
#pragma once

#include <tensorloader/arch/batch_job.hpp>
#include <tensorloader/arch/check_labels.hpp>
#include <tensorloader/arch/cpu/chain.hpp>
#include <tensorloader/arch/cpu/kernel.hpp>
#include <tensorloader/arch/pipeline.hpp>
#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/convert.hpp>
#include <tensorloader/transform/geometry.hpp>
#include <tensorloader/transform/plan.hpp>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

namespace tensorloader::detail::cpu {

/// Each output element has one of only three values, which are worked out in advance. The kernel first writes a sample
/// in which every class is off, and then switches on one element for each label.
class OneHotKernel final : public Kernel {
public:
    TENSORLOADER_COLD explicit OneHotKernel(const Plan& plan)
        : plan_(plan), element_size_(size_of(plan.output.dtype)), row_bytes_(bytes_of(plan.output)),
          class_stride_(plan.geometry.planar ? plan.geometry.height * plan.geometry.width : 1),
          pixel_stride_(plan.geometry.planar ? 1 : plan.geometry.channels), values_(plan.coefficients.size()) {
        bool off_is_zero = true;
        for (std::size_t i = 0; i < values_.size(); ++i) {
            const Coefficients& coefficients = plan.coefficients[i];
            store_constant(plan, affine(0, coefficients), values_[i].off);
            store_constant(plan, affine(1, coefficients), values_[i].on);
            store_constant(plan, coefficients.fill, values_[i].fill);
            if (load<std::uint64_t>(values_[i].off) != 0) off_is_zero = false;
        }
        if (off_is_zero) return;
        background_.resize(row_bytes_);
        for (Index element = 0; element < row_bytes_ / element_size_; ++element)
            write(background_.data(), element, &ChannelValues::off);
    }

    void check(const BatchJob& job, const StoredRows& rows) const override {
        for (Index row = 0; row < job.valid(); ++row) check_labels(plan_, job, row, rows[row]);
    }

    void run(const FieldJob& job) const override {
        for (Index row = 0; row < job.rows.count; ++row) {
            std::byte* output = job.output + row * row_bytes_;
            if (background_.empty())
                std::memset(output, 0, row_bytes_);
            else
                std::memcpy(output, background_.data(), row_bytes_);
            write_labels(job.rows[row], plan_.geometry.window(job.sample_key(row)), output);
        }
    }

private:
    /// One element of the output type. The bytes past its size are zeros.
    using ElementBytes = std::byte[max_element_size];

    /// What the elements with one set of coefficients can be.
    struct ChannelValues {
        ElementBytes off{};  ///< The label names another class.
        ElementBytes on{};   ///< The label names this class.
        ElementBytes fill{}; ///< The pixel is a crop's padding.
    };

    /// Does the plan's arithmetic, in its precision.
    double affine(float x, const Coefficients& coefficients) const {
        if (plan_.wide()) return std::fma(double{x}, coefficients.a, coefficients.b);
        return std::fma(x, static_cast<float>(coefficients.a), static_cast<float>(coefficients.b));
    }

    /// Writes a sample's labels and padding over its background.
    TENSORLOADER_INLINE void write_labels(const std::byte* stored, const Window& window, std::byte* output) const {
        const Geometry& geometry = plan_.geometry;
        Index pixel = 0; // The index of the output element for this pixel's class 0.
        for (Index y = 0; y < geometry.height; ++y) {
            for (Index x = 0; x < geometry.width; ++x) {
                const bool is_outside =
                    y < window.y_begin || y >= window.y_end || x < window.x_begin || x >= window.x_end;
                if (is_outside && !geometry.reflects) {
                    for (Index channel = 0; channel < geometry.channels; ++channel)
                        write(output, pixel + channel * class_stride_, &ChannelValues::fill);
                } else {
                    const Index source = reflected(window.top + y, geometry.source_height) * geometry.row_stride +
                                         reflected(window.left + window.direction * x, geometry.source_width);
                    const auto label = static_cast<Index>(read_number(stored, plan_.source.dtype, source));
                    write(output, pixel + label * class_stride_, &ChannelValues::on);
                }
                pixel += pixel_stride_;
            }
        }
    }

    /// Sets one element of an output sample to its `off`, `on` or `fill` value.
    void write(std::byte* output, Index element, ElementBytes ChannelValues::*which) const {
        const Index channel = values_.size() == 1 ? 0 : plan_.coefficient_of(element);
        const std::byte* value = values_[channel].*which;
        visit_size(element_size_, [&]<class T>(T) { store(output, element, load<T>(value)); });
    }

    Plan plan_;
    Index element_size_;                ///< The bytes of an output element.
    Index row_bytes_;                   ///< The size of an output sample.
    Index class_stride_;                ///< The output elements from one class of a pixel to the next.
    Index pixel_stride_;                ///< The output elements from one pixel to the next.
    std::vector<ChannelValues> values_; ///< There is one for each of the plan's sets of coefficients.
    std::vector<std::byte> background_; ///< A sample with every class off. It is empty if that would be all zeros.
};

} // namespace tensorloader::detail::cpu
