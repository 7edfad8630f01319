// Convolution as products that read the image in place, with the filters or the channels across the SIMD lanes.
#pragma once

#include <tensorloader/nn/math/eigen/tile.hpp>

#include <algorithm>
#include <span>

namespace tensorloader::nn::detail::eigen {

/// Runs convolutions and their gradients through `multiply`, and keeps the scratch memory for that. An image here is
/// one group of one sample.
class Convolver {
public:
    Convolver(Math& math, Team& team) : math_(math), team_(team) {}

    void execute(const Convolve& job) {
        const Frame frame = frame_of(job);
        const float* x = padded(job, frame);
        const Index depth = job.depth();
        const Index outputs = job.window.outputs();
        const Index panels = divide_up(job.filters, panel_width);
        const Index runs = divide_up(outputs, run_length);
        float* weights = panels_.reserve(math_, job.groups * panels * depth * panel_width);
        for (Index n = 0; n < job.groups * panels; ++n)
            pack(job.w + (n / panels * job.filters + n % panels * panel_width) * depth, 1, depth, depth,
                 width_at(n % panels, job.filters), weights + n * depth * panel_width);

        const Index cost = std::min(run_length, outputs) * depth * panel_width;
        // A task makes one run of an image's outputs, for one panel of filters.
        const auto run_task = [&](Index task) {
            Index image = task;
            const Index first = peel(image, runs) * run_length;
            const Index panel = peel(image, panels);
            const Index group = image % job.groups;
            const Index count = std::min(run_length, outputs - first);
            const Index width = width_at(panel, job.filters);
            alignas(packet_alignment) float bias[panel_width] = {};
            alignas(packet_alignment) float sums[run_length * panel_width];
            if (job.bias != nullptr) std::copy_n(job.bias + group * job.filters + panel * panel_width, width, bias);
            multiply({x + image * frame.image, frame.places.subspan(first, count), frame.taps},
                     weights + (group * panels + panel) * depth * panel_width, [&](Index i, Packet left, Packet right) {
                         put({sums + i * panel_width}, simd::padd(left, simd::pload<Packet>(bias)),
                             simd::padd(right, simd::pload<Packet>(bias + lanes)));
                     });
            transpose(sums, panel_width, count, width,
                      {job.y + (image * job.filters + panel * panel_width) * outputs + first}, outputs);
        };
        team_.for_pieces(job.samples * job.groups * panels * runs, divide_up(128 * grain, cost),
                         [&](Index first, Index count) {
                             for (Index task = first; task < first + count; ++task) run_task(task);
                         });
    }

    void execute(const ConvolveBack& job) {
        const Frame frame = frame_of(job);
        if (job.dx.data != nullptr) input_gradient(job, frame);
        if (job.dw.data != nullptr) weight_gradient(job, frame);
    }

private:
    /// How many outputs are summed at once.
    static constexpr Index run_length = 192;
    /// The gradient of the weights is cut into at least this many tasks, if there are enough samples.
    static constexpr Index least_tasks = 16;

    /// The sizes of a padded image, and the tables of offsets through which `multiply` reads images.
    struct Frame {
        Index width;                  ///< The elements in a padded row.
        Index plane;                  ///< Those in a padded channel.
        Index image;                  ///< Those in a padded image.
        std::span<const int> places;  ///< Where each output's window starts in a padded image.
        std::span<const int> taps;    ///< Where the input for each of a filter's weights lies, from that start.
        std::span<const int> outputs; ///< Where each output lies in a plane of the result.
        std::span<const int> filters; ///< Where each filter's plane lies in an image of the result.
    };

    /// How many of `count` columns this panel has. Only the last may not be full.
    static Index width_at(Index panel, Index count) { return std::min(panel_width, count - panel * panel_width); }

    Frame frame_of(const Convolution& job) {
        const Slide& rows = job.window.rows;
        const Slide& columns = job.window.columns;
        const Index width = columns.before + columns.in + columns.after;
        const Index height = rows.before + rows.in + rows.after;
        if (height > max_elements / width / job.channels)
            fail({"a padded image is over the limit of 2^31 - 1 elements."});
        const auto outputs = static_cast<std::size_t>(job.window.outputs());
        const auto depth = static_cast<std::size_t>(job.depth());
        int* places = offsets_.reserve(math_, 2 * outputs + depth + job.filters);
        int* taps = places + outputs;
        int* output_offsets = taps + depth;
        int* filter_offsets = output_offsets + outputs;
        for (Index r = 0; r < rows.out; ++r)
            for (Index c = 0; c < columns.out; ++c)
                places[r * columns.out + c] = static_cast<int>(r * rows.stride * width + c * columns.stride);
        for (Index channel = 0; channel < job.channels; ++channel)
            for (Index r = 0; r < rows.kernel; ++r)
                for (Index c = 0; c < columns.kernel; ++c)
                    taps[(channel * rows.kernel + r) * columns.kernel + c] =
                        static_cast<int>((channel * height + r * rows.dilation) * width + c * columns.dilation);
        return {.width = width,
                .plane = height * width,
                .image = job.channels * height * width,
                .places = {places, outputs},
                .taps = {taps, depth},
                .outputs = strided_offsets(output_offsets, outputs, 1),
                .filters = strided_offsets(filter_offsets, job.filters, outputs)};
    }

