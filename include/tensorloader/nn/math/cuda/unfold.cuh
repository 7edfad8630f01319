// The jobs that turn images into matrices with a column for each window, and such matrices back into images.
#pragma once

#include <tensorloader/arch/cuda/divisor.hpp>
#include <tensorloader/nn/jobs/window.hpp>

#include <cuda_runtime.h>

namespace tensorloader::nn::detail {

/// A Slide in 32 bits, with its numbers ready to divide by.
struct DeviceSlide {
    explicit DeviceSlide(const Slide& slide)
        : in(slide.in), out(slide.out), kernel(slide.kernel), stride(slide.stride), dilation(slide.dilation),
          before(static_cast<unsigned>(slide.before)), span(static_cast<unsigned>(slide.span())) {
        if (slide.before + slide.in > max_elements)
            fail({"an image of ", slide.in, " pixels a side is, with its padding, over Cuda's limit of 2^31 - 1."});
    }

    /// The input under a tap of the window at a place. In the padding on either side it is `in` or more, because a
    /// negative number wraps around.
    __device__ unsigned source(unsigned place, unsigned tap) const {
        return place * stride.value() + tap * dilation.value() - before;
    }

    /// The places whose window spans an input are from `first_over` up to, and without, `end_over`.
    __device__ unsigned first_over(unsigned input) const {
        return input + before < span ? 0 : stride.quotient(input + before - span) + 1;
    }
    __device__ unsigned end_over(unsigned input) const {
        const unsigned end = stride.quotient(input + before) + 1;
        return end < out.value() ? end : out.value();
    }

    /// The tap of such a place that is on the input, or -1 if it falls between two.
    __device__ int tap_on(unsigned input, unsigned place) const {
        unsigned tap = input - source(place, 0);
        return dilation.peel(tap) == 0 ? static_cast<int>(tap) : -1;
    }

    cuda::Divisor in;
    cuda::Divisor out;
    cuda::Divisor kernel;
    cuda::Divisor stride;
    cuda::Divisor dilation;
    unsigned before;
    unsigned span;
};

/// Copies images of [planes, inputs] to matrices of [planes, taps, outputs]. An element of this job is one tap of one
/// window in a run of planes, which share the cost of finding it. Neighbouring elements store side by side.
struct Unfold {
    static constexpr unsigned planes_per_run = 16;

    Unfold(const SlidingWindow& window, Index plane_count, const float* images, float* matrices)
        : rows(window.rows), columns(window.columns), planes(static_cast<unsigned>(plane_count)),
          image_size(static_cast<unsigned>(window.inputs())),
          matrix_size(static_cast<unsigned>(window.taps() * window.outputs())), x(images), matrix(matrices),
          count(divide_up(plane_count, planes_per_run) * matrix_size) {}

    __device__ void operator()(Index i) const {
        auto run = static_cast<unsigned>(i);
        const unsigned c = columns.out.peel(run);
        const unsigned r = rows.out.peel(run);
        const unsigned column = columns.source(c, columns.kernel.peel(run));
        const unsigned row = rows.source(r, rows.kernel.peel(run));
        const bool inside = row < rows.in.value() && column < columns.in.value();

        const unsigned first_plane = run * planes_per_run;
        const unsigned place_in_matrix = static_cast<unsigned>(i) - run * matrix_size;
        const unsigned from = first_plane * image_size + row * columns.in.value() + column;
        const unsigned to = first_plane * matrix_size + place_in_matrix;
        // A whole run has a constant length, so the compiler unrolls its loop and checks no bounds in it.
        if (first_plane + planes_per_run <= planes)
            copy(planes_per_run, inside, from, to);
        else
            copy(planes - first_plane, inside, from, to);
    }

    __device__ void copy(unsigned length, bool inside, unsigned from, unsigned to) const {
        // __ldg promises that no store changes x, so that the loads need not wait for the stores.
        for (unsigned plane = 0; plane < length; ++plane)
            matrix[to + plane * matrix_size] = inside ? __ldg(x + (from + plane * image_size)) : 0;
    }

    DeviceSlide rows;
    DeviceSlide columns;
    unsigned planes;
    unsigned image_size;  ///< Of one plane.
    unsigned matrix_size; ///< Of one plane.
    const float* x;
    float* matrix;
    Index count;
};

/// The reverse of Unfold, for gradients: each input sums the elements that stand for it.
struct Fold {
    Fold(const SlidingWindow& window, Index planes, const float* matrices, Target images)
        : rows(window.rows), columns(window.columns), matrix(matrices), x(images), count(planes * window.inputs()) {}

    __device__ void operator()(Index i) const {
        auto plane = static_cast<unsigned>(i);
        const unsigned column = columns.in.peel(plane);
        const unsigned row = rows.in.peel(plane);
        const unsigned end_row = rows.end_over(row);
        const unsigned first_column = columns.first_over(column);
        const unsigned end_column = columns.end_over(column);
        const unsigned outputs = rows.out.value() * columns.out.value();
        float sum = 0;
        for (unsigned r = rows.first_over(row); r < end_row; ++r) {
            const int tap_row = rows.tap_on(row, r);
            if (tap_row < 0) continue;
            const unsigned first_line = (plane * rows.kernel.value() + tap_row) * columns.kernel.value();
            const unsigned first = first_line * outputs + r * columns.out.value();
            for (unsigned c = first_column; c < end_column; ++c) {
                const int tap_column = columns.tap_on(column, c);
                if (tap_column >= 0) sum += matrix[first + tap_column * outputs + c];
            }
        }
        x.put(i, sum);
    }

    DeviceSlide rows;
    DeviceSlide columns;
    const float* matrix;
    Target x;
    Index count;
};

} // namespace tensorloader::nn::detail
