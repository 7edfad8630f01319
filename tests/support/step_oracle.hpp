// Draws lists of steps and applies them one after another, in doubles. It shares no code with the library's steps. Its
// factors and deviations are powers of two and its means are whole, so all arithmetic is exact in f32 too.
#pragma once

#include "released/inputs.hpp"

#include <map>

namespace step_oracle {

/// A dataset of one field, and the steps that have been applied to it.
class Samples {
public:
    /// `keys` are those of each sample's draws.
    Samples(tl::Rng& rng, std::vector<tl::detail::Key> keys) : keys_(std::move(keys)) {
        const Index h = 1 + rng.below(4);
        const Index w = 1 + rng.below(12);
        const Index c = 1 + rng.below(3);
        const DType dtype = pick(rng, {DType::u8, DType::u8, DType::i64, DType::f32, DType::f64});
        field = pick<tl::Field>(rng, {{"x", dtype, {}},
                                      {"x", dtype, {h * w}},
                                      {"x", dtype, {h, w}},
                                      {"x", dtype, {h, w, c}, "HWC"},
                                      {"x", dtype, {c, h, w}, "CHW"}});
        const Index bound = pick<Index>(rng, {3, 100});
        values.resize(keys_.size() * field.shape.elements());
        for (double& value : values) value = static_cast<double>(rng.below(bound));
    }

    /// The values so far.
    tl::AnyDataset dataset() const {
        return tl::visit_dtype(field.dtype, [&]<class T>(T) {
            std::vector<T> typed(values.size());
            for (std::size_t i = 0; i < typed.size(); ++i) typed[i] = static_cast<T>(values[i]);
            return tl::array(std::move(typed), tl::detail::with_first_axis(std::ssize(keys_), field.shape), "x",
                             field.layout);
        });
    }

    /// Draws a step, and applies it if it suits the field.
    void add_step(tl::Rng& rng) {
        const Index kind = rng.below(14);
        if (kind < 3) cast(pick(rng, {DType::u8, DType::i8, DType::i64, DType::f32, DType::f64}));
        if (kind == 3) scale(pick(rng, {2., -1., .5}));
        if (kind == 4) normalize(rng);
        if (kind == 5) reshape(rng);
        if (kind == 6) one_hot();
        const std::string layout = layout_of(field);
        if (layout != "HW" && layout != "HWC" && layout != "CHW") return;
        if (kind == 7 || kind == 8) random_crop(rng);
        if (kind == 9) center_crop(rng);
        if (kind == 10 || kind == 11) random_flip();
        if (kind == 12) set_layout("CHW", "channels_first", tl::channels_first());
        if (kind == 13) set_layout("HWC", "channels_last", tl::channels_last());
    }

    tl::Field field;
    std::vector<double> values;
    tl::Transform transform{"x"};
    std::map<std::string, Index> used; ///< How often each step has come.

private:
    struct Place {
        Index top = 0;
        Index left = 0;
        bool mirrored = false;
    };

    void note(const std::string& name, const tl::Step& step) {
        transform.steps.push_back(step);
        ++used[name];
    }

    void become_float() { field.dtype = field.dtype == DType::f64 ? DType::f64 : DType::f32; }

    void cast(DType dtype) {
        note("cast", tl::cast(dtype));
        field.dtype = dtype;
        for (double& value : values) {
            if (dtype == DType::u8) value = std::clamp(std::trunc(value), 0., 255.);
            if (dtype == DType::i8) value = std::clamp(std::trunc(value), -128., 127.);
            if (dtype == DType::i64) value = std::trunc(value);
        }
    }

    void scale(double factor) {
        note("scale", tl::scale(factor));
        become_float();
        cropped_away_.clear();
        for (double& value : values) value *= factor;
    }

    void normalize(tl::Rng& rng) {
        std::vector<double> means(extent_of(field, 'C'));
        std::vector<double> deviations(means.size());
        for (double& mean : means) mean = static_cast<double>(rng.below(4) - 2);
        for (double& deviation : deviations) deviation = pick(rng, {1., 1., 2., .5});
        note("normalize", tl::normalize(means, deviations));
        become_float();
        cropped_away_.clear();
        Index run = 1;
        for (Index axis = field.shape.rank() - 1; means.size() > 1 && layout_of(field)[axis] != 'C'; --axis)
            run *= field.shape[axis];
        for (std::size_t i = 0; i < values.size(); ++i) {
            const std::size_t channel = i / run % means.size();
            values[i] = (values[i] - means[channel]) / deviations[channel];
        }
    }

    void reshape(tl::Rng& rng) {
        const Index count = field.shape.elements();
        const Index two = count % 2 == 0 ? 2 : 1;
        field = pick<tl::Field>(rng, {{"x", field.dtype, {count}},
                                      {"x", field.dtype, {two, count / two}},
                                      {"x", field.dtype, {1, count / two, two}, "HWC"},
                                      {"x", field.dtype, {two, count / two, 1}, "CHW"}});
        note("reshape", tl::reshape(field.shape, field.layout));
    }

