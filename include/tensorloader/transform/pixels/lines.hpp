// The loops over one line of bytes that resizing, blurring and the changes of colour are made of. Each gives the same
// bytes with any instruction set, and touches no byte outside its lines.
#pragma once

#include <tensorloader/core/index.hpp>
#include <tensorloader/core/isa.hpp>
#include <tensorloader/transform/pixels/line_terms.hpp>

#include <cstdint>

namespace tensorloader::detail::pixels {

void add_lines(const LineSum& sum, Index bytes, std::uint8_t* to, Isa isa);

/// Gives all three channels of each RGB pixel its grey, rounded down.
void make_grey(const std::uint8_t* from, Index pixels, std::uint8_t* to, Isa isa);

/// Turns the hue of RGB pixels, and keeps their saturation and value. `turn` is less than a whole circle.
void turn_hue(const std::uint8_t* from, Index pixels, int turn, std::uint8_t* to, Isa isa);

} // namespace tensorloader::detail::pixels

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/transform/pixels/lines.ipp>
#endif
