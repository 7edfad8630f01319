// Convolution as products that read the image in place, with the filters or the channels across the SIMD lanes.
#pragma once

#include <tensorloader/nn/math/eigen/tile.hpp>

namespace tensorloader::nn::detail::eigen {

/// An image here is one group of one sample.
class Convolver {
public:
    Convolver(Math& math, Team& team) : math_(math), team_(team) {}

    void execute(const Convolve& job) {
        const Frame frame = frame_of(job);
        const float* x = padded(job, frame);
        const Index depth = job.depth(), outputs = job.window.outputs(), panels = divide_up(job.filters, panel_width),
                    runs = divide_up(outputs, run);
        float* weights = panels_.reserve(math_, job.groups * panels * depth * panel_width);
        for (Index n = 0; n < job.groups * panels; ++n)
            pack(job.w + (n / panels * job.filters + n % panels * panel_width) * depth, 1, depth, depth,
                 width_at(n % panels, job.filters), weights + n * depth * panel_width);

        const Index cost = std::min(run, outputs) * depth * panel_width;
        team_.for_pieces(
            job.samples * job.groups * panels * runs, divide_up(128 * grain, cost), [&](Index first_task, Index tasks) {
                for (Index task = first_task; task < first_task + tasks; ++task) {
                    Index image = task;
                    const Index first = peel(image, runs) * run, panel = peel(image, panels),
                                group = image % job.groups;
                    const Index count = std::min(run, outputs - first), width = width_at(panel, job.filters);
                    alignas(64) float bias[panel_width] = {}, sums[run * panel_width];
                    if (job.bias != nullptr)
                        std::copy_n(job.bias + group * job.filters + panel * panel_width, width, bias);
                    multiply({x + image * frame.image, frame.places.subspan(first, count), frame.taps},
                             weights + (group * panels + panel) * depth * panel_width,
                             [&](Index i, Packet left, Packet right) {
                                 put({sums + i * panel_width}, simd::padd(left, simd::pload<Packet>(bias)),
                                     simd::padd(right, simd::pload<Packet>(bias + lanes)));
                             });
                    transpose(sums, panel_width, count, width,
                              {job.y + (image * job.filters + panel * panel_width) * outputs + first}, outputs);
                }
            });
    }

    void execute(const ConvolveBack& job) {
        const Frame frame = frame_of(job);
        if (job.dx.data != nullptr) to_inputs(job, frame);
        if (job.dw.data != nullptr) to_weights(job, frame);
    }

private:
    /// The outputs that a panel of sums holds.
    static constexpr Index run = 192;

    /// A padded image, and where the outputs' windows start and their taps lie in it.
    struct Frame {
        Index width, plane, image;
        std::span<const int> places, taps;
        std::span<const int> outputs, filters; ///< Where these lie in an image of the output.
    };

    static Index width_at(Index panel, Index count) { return std::min(panel_width, count - panel * panel_width); }

    Frame frame_of(const Convolution& job) {
        const Slide &rows = job.window.rows, &columns = job.window.columns;
        const Index width = columns.before + columns.in + columns.after, height = rows.before + rows.in + rows.after;
        if (height > max_elements / width / job.channels)
            fail({"a padded image is over the limit of 2^31 - 1 elements."});
        const auto outputs = static_cast<std::size_t>(job.window.outputs()),
                   depth = static_cast<std::size_t>(job.depth());
        int *places = offsets_.reserve(math_, 2 * outputs + depth + job.filters), *taps = places + outputs,
            *next = places;
        for (Index r = 0; r < rows.out; ++r, next += columns.out)
            for (Index c = 0; c < columns.out; ++c)
                next[c] = static_cast<int>(r * rows.stride * width + c * columns.stride);
        for (Index channel = 0; channel < job.channels; ++channel)
            for (Index r = 0; r < rows.kernel; ++r)
                for (Index c = 0; c < columns.kernel; ++c)
                    *next++ = static_cast<int>((channel * height + r * rows.dilation) * width + c * columns.dilation);
        return {width,
                height * width,
                job.channels * height * width,
                {places, outputs},
                {taps, depth},
                steps(next, outputs, 1),
                steps(next + outputs, job.filters, outputs)};
    }

