// What `cutout` and `random_erase` share: they give a plan an eraser.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/transform/erasure.hpp>
#include <tensorloader/transform/image_edit.hpp>

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

namespace tensorloader::detail {

class BoxEraser final : public Eraser {
public:
    explicit BoxEraser(const Erasure& erasure) : erasure_(erasure) {}

    const Erasure& erasure() const override { return erasure_; }
    Box box(Key sample) const override { return erasure_.box(sample); }

    void paint(const Plan& plan, Key sample, std::byte* output) const override {
        const Box painted = erasure_.box(sample);
        if (painted.height == 0) return;
        visit_dtype(plan.output.dtype, [&]<class T>(T) {
            for (Index channel = 0; channel < plan.geometry.channels; ++channel) {
                const double erased = plan.coefficients[plan.coefficients.size() == 1 ? 0 : channel].erased;
                const T value = convert<T>(plan.wide() ? erased : static_cast<float>(erased));
                paint_channel(plan.geometry, painted, channel, value, output);
            }
        });
    }

private:
    template <Element T>
    static void paint_channel(const Geometry& image, const Box box, Index channel, T value, std::byte* output) {
        const Index step = image.planar ? 1 : image.channels;
        const Index row_step = image.width * step;
        Index first = channel * (image.planar ? image.height * image.width : 1) + box.top * row_step + box.left * step;
        // Compilers vectorise loops of a fixed length even at -O2. The last run of a line may overlap the one before.
        constexpr Index run = 4;
        const bool has_runs = step == 1 && box.width >= run;
        for (Index y = 0; y < box.height; ++y) {
            if (has_runs) {
                for (Index x = 0; x + run < box.width; x += run)
                    for (Index i = 0; i < run; ++i) store(output, first + x + i, value);
                for (Index i = 0; i < run; ++i) store(output, first + box.width - run + i, value);
            } else {
                for (Index x = 0; x < box.width; ++x) store(output, first + x * step, value);
            }
            first += row_step;
        }
    }

    Erasure erasure_;
};

class EraseStep final : public StepBody {
public:
    /// `erasure` lacks only its image and its draw.
    EraseStep(const char* function, const Erasure& erasure, std::vector<double> values, DrawKind kind)
        : StepBody(function), erasure_(erasure), values_(std::move(values)), kind_(kind) {}

    void add_to(StageBuilder& builder) const override {
        ImageEdit image(builder);
        Erasure erasure = erasure_;
        erasure.image = image.size();
        erasure.draw = builder.draws.next(kind_);
        image.add_eraser(std::make_shared<const BoxEraser>(erasure), values_);
    }

private:
    Erasure erasure_;
    std::vector<double> values_;
    DrawKind kind_;
};

} // namespace tensorloader::detail
