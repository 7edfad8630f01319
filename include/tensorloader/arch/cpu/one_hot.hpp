// Runs a plan with `one_hot`: writes a sample's background, then one element a label.
#pragma once

#include <tensorloader/arch/cpu/chain.hpp>
#include <tensorloader/arch/cpu/kernel.hpp>

namespace tensorloader::detail::cpu {

class OneHotKernel final : public Kernel {
public:
    explicit OneHotKernel(const Plan& plan)
        : plan_(plan), size_(size_of(plan.output.dtype)), row_bytes_(bytes_of(plan.output)),
          constants_(plan.coefficients.size()) {
        bool all_zero = true;
        for (std::size_t i = 0; i < constants_.size(); ++i) {
            const Coefficients& c = plan.coefficients[i];
            store_constant(plan, affine(0, c), constants_[i].off);
            store_constant(plan, affine(1, c), constants_[i].on);
            store_constant(plan, c.fill, constants_[i].fill);
            all_zero = all_zero && load<std::uint64_t>(constants_[i].off) == 0;
        }
        if (all_zero) return;
        background_.resize(row_bytes_);
        for (Index element = 0; element < row_bytes_ / size_; ++element)
            write(background_.data(), element, &Constants::off);
    }

    void check(const BatchJob& job, const StoredRows& rows) const override {
        for (Index row = 0; row < job.valid(); ++row) check_labels(plan_, job, row, rows[row]);
    }

    void run(const FieldJob& job) const override {
        const Geometry& g = plan_.geometry;
        const Index class_step = g.planar ? g.height * g.width : 1, pixel_step = g.planar ? 1 : g.channels;
        for (Index row = 0; row < job.rows.count; ++row) {
            std::byte* output = job.output + row * row_bytes_;
            if (background_.empty())
                std::memset(output, 0, row_bytes_);
            else
                std::memcpy(output, background_.data(), row_bytes_);
            const Window w = g.window(job.sample_key(row));
            for (Index y = 0, pixel = 0; y < g.height; ++y) {
                for (Index x = 0; x < g.width; ++x, pixel += pixel_step) {
                    if (y < w.y_begin || y >= w.y_end || x < w.x_begin || x >= w.x_end) {
                        for (Index c = 0; c < g.channels; ++c) write(output, pixel + c * class_step, &Constants::fill);
                        continue;
                    }
                    const double label = read_number(job.rows[row], plan_.source.dtype,
                                                     (w.top + y) * g.row_stride + w.left + w.direction * x);
                    write(output, pixel + static_cast<Index>(label) * class_step, &Constants::on);
                }
            }
        }
    }

private:
    using Value = std::byte[8];
    struct Constants {
        Value off{}, on{}, fill{};
    };

    double affine(float x, const Coefficients& c) const {
        return plan_.wide() ? std::fma(double{x}, c.a, c.b)
                            : std::fma(x, static_cast<float>(c.a), static_cast<float>(c.b));
    }

    void write(std::byte* output, Index element, Value Constants::*which) const {
        const std::byte* value = constants_[constants_.size() == 1 ? 0 : plan_.coefficient_of(element)].*which;
        visit_size(size_, [&]<class T>(T) { store(output, element, load<T>(value)); });
    }

    Plan plan_;
    Index size_, row_bytes_;
    std::vector<Constants> constants_;
    std::vector<std::byte> background_; ///< A whole sample with no label, or empty if that is all zeros.
};

} // namespace tensorloader::detail::cpu
