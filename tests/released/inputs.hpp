// Seeded random fields, values and steps. The golden digests are taken over these, so nothing here may change what it
// draws. A test that needs more kinds of step adds them in support/random_steps.hpp.
#pragma once

#include "support/loading.hpp"

#include <tensorloader/transform/fold.hpp>

#include <cmath>

template <class T> T pick(tl::Rng& rng, std::initializer_list<T> choices) {
    return choices.begin()[rng.below(std::ssize(choices))];
}

inline DType random_dtype(tl::Rng& rng) {
    return rng.below(2) == 0 ? pick(rng, {DType::u8, DType::u8, DType::f32}) : static_cast<DType>(rng.below(12));
}

inline tl::Field random_field(tl::Rng& rng, const std::string& name) {
    const Index h = 1 + rng.below(7);
    const Index w = 1 + rng.below(pick<Index>(rng, {8, 40, 40, 100}));
    const Index c = pick<Index>(rng, {1, 2, 3, 3, 4, 5, 6, 8, 9});
    const DType dtype = random_dtype(rng);
    switch (rng.below(10)) {
    case 0: return {name, dtype, {}};
    case 1: return {name, dtype, {rng.below(70)}};
    case 2: return {name, dtype, {h * w * c}};
    case 3: return {name, dtype, {h, w}};
    case 4: return {name, dtype, {h, c, w}, "TCF"};
    case 5:
    case 6: return {name, dtype, {c, h, w}, "CHW"};
    default: return {name, dtype, {h, w, c}};
    }
}

/// Every label is below this.
inline constexpr Index random_classes = 5;

/// Labels, or a mix of raw bits (NaNs, infinities, huge integers) and small numbers with ties.
inline tl::AnyDataset random_values(tl::Rng& rng, const tl::Field& field, Index size, bool labels) {
    const tl::Shape shape = tl::detail::with_first_axis(size, field.shape);
    return tl::visit_dtype(field.dtype, [&]<class T>(T) {
        std::vector<T> data(shape.elements());
        for (T& value : data) {
            const std::uint64_t bits = rng();
            if (labels)
                value = static_cast<T>(rng.below(random_classes));
            else if (bits % 3 == 0)
                value = tl::detail::convert<T>(static_cast<double>(rng.below(1400) - 300) / 4);
            else if (bits % 31 == 1)
                value = tl::detail::convert<T>(pick<double>(rng, {-0.0, INFINITY, -INFINITY, 65520, 0x1p31}));
            else
                value = tl::detail::load<T>(reinterpret_cast<const std::byte*>(&bits));
        }
        return tl::array(std::move(data), shape, field.name, field.layout);
    });
}

inline std::string layout_of(const tl::Field& field) {
    if (!field.layout.empty()) return field.layout;
    return field.shape.rank() == 1 ? "C" : field.shape.rank() == 2 ? "HW" : field.shape.rank() == 3 ? "HWC" : "";
}

inline Index extent_of(const tl::Field& field, char axis) {
    const std::size_t place = layout_of(field).find(axis);
    return place == std::string::npos ? 1 : field.shape[static_cast<Index>(place)];
}

inline tl::Step random_step(tl::Rng& rng, const tl::Field& now, bool labels) {
    const Index padding = pick<Index>(rng, {0, 1, 2, 9});
    const Index elements = now.shape.elements();
    const auto side = [&](char axis, Index extra) {
        const Index most = std::max<Index>(1, extent_of(now, axis));
        return rng.below(2) == 0 ? most : 1 + rng.below(most + extra);
    };
    const Index height = side('H', 0);
    const Index width = side('W', 0);
    const Index padded_width = side('W', 2 * padding);
    std::vector<double> means(rng.below(4) == 0 ? 1 : std::max<Index>(1, extent_of(now, 'C')));
    std::vector<double> deviations(means.size());
    for (double& mean : means) mean = 4 * rng.uniform() - 2;
    for (double& deviation : deviations) deviation = 0.1 + rng.uniform();
    switch (rng.below(labels ? 14 : 11)) {
    case 0: return tl::cast(random_dtype(rng));
    case 1: return tl::scale(pick(rng, {1 / 255., -1., 3., 1000.5}));
    case 2:
    case 3: return tl::normalize(means, deviations);
    case 4:
    case 5: return tl::random_crop(height, padded_width, padding);
    case 6: return tl::center_crop(height, width);
    case 7: return tl::random_flip();
    case 8: return tl::channels_first();
    case 9: return tl::channels_last();
    case 10:
        return tl::reshape(elements % 6 == 0 && rng.below(2) == 0 ? tl::Shape{2, elements / 6, 3}
                                                                  : tl::Shape{elements});
    default: return tl::one_hot(random_classes);
    }
}

/// Draws from one to seven steps, and keeps each one for which `keeps(transform)` is true once it is added.
template <std::predicate<const tl::Transform&> Keeps>
tl::Transform draw_transform(tl::Rng& rng, const tl::Field& field, bool labels, Keeps keeps) {
    tl::Transform transform{field.name};
    tl::Field now = field;
    for (Index tries = rng.below(7); tries >= 0; --tries) {
        const bool ends_with_cast = tries == 0 && rng.below(2) == 0;
        if (ends_with_cast) {
            const DType dtype = rng.below(2) == 0 ? random_dtype(rng) : pick(rng, {DType::f16, DType::bf16});
            transform.steps.push_back(tl::cast(dtype));
        } else {
            transform.steps.push_back(random_step(rng, now, labels));
        }
        if (!keeps(transform)) {
            transform.steps.pop_back();
            continue;
        }
        now = tl::detail::fold({field}, {transform})[0].output();
    }
    return transform;
}