    /// The input with its padding of zeros: a copy, unless there is no padding.
    const float* padded(const Convolution& job, const Frame& frame) {
        if (frame.plane == job.window.inputs()) return job.x;
        const Slide& rows = job.window.rows;
        const Slide& columns = job.window.columns;
        const Index planes = job.samples * job.groups * job.channels;
        float* copy = images_.reserve(math_, planes * frame.plane);
        team_.for_pieces(planes, divide_up(2 * grain, frame.plane), [&](Index first, Index count) {
            std::fill_n(copy + first * frame.plane, count * frame.plane, 0.F);
            for (Index plane = first; plane < first + count; ++plane)
                for (Index r = 0; r < rows.in; ++r)
                    std::copy_n(job.x + (plane * rows.in + r) * columns.in, columns.in,
                                copy + plane * frame.plane + (rows.before + r) * frame.width + columns.before);
        });
        return copy;
    }

    /// The gradient of x. Each tap adds its terms to a padded image whose channels are its last axis, which is then
    /// transposed into place.
    void input_gradient(const ConvolveBack& job, const Frame& frame) {
        const Slide& rows = job.window.rows;
        const Slide& columns = job.window.columns;
        const Index taps = job.window.taps();
        const Index inputs = job.window.inputs();
        const Index panels = divide_up(job.channels, panel_width);
        const Index panel_size = job.filters * panel_width;
        const Index room = frame.plane * panel_width;
        float* weights = panels_.reserve(math_, job.groups * panels * taps * panel_size);
        float* images = images_.reserve(math_, team_.size() * room);
        for (Index n = 0; n < job.groups * panels * taps; ++n) {
            Index group = n;
            const Index tap = peel(group, taps);
            const Index panel = peel(group, panels);
            pack(job.w + group * job.filters * job.depth() + panel * panel_width * taps + tap, job.depth(), taps,
                 job.filters, width_at(panel, job.channels), weights + n * panel_size);
        }
        team_.for_each(job.samples * job.groups * panels, [&](Index image, int member) {
            const Index panel = peel(image, panels);
            const Index width = width_at(panel, job.channels);
            float* sums = images + member * room;
            std::fill_n(sums, room, 0.F);
            for (Index tap = 0; tap < taps; ++tap)
                multiply({job.dy + image * job.filters * job.window.outputs(), frame.outputs, frame.filters},
                         weights + ((image % job.groups * panels + panel) * taps + tap) * panel_size,
                         [to = sums + frame.taps[tap] * panel_width, places = frame.places.data()](Index i, Packet left,
                                                                                                   Packet right) {
                             put({to + places[i] * panel_width, true}, left, right);
                         });
            const Target dx = job.dx.from((image * job.channels + panel * panel_width) * inputs);
            // With no padding at the sides, the rows are contiguous and are transposed as one.
            const Index length = frame.width == columns.in ? inputs : columns.in;
            for (Index r = 0; r * length < inputs; ++r)
                transpose(sums + ((rows.before + r) * frame.width + columns.before) * panel_width, panel_width, length,
                          width, dx.from(r * length), inputs);
        });
    }

    /// The gradient of w. Each task sums over one part of the samples, for one panel of filters. The parts are then
    /// added in order, so that the result does not depend on the threads.
    void weight_gradient(const ConvolveBack& job, const Frame& frame) {
        const float* x = padded(job, frame);
        const Index depth = job.depth();
        const Index outputs = job.window.outputs();
        const Index panels = divide_up(job.filters, panel_width);
        const Index size = depth * panel_width;
        const Index parts = std::min(job.samples, divide_up(least_tasks, job.groups * panels));
        float* sums = panels_.reserve(math_, job.groups * panels * parts * size);
        team_.for_each(job.groups * panels * parts, [&](Index task, int /*member*/) {
            Index group = task;
            const Index part = peel(group, parts);
            const Index panel = peel(group, panels);
            float* sum = sums + task * size;
            std::fill_n(sum, size, 0.F);
            alignas(packet_alignment) float dy_panel[run_length * panel_width];
            for (Index sample = part * job.samples / parts; sample < (part + 1) * job.samples / parts; ++sample)
                for (Index first = 0; first < outputs; first += run_length) {
                    const Index image = sample * job.groups + group;
                    const Index count = std::min(run_length, outputs - first);
                    pack(job.dy + (image * job.filters + panel * panel_width) * outputs + first, 1, outputs, count,
                         width_at(panel, job.filters), dy_panel);
                    multiply({x + image * frame.image, frame.taps, frame.places.subspan(first, count)}, dy_panel,
                             [sum](Index k, Packet left, Packet right) {
                                 put({sum + k * panel_width, true}, left, right);
                             });
                }
        });
        team_.for_pieces(job.groups * panels, divide_up(4 * grain, parts * size), [&](Index first, Index count) {
            for (Index n = first; n < first + count; ++n) {
                float* sum = sums + n * parts * size;
                for (Index part = 1; part < parts; ++part) Out(sum, size) += In(sum + part * size, size);
                transpose(sum, panel_width, depth, width_at(n % panels, job.filters),
                          job.dw.from((n / panels * job.filters + n % panels * panel_width) * depth), depth);
            }
        });
    }

    Math& math_;
    Team& team_;
    MathArray<int> offsets_;
    MathArray<float> panels_;
    MathArray<float> images_;
};

} // namespace tensorloader::nn::detail::eigen
