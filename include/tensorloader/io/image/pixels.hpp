// What the image decoders and the resizer share.
#pragma once

#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/machine_error.hpp>

#include <concepts>
#include <csetjmp>
#include <cstdint>
#include <cstdlib>
#include <memory>

namespace tensorloader::detail::image {

inline constexpr Index max_pixels = Index{1} << 28;

/// Part of one axis.
struct Span {
    Index first = 0;
    Index size = 0;

    Index end() const { return first + size; }
};

/// Bytes that are kept from one image to the next. They have slack, so that vectors may run past the last row.
class Scratch {
public:
    static constexpr Index slack = 64;

    /// Returns room for `bytes`. What it held before may be lost.
    std::uint8_t* reserve(Index bytes) {
        if (bytes + slack > capacity_) {
            // The old block is freed first, so that both are never held at once.
            bytes_.reset();
            capacity_ = 0;
            bytes_.reset(static_cast<std::uint8_t*>(std::calloc(bytes + slack, 1)));
            if (!bytes_) fail_in_machine({"out of memory: ", bytes, " bytes could not be allocated."});
            capacity_ = bytes + slack;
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
};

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
