// Where the elements of one thread's strip come from and go to. tiling.hpp says what a strip is.
#pragma once

#include <tensorloader/arch/cuda/tasks.hpp>
#include <tensorloader/arch/cuda/tiling.hpp>
#include <tensorloader/transform/geometry.hpp>

#include <cuda_runtime.h>

#include <concepts>
#include <cstddef>

namespace tensorloader::detail::cuda {

/// What a block has found out about its group of rows. It lies in shared memory.
struct GroupRows {
    const std::byte* stored[threads_in_a_block];
    Window windows[threads_in_a_block]; ///< They are set only for images.
};

/// One of a strip's columns. If it is a crop's padding, it is not inside, and `stored` is 0, which is safe to read.
struct StripColumn {
    unsigned stored;       ///< The stored element that it is made from, counted from the start of a stored line.
    unsigned channel;      ///< Its class, if the plan has `one_hot`.
    unsigned coefficients; ///< Which of the stage's it uses.
    bool inside;
};

/// One of a strip's lines. If it is a crop's padding, it is not inside, and `stored` is some line that is safe to read.
struct StripLine {
    const std::byte* stored;
    bool inside;
};

/// What both kinds of strip have. Its numbers count elements.
struct StripPlace {
    unsigned line_count = 0;
    unsigned first_line = 0;
    unsigned line_step = 0;
    unsigned first_column = 0;
    Index output = 0;      ///< Its first element, counted from the start of the group's output.
    Index output_step = 0; ///< From one of its lines to the next.

protected:
    /// Takes the strip's column and first line from its `number`, and leaves the rest of that there.
    __device__ void take_place(const Tiling& tiling, unsigned& number, unsigned lines) {
        first_column = tiling.strips_across.peel(number) * (tiling.is_wide ? wide_strip : 1);
        first_line = tiling.line_step.peel(number);
        line_step = tiling.line_step.value();
        line_count = tiling.line_step.quotient(lines + line_step - 1 - first_line);
        output_step = Index{line_step} * tiling.line_elements;
    }
};

template <class T>
concept Strip = std::derived_from<T, StripPlace> && requires(const T& strip, unsigned number) {
    { strip.column(number) } -> std::same_as<StripColumn>;
    { strip.line(number, number) } -> std::same_as<StripLine>;
};

__device__ inline unsigned coefficients_of(const StageTask& task, unsigned output_element) {
    return task.coefficient_count.remainder(task.coefficient_stride.quotient(output_element));
}

/// A strip whose lines are rows of the batch.
class RowStrip : public StripPlace {
public:
    /// Whether its columns are neighbours in the stored row too, so that one instruction can load them.
    static constexpr bool is_contiguous = true;

    __device__ RowStrip(const StageTask& task, const GroupRows& rows, unsigned valid_rows, unsigned number)
        : task_(task), rows_(rows) {
        take_place(task.tiling, number, valid_rows);
        output = Index{first_line} * task.tiling.line_elements + first_column;
    }

    __device__ StripColumn column(unsigned i) const {
        const unsigned element = first_column + i;
        return {.stored = task_.pixel_elements.quotient(element),
                .channel = task_.pixel_elements.remainder(element),
                .coefficients = coefficients_of(task_, element),
                .inside = true};
    }

    __device__ StripLine line(unsigned row, unsigned /*element_bytes*/) const {
        return {.stored = rows_.stored[row], .inside = true};
    }

private:
    const StageTask& task_;
    const GroupRows& rows_;
};

/// A strip whose lines are lines of one image. Offsets may be negative, but unsigned arithmetic wraps to the right
/// value wherever a pixel is inside.
class ImageStrip : public StripPlace {
public:
    static constexpr bool is_contiguous = false;

    __device__ ImageStrip(const StageTask& task, const GroupRows& rows, unsigned valid_rows, unsigned number)
        : task_(task), row_stride_(static_cast<unsigned>(task.geometry.row_stride)) {
        const Tiling& tiling = task.tiling;
        const auto height = static_cast<unsigned>(task.geometry.height);
        take_place(tiling, number, height);
        plane_ = tiling.planes.peel(number);
        const unsigned row = number;
        if (row >= valid_rows) {
            line_count = 0;
            return;
        }
        const unsigned plane_elements = height * tiling.line_elements;
        first_element_ = plane_ * plane_elements + first_line * tiling.line_elements + first_column;
        output = Index{row} * (tiling.planes.value() * plane_elements) + first_element_;
        stored_ = rows.stored[row];
        window_ = rows.windows[row];
    }

    __device__ StripColumn column(unsigned i) const {
        unsigned x = first_column + i;
        const unsigned channel = plane_ + task_.pixel_elements.peel(x); // One of the two terms is always 0.
        const bool inside = is_within(x, window_.x_begin, window_.x_end);
        const unsigned stored_x = static_cast<unsigned>(window_.left) + static_cast<unsigned>(window_.direction) * x;
        const unsigned stored = stored_x * static_cast<unsigned>(task_.geometry.pixel_stride) +
                                channel * static_cast<unsigned>(task_.geometry.channel_stride);
        return {.stored = inside ? stored : 0,
                .channel = channel,
                .coefficients = coefficients_of(task_, first_element_ + i),
                .inside = inside};
    }

    __device__ StripLine line(unsigned y, unsigned element_bytes) const {
        const bool inside = is_within(y, window_.y_begin, window_.y_end);
        const unsigned stored_y = inside ? static_cast<unsigned>(window_.top) + y : 0;
        return {.stored = stored_ + std::size_t{stored_y * row_stride_} * element_bytes, .inside = inside};
    }

private:
    /// A value below `begin` wraps to a huge one, so one comparison checks both ends.
    __device__ static bool is_within(unsigned value, Index begin, Index end) {
        return value - static_cast<unsigned>(begin) < static_cast<unsigned>(end) - static_cast<unsigned>(begin);
    }

    const StageTask& task_;
    unsigned row_stride_;
    unsigned plane_ = 0;
    unsigned first_element_ = 0; ///< Within its output row.
    const std::byte* stored_ = nullptr;
    Window window_{};
};

} // namespace tensorloader::detail::cuda
