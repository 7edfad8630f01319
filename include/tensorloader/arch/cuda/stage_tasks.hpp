// Turns a loader's stages into tasks for the kernel.
#pragma once

#include <tensorloader/arch/cuda/conversion.hpp>
#include <tensorloader/arch/cuda/runtime.hpp>
#include <tensorloader/arch/cuda/tasks.hpp>
#include <tensorloader/arch/cuda/tiling.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/transform/stages.hpp>

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

namespace tensorloader::detail::cuda {

/// It has what the plans fix: the tasks without their addresses, and the coefficients, which it keeps on the device.
class StageTasks {
public:
    /// The device that they will run on must be current.
    StageTasks(const std::vector<Stages>& fields, cudaStream_t upload_stream) {
        std::vector<DeviceCoefficients> coefficients;
        for (const Stages& stages : fields) {
            std::vector<StageTask>& tasks = tasks_.emplace_back();
            for (const Plan& plan : stages.plans) {
                tasks.push_back(task_for(plan));
                tasks.back().first_coefficients = std::ssize(coefficients);
                for (Index i = 0; i < std::ssize(plan.coefficients); ++i) coefficients.push_back(for_device(plan, i));
            }
        }
        const Index bytes = std::ssize(coefficients) * Index{sizeof(DeviceCoefficients)};
        coefficients_ = allocate_device(bytes);
        upload(coefficients_.get(), coefficients.data(), bytes, upload_stream);
    }

    /// One for each of the field's stages.
    const std::vector<StageTask>& of_field(std::size_t field) const { return tasks_[field]; }

    const DeviceCoefficients* coefficients() const {
        return reinterpret_cast<const DeviceCoefficients*>(coefficients_.get());
    }

private:
    static StageTask task_for(const Plan& plan) {
        if (plan.source.shape.elements() > INT32_MAX || plan.output.shape.elements() > INT32_MAX)
            fail({"the field ", describe(plan.output), " is over Cuda's limit of 2^31 - 1 elements a sample."});
        StageTask task{.stored_row_bytes = bytes_of(plan.source), .output_row_bytes = bytes_of(plan.output)};
        if (task.output_row_bytes == 0) return task;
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
    DeviceMemory coefficients_;
};

} // namespace tensorloader::detail::cuda
