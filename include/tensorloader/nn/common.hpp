// The few names that all of nn/ shares.
#pragma once

#include <tensorloader/core/schema.hpp>

#include <initializer_list>

namespace tensorloader::nn {

/// Something that ONNX allows and this net does not do. Any other Error is a mistake in the input.
class Unsupported : public Error {
public:
    using Error::Error;
};

namespace detail {

using namespace tensorloader::detail;

/// The most elements in one tensor. Kernels and cuBLAS count in 32 bits.
inline constexpr Index max_elements = (Index{1} << 31) - 1;

/// Throws `Unsupported`, as `fail` throws an Error.
[[noreturn]] inline void refuse(std::initializer_list<Piece> pieces) { throw Unsupported(printable(join(pieces))); }

/// Rethrows the exception being handled, with `prefix` before its message. An `Unsupported` keeps its type.
[[noreturn]] inline void fail_within(std::initializer_list<Piece> prefix) {
    try {
        throw;
    } catch (const Unsupported& error) {
        refuse({join(prefix), ": ", error.what()});
    } catch (...) {
        fail_nested(prefix);
    }
}

} // namespace detail
} // namespace tensorloader::nn
