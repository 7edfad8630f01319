// What the image decoders and the resizer share.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/machine_error.hpp>
#include <tensorloader/transform/pixels/filter.hpp>
#include <tensorloader/transform/pixels/image.hpp>

#include <concepts>
#include <csetjmp>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>

namespace tensorloader::detail::image {

inline constexpr Index max_pixels = Index{1} << 28;

using pixels::Span;
using pixels::Stretch;

/// Bytes that are kept from one image to the next. Pages that a decoder never reaches are not touched.
class Scratch {
public:
    /// Returns room for `bytes`. What it held before may be lost.
    std::uint8_t* reserve(Index bytes) {
        if (bytes > capacity_) {
            // The old block is freed first, so that both are never held at once.
            bytes_.reset();
            capacity_ = 0;
            bytes_.reset(static_cast<std::uint8_t*>(std::calloc(bytes, 1)));
            if (!bytes_) fail_in_machine({"out of memory: ", bytes, " bytes could not be allocated."});
            capacity_ = bytes;
        }
        return bytes_.get();
    }

private:
    struct Free {
        void operator()(void* bytes) const { std::free(bytes); }
    };

    std::unique_ptr<std::uint8_t, Free> bytes_;
    Index capacity_ = 0;
};

/// Decoded rows of a part of an image, in a Scratch.
struct Pixels {
    std::uint8_t* data;
    Span rows;
    Span columns;
    Index stride;

    /// `box` is in the whole image's coordinates.
    pixels::Image part(const Box& box, Index pixel_bytes) const {
        const pixels::Image decoded{data, rows.size, columns.size, pixel_bytes, stride};
        return decoded.part({box.top - rows.first, box.left - columns.first, box.height, box.width});
    }
};

/// Converts RGB to grey in place, with the weights of ITU-R BT.601.
inline void to_grey(std::uint8_t* row, Index count) {
    for (Index i = 0; i < count; ++i)
        row[i] =
            static_cast<std::uint8_t>((299 * row[3 * i] + 587 * row[3 * i + 1] + 114 * row[3 * i + 2] + 500) / 1000);
}

/// Converts RGBA to RGB in place, over a grey level. Without one, transparent pixels keep their own colour.
inline void drop_alpha(std::uint8_t* row, Index count, std::optional<std::uint8_t> background) {
    for (Index x = 0; x < count; ++x) {
        const int alpha = background ? row[4 * x + 3] : 255;
        const int behind = background.value_or(0) * (255 - alpha);
        for (Index channel = 0; channel < 3; ++channel)
            row[3 * x + channel] = static_cast<std::uint8_t>((row[4 * x + channel] * alpha + behind + 127) / 255);
    }
}

inline void check_size(Index height, Index width) {
    if (height > max_pixels / width)
        fail({"it has ", width, " x ", height, " pixels, over the limit of ", max_pixels, ". Scale it down."});
}

/// Runs calls into a C library whose errors jump to `escape`, and says whether none did. The function may hold nothing
/// that has a destructor.
template <std::invocable Function>
__attribute__((noinline)) bool succeeds(std::jmp_buf& escape, const Function& function) {
    if (setjmp(escape) != 0) return false;
    function();
    return true;
}

} // namespace tensorloader::detail::image
