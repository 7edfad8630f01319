// Turns a loader's stages into tasks for the kernel.
#pragma once

#include <tensorloader/arch/cuda/conversion.hpp>
#include <tensorloader/arch/cuda/runtime.hpp>
#include <tensorloader/arch/cuda/tasks.hpp>
#include <tensorloader/arch/cuda/tiling.hpp>
#include <tensorloader/arch/cuda/vision_tasks.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/transform/image_edit.hpp>
#include <tensorloader/transform/pixels/filter.hpp>
#include <tensorloader/transform/stages.hpp>

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <vector>

namespace tensorloader::detail::cuda {

/// The task for a stage that is one resize, without its addresses.
inline ResizeTask resize_task(const Plan& plan) {
    const Resizing& resizing = *plan.operation->resizing();
    ResizeTask task{.resizing = resizing,
                    .source = size_of_image(plan.source),
                    .pixel_bytes = channels_of_image(plan.source) * size_of(plan.source.dtype),
                    .output_width = Divisor(resizing.output.width)};
    // No box needs more taps than the whole image does.
    const pixels::ResizedAxis down{pixels::Stretch::of({0, task.source.height}), resizing.output.height,
                                   resizing.interpolation};
    const pixels::ResizedAxis across{pixels::Stretch::of({0, task.source.width}), resizing.output.width,
                                     resizing.interpolation};
    const Index weight_bytes = std::max(down.most_taps(), across.most_taps()) * Index{sizeof(std::int16_t)};
    task.entry_bytes = Index{sizeof(ResizeTask::Entry)} + round_up(weight_bytes, alignof(std::byte*));
    task.table_bytes = Index{sizeof(std::byte*)} + (resizing.output.height + resizing.output.width) * task.entry_bytes;
    return task;
}

/// What a stage needs beside its part in the main kernel's launch.
struct FurtherTasks {
    std::optional<ResizeTask> resize{}; ///< The main kernel then has nothing to do for the stage.
    std::optional<EraseTask> erase{};
};

/// It has what the plans fix: the tasks without their addresses, and the coefficients, which it keeps on the device.
class StageTasks {
public:
    /// The device that they will run on must be current.
    StageTasks(const std::vector<Stages>& fields, cudaStream_t upload_stream) {
        std::vector<DeviceCoefficients> coefficients;
        for (const Stages& stages : fields) {
            std::vector<StageTask>& tasks = tasks_.emplace_back();
            std::vector<FurtherTasks>& further = further_.emplace_back();
            for (const Plan& plan : stages.plans) {
                tasks.push_back(task_for(plan.without_eraser()));
                tasks.back().first_coefficients = std::ssize(coefficients);
                for (Index i = 0; i < std::ssize(plan.coefficients); ++i) coefficients.push_back(for_device(plan, i));
                further.emplace_back();
                if (plan.operation) further.back().resize = resize_task(plan);
                if (plan.eraser) further.back().erase = erase_task(plan, coefficients);
            }
        }
        const Index bytes = std::ssize(coefficients) * Index{sizeof(DeviceCoefficients)};
        coefficients_ = allocate_device(bytes);
        upload(coefficients_.get(), coefficients.data(), bytes, upload_stream);
    }

    /// One for each of the field's stages.
    const std::vector<StageTask>& of_field(std::size_t field) const { return tasks_[field]; }
    const std::vector<FurtherTasks>& further_of_field(std::size_t field) const { return further_[field]; }

    const DeviceCoefficients* coefficients() const {
        return reinterpret_cast<const DeviceCoefficients*>(coefficients_.get());
    }

private:
    static StageTask task_for(const Plan& plan) {
        if (plan.source.shape.elements() > INT32_MAX || plan.output.shape.elements() > INT32_MAX)
            fail({"the field ", describe(plan.output), " is over Cuda's limit of 2^31 - 1 elements a sample."});
        StageTask task{.stored_row_bytes = bytes_of(plan.source), .output_row_bytes = bytes_of(plan.output)};
        if (task.output_row_bytes == 0 || plan.operation) return task;
        if (plan.is_copy()) return copy_task(task);

        task.conversion = choose_conversion(plan);
        task.rules = {.from = plan.source.dtype,
                      .to = plan.output.dtype,
                      .stored_bytes = static_cast<unsigned>(size_of(plan.source.dtype)),
                      .output_bytes = static_cast<unsigned>(size_of(plan.output.dtype)),
                      .arithmetic = plan.arithmetic,
                      .wide = plan.wide(),
                      .one_hot = plan.classes != 0};
        task.coefficient_count = Divisor(std::ssize(plan.coefficients));
        task.coefficient_stride = Divisor(plan.coefficient_stride);
        task.geometry = plan.geometry;
        if (plan.rearranges()) {
            task.tiling = tile_images(plan, has_wide_strips(task.conversion));
            task.pixel_elements = Divisor(plan.geometry.planar ? 1 : plan.geometry.channels);
        } else {
            task.tiling = tile_rows(plan.output.shape.elements(), has_wide_strips(task.conversion));
            task.pixel_elements = Divisor(plan.classes != 0 ? plan.classes : 1);
        }
        return task;
    }

    /// A row that is only copied is moved in the largest pieces that its size allows, whatever its type.
    static StageTask copy_task(StageTask task) {
        constexpr Index word_bytes = 4;
        constexpr Index largest_element_bytes = 8;
        const Index bytes = task.output_row_bytes;
        const bool fits_wide_strips = bytes % (wide_strip * word_bytes) == 0 && bytes / word_bytes <= INT32_MAX;
        const Index element_bytes = fits_wide_strips ? word_bytes : std::gcd(bytes, largest_element_bytes);
        task.conversion = copy_of(element_bytes);
        task.tiling = tile_rows(bytes / element_bytes, fits_wide_strips);
        return task;
    }

    /// It adds the values to paint to `coefficients`.
    static EraseTask erase_task(const Plan& plan, std::vector<DeviceCoefficients>& coefficients) {
        const Geometry& image = plan.geometry;
        const EraseTask task{.erasure = plan.eraser->erasure(),
                             .planes = image.planar ? image.channels : 1,
                             .pixel_elements = image.planar ? 1 : image.channels,
                             .element_bytes = static_cast<unsigned>(size_of(plan.output.dtype)),
                             .first_value = std::ssize(coefficients)};
        for (Index channel = 0; channel < image.channels; ++channel) {
            const double erased = plan.coefficients[channel % std::ssize(plan.coefficients)].erased;
            coefficients.emplace_back().fill =
                convert_to_bits(plan.output.dtype, plan.wide() ? erased : static_cast<float>(erased));
        }
        return task;
    }

    static DeviceCoefficients for_device(const Plan& plan, Index channel) {
        const Coefficients given = plan.effective_coefficients(channel);
        const double fill = plan.wide() ? given.fill : static_cast<float>(given.fill);
        return {.narrow_a = static_cast<float>(given.a),
                .narrow_b = static_cast<float>(given.b),
                .fill = convert_to_bits(plan.output.dtype, fill),
                .a = given.a,
                .b = given.b};
    }

    std::vector<std::vector<StageTask>> tasks_;
    std::vector<std::vector<FurtherTasks>> further_;
    DeviceMemory coefficients_;
};

} // namespace tensorloader::detail::cuda
