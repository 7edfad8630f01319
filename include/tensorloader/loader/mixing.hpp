// The option that mixes each row with its neighbour: mixup and cutmix.
#pragma once

#include <tensorloader/transform/stages.hpp>

#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace tensorloader {

struct Mixing;

namespace detail {

class Mixer;

/// Checks the option against the fields of a batch. It returns null if both alphas are 0.
std::shared_ptr<const Mixer> make_mixer(const Mixing& mixing, const std::vector<Stages>& fields);

/// A number. Giving one is what brings the code for mixing into a program, which otherwise has none of it.
class Alpha {
public:
    Alpha() = default;

    template <class T>
    requires std::is_arithmetic_v<T> Alpha(T value) : detail_maker(make_mixer), value_(static_cast<double>(value)) {}

    operator double() const { return value_; }

    decltype(&make_mixer) detail_maker = nullptr;

private:
    double value_ = 0;
};

} // namespace detail

/// After its steps, the row at position p is mixed with the one at p xor 1. Its own share is drawn from Beta(alpha,
/// alpha). If both alphas are given, each row draws one of the two kinds. The order of the members is part of the
/// interface: new ones go last.
struct Mixing {
    std::string image = "image";
    std::string label = "label"; ///< One-hot, and mixed in the same shares.
    detail::Alpha mixup{};       ///< The alpha for blending the two images. 0 is off.
    detail::Alpha cutmix{};      ///< The alpha for taking a box of the neighbour's image. 0 is off.
};

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/loader/mixing.ipp>
#endif
