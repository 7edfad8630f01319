// Where the elements of one thread's strip come from and go to. tiling.hpp says what a strip is.
#pragma once

#include <tensorloader/arch/cuda/tasks.hpp>
#include <tensorloader/arch/cuda/tiling.hpp>
#include <tensorloader/transform/geometry.hpp>

#include <cuda_runtime.h>

#include <concepts>
#include <cstddef>
#include <cstdint>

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

/// What both kinds of strip have.
struct StripPlace {
    unsigned line_count = 0;
    unsigned first_column = 0;
    Index output = 0;      ///< Its first element, counted from the start of the group's output.
    Index output_step = 0; ///< The elements from one of its lines to the next.

protected:
    /// Strips are numbered by column, then by first line, then by image. This divides `number` by the first two, sets
    /// the members and returns the first line.
    __device__ unsigned take_place(const Tiling& tiling, unsigned& number, unsigned all_lines) {
        first_column = tiling.strips_across.peel(number) * (tiling.is_wide ? wide_strip : 1);
        const unsigned first_line = tiling.line_step.peel(number);
        line_count = tiling.line_step.quotient(all_lines + tiling.line_step.value() - 1 - first_line);
        output_step = Index{tiling.line_step.value()} * tiling.line_elements;
        return first_line;
    }
};

/// `next_line` gives the strip's lines one after another.
template <class T>
concept Strip = std::derived_from<T, StripPlace> && requires(T strip, unsigned number) {
    { strip.column(number) } -> std::same_as<StripColumn>;
    { strip.next_line() } -> std::same_as<StripLine>;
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
        : task_(task), row_step_(task.tiling.line_step.value()) {
        const unsigned first_row = take_place(task.tiling, number, valid_rows);
        output = Index{first_row} * task.tiling.line_elements + first_column;
        stored_rows_ = rows.stored;
        row_ = first_row;
    }

    __device__ StripColumn column(unsigned i) const {
        const unsigned element = first_column + i;
        return {.stored = task_.pixel_elements.quotient(element),
                .channel = task_.pixel_elements.remainder(element),
                .coefficients = coefficients_of(task_, element),
                .inside = true};
    }

    __device__ StripLine next_line() {
        const StripLine line{.stored = stored_rows_[row_], .inside = true};
        row_ += row_step_;
        return line;
    }

private:
    const StageTask& task_;
    const std::byte* const* stored_rows_;
    unsigned row_;
    unsigned row_step_;
};

/// A strip whose lines are lines of one image. Offsets may be negative, but unsigned arithmetic wraps to the right
/// value wherever a pixel is inside.
///
/// If the padding is a reflection, three threads each make a part of the strip: its lines above the window, in it and
/// below it. So within a part, each stored line is as far from the last as in any other strip, though the outer two go
/// upwards.
class ImageStrip : public StripPlace {
public:
    static constexpr bool is_contiguous = false;

    __device__ ImageStrip(const StageTask& task, const GroupRows& rows, unsigned valid_rows, unsigned number,
                          unsigned part)
        : task_(task) {
        const Tiling& tiling = task.tiling;
        const auto height = static_cast<unsigned>(task.geometry.height);
        const unsigned first_line = take_place(tiling, number, height);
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

        const Index line_bytes = task.geometry.row_stride * task.rules.stored_bytes;
        line_step_ = tiling.line_step.value();
        lines_into_window_ = first_line - static_cast<unsigned>(window_.y_begin);
        line_offset_ = (window_.top + first_line) * line_bytes;
        line_offset_step_ = line_step_ * line_bytes;
        lines_of_window_ = static_cast<unsigned>(window_.y_end - window_.y_begin);
        if (task.geometry.reflects) keep_reflected_part(part, first_line, line_bytes);
    }

    __device__ StripColumn column(unsigned i) const {
        unsigned x = first_column + i;
        const unsigned channel = plane_ + task_.pixel_elements.peel(x); // One of the two terms is always 0.
        bool inside = x >= static_cast<unsigned>(window_.x_begin) && x < static_cast<unsigned>(window_.x_end);
        unsigned stored_x = static_cast<unsigned>(window_.left) + static_cast<unsigned>(window_.direction) * x;
        if (task_.geometry.reflects) {
            inside = true;
            stored_x = static_cast<unsigned>(
                reflected(static_cast<int>(stored_x), static_cast<int>(task_.geometry.source_width)));
        }
        const unsigned stored = stored_x * static_cast<unsigned>(task_.geometry.pixel_stride) +
                                channel * static_cast<unsigned>(task_.geometry.channel_stride);
        return {.stored = inside ? stored : 0,
                .channel = channel,
                .coefficients = coefficients_of(task_, first_element_ + i),
                .inside = inside};
    }

    __device__ StripLine next_line() {
        // Above the window the count wraps to a huge number, so one comparison checks both ends.
        const bool inside = lines_into_window_ < lines_of_window_;
        const StripLine line{.stored = stored_ + (inside ? line_offset_ : 0), .inside = inside};
        lines_into_window_ += line_step_;
        line_offset_ += line_offset_step_;
        return line;
    }

private:
    __device__ void keep_reflected_part(unsigned part, unsigned first_line, Index line_bytes) {
        const auto lines_above = [&](Index y) {
            return task_.tiling.line_step.quotient(static_cast<unsigned>(y) + line_step_ - 1 - first_line);
        };
        const unsigned skipped = part == 0 ? 0 : lines_above(part == 1 ? window_.y_begin : window_.y_end);
        if (part < 2) line_count = lines_above(part == 0 ? window_.y_begin : window_.y_end);
        line_count -= skipped;
        output += skipped * output_step;
        line_offset_ =
            reflected(window_.top + first_line + skipped * line_step_, task_.geometry.source_height) * line_bytes;
        if (part != 1) line_offset_step_ = -line_offset_step_;
        lines_into_window_ = 0;
        lines_of_window_ = UINT32_MAX;
    }

    const StageTask& task_;
    unsigned plane_ = 0;
    unsigned first_element_ = 0; ///< Within its output row.
    const std::byte* stored_ = nullptr;
    Window window_{};
    unsigned line_step_ = 0;
    unsigned lines_into_window_ = 0; ///< How far the next line is below the window's first.
    unsigned lines_of_window_ = 0;
    Index line_offset_ = 0; ///< Of the next line in the stored image, in bytes.
    Index line_offset_step_ = 0;
};

} // namespace tensorloader::detail::cuda