    void one_hot() {
        constexpr Index most_classes = 8;
        Index classes = 1;
        for (const std::vector<double>* labels : {&values, &cropped_away_})
            for (const double label : *labels) {
                if (label < 0 || label >= most_classes || label != std::trunc(label)) return;
                classes = std::max(classes, static_cast<Index>(label) + 1);
            }
        if (field.shape.elements() > 200 || field.shape.rank() > 3) return;
        note("one_hot", tl::one_hot(classes));
        become_float();
        std::vector<double> hot(values.size() * classes);
        for (std::size_t i = 0; i < values.size(); ++i) hot[i * classes + static_cast<Index>(values[i])] = 1;
        values = hot;
        field.shape = tl::detail::with_last_axis(field.shape, classes);
        field.layout = field.layout == "HW" ? "HWC" : "";
    }

    /// The documented key: the sample's, then the kind of step, then how many of that kind came before.
    tl::detail::Key draw(std::size_t sample, std::uint64_t kind, const char* name) {
        return tl::detail::derive(keys_[sample], (kind << 16) + used[name]);
    }

    void random_crop(tl::Rng& rng) {
        const Index padding = rng.below(3);
        const Index padded_height = extent_of(field, 'H') + 2 * padding;
        const Index padded_width = extent_of(field, 'W') + 2 * padding;
        const Index height = 1 + rng.below(padded_height);
        const Index width = 1 + rng.below(padded_width);
        std::vector<Place> places(keys_.size());
        for (std::size_t sample = 0; sample < places.size(); ++sample) {
            const tl::detail::Key key = draw(sample, 1, "random_crop");
            places[sample].top = tl::detail::below(tl::detail::derive(key, 0), padded_height - height + 1) - padding;
            places[sample].left = tl::detail::below(tl::detail::derive(key, 1), padded_width - width + 1) - padding;
        }
        note("random_crop", tl::random_crop(height, width, padding));
        move_pixels(layout_of(field), height, width, places);
    }

    void center_crop(tl::Rng& rng) {
        const Index height = 1 + rng.below(extent_of(field, 'H'));
        const Index width = 1 + rng.below(extent_of(field, 'W'));
        const Place middle{(extent_of(field, 'H') - height) / 2, (extent_of(field, 'W') - width) / 2};
        note("center_crop", tl::center_crop(height, width));
        move_pixels(layout_of(field), height, width, std::vector<Place>(keys_.size(), middle));
    }

    void random_flip() {
        std::vector<Place> places(keys_.size());
        for (std::size_t sample = 0; sample < places.size(); ++sample)
            places[sample].mirrored = draw(sample, 2, "random_flip") >> 63 != 0;
        note("random_flip", tl::random_flip());
        move_pixels(layout_of(field), extent_of(field, 'H'), extent_of(field, 'W'), places);
    }

    void set_layout(const char* layout, const char* name, const tl::Step& step) {
        note(name, step);
        move_pixels(layout, extent_of(field, 'H'), extent_of(field, 'W'), std::vector<Place>(keys_.size()));
    }

    struct Image {
        Index offset(Index sample, Index y, Index x, Index c) const {
            const Index within = planar ? (c * height + y) * width + x : (y * width + x) * channels + c;
            return sample * height * width * channels + within;
        }

        bool planar;
        Index height;
        Index width;
        Index channels;
    };

    void move_pixels(const std::string& layout, Index height, Index width, const std::vector<Place>& places) {
        const Index channels = extent_of(field, 'C');
        const Image from{layout_of(field) == "CHW", extent_of(field, 'H'), extent_of(field, 'W'), channels};
        const Image to{layout == "CHW", height, width, channels};
        std::vector<double> moved(places.size() * height * width * channels);
        for (Index sample = 0; sample < std::ssize(places); ++sample)
            for (Index pixel = 0; pixel < height * width; ++pixel) {
                const Index y = pixel / width;
                const Index x = pixel % width;
                const Index old_y = y + places[sample].top;
                const Index old_x = places[sample].mirrored ? width - 1 - x : x + places[sample].left;
                if (old_y < 0 || old_y >= from.height || old_x < 0 || old_x >= from.width) continue;
                for (Index c = 0; c < channels; ++c)
                    moved[to.offset(sample, y, x, c)] = values[from.offset(sample, old_y, old_x, c)];
            }
        cropped_away_.insert(cropped_away_.end(), values.begin(), values.end());
        values = moved;
        field.layout = layout;
        field.shape = layout == "HWC" ? tl::Shape{height, width, channels} : tl::Shape{height, width};
        if (layout == "CHW") field.shape = {channels, height, width};
    }

    std::vector<tl::detail::Key> keys_;
    std::vector<double> cropped_away_; ///< `one_hot` checks even the labels that a crop hides.
};

/// The keys of the first positions of an epoch, given the epoch's key.
inline std::vector<tl::detail::Key> sample_keys(tl::detail::Key epoch_key, Index count) {
    std::vector<tl::detail::Key> keys(count);
    for (Index position = 0; position < count; ++position) keys[position] = tl::detail::derive(epoch_key, position);
    return keys;
}

template <class Arch> std::vector<double> as_doubles(const tl::Batch<Arch>& batch) {
    return tl::visit_dtype(batch.schema()[0].dtype, [&]<class T>(T) {
        std::vector<double> all;
        for (const T value : values<T>(batch)) all.push_back(static_cast<double>(value));
        return all;
    });
}

} // namespace step_oracle