    const float* padded(const Convolution& job, const Frame& frame) {
        if (frame.plane == job.window.inputs()) return job.x;
        const Slide &rows = job.window.rows, &columns = job.window.columns;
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

    /// Each tap adds its share to a padded image whose channels are last.
    void to_inputs(const ConvolveBack& job, const Frame& frame) {
        const Slide &rows = job.window.rows, &columns = job.window.columns;
        const Index taps = job.window.taps(), inputs = job.window.inputs(),
                    panels = divide_up(job.channels, panel_width);
        const Index panel_size = job.filters * panel_width, room = frame.plane * panel_width;
        float *weights = panels_.reserve(math_, job.groups * panels * taps * panel_size),
              *images = images_.reserve(math_, team_.size() * room);
        for (Index n = 0; n < job.groups * panels * taps; ++n) {
            Index group = n;
            const Index tap = peel(group, taps), panel = peel(group, panels);
            pack(job.w + group * job.filters * job.depth() + panel * panel_width * taps + tap, job.depth(), taps,
                 job.filters, width_at(panel, job.channels), weights + n * panel_size);
        }
        team_.for_each(job.samples * job.groups * panels, [&](Index image, int member) {
            const Index panel = peel(image, panels), width = width_at(panel, job.channels);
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
            const Index length = frame.width == columns.in ? inputs : columns.in;
            for (Index r = 0; r * length < inputs; ++r)
                transpose(sums + ((rows.before + r) * frame.width + columns.before) * panel_width, panel_width, length,
                          width, dx.from(r * length), inputs);
        });
    }

    /// Each task sums over a share of the samples, for one panel of filters. The shares are then added in order.
    void to_weights(const ConvolveBack& job, const Frame& frame) {
        const float* x = padded(job, frame);
        const Index depth = job.depth(), outputs = job.window.outputs(), panels = divide_up(job.filters, panel_width),
                    size = depth * panel_width;
        const Index shares = std::min(job.samples, divide_up(16, job.groups * panels));
        float* sums = panels_.reserve(math_, job.groups * panels * shares * size);
        team_.for_each(job.groups * panels * shares, [&](Index task, int /*member*/) {
            Index group = task;
            const Index share = peel(group, shares), panel = peel(group, panels);
            float* sum = sums + task * size;
            std::fill_n(sum, size, 0.F);
            alignas(64) float slopes[run * panel_width];
            for (Index sample = share * job.samples / shares; sample < (share + 1) * job.samples / shares; ++sample)
                for (Index first = 0; first < outputs; first += run) {
                    const Index image = sample * job.groups + group, count = std::min(run, outputs - first);
                    pack(job.dy + (image * job.filters + panel * panel_width) * outputs + first, 1, outputs, count,
                         width_at(panel, job.filters), slopes);
                    multiply({x + image * frame.image, frame.taps, frame.places.subspan(first, count)}, slopes,
                             [sum](Index k, Packet left, Packet right) {
                                 put({sum + k * panel_width, true}, left, right);
                             });
                }
        });
        team_.for_pieces(job.groups * panels, divide_up(4 * grain, shares * size), [&](Index first, Index count) {
            for (Index n = first; n < first + count; ++n) {
                float* sum = sums + n * shares * size;
                for (Index share = 1; share < shares; ++share) Out(sum, size) += In(sum + share * size, size);
                transpose(sum, panel_width, depth, width_at(n % panels, job.filters),
                          job.dw.from((n / panels * job.filters + n % panels * panel_width) * depth), depth);
            }
        });
    }

    Math& math_;
    Team& team_;
    Array<int> offsets_;
    Array<float> panels_, images_;
};

} // namespace tensorloader::nn::detail::eigen
