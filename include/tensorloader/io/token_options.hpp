// What open_tokens is told.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/index.hpp>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct TokenOptions {
    Index length = 1024; ///< Tokens in a window.
    /// An integer type, stored little-endian. Left at u16, it gives way to the type that a file states.
    DType dtype = DType::u16;
    Index stride = 0; ///< Tokens from one window's start to the next. 0 means `length`.
    Index skip = 0;   ///< Bytes of a header at the start of each file. NumPy's and llm.c's need none.
    /// Takes all that follows `skip` as tokens of `dtype`, with no look at a header or at the tokens.
    bool raw = false;
};

} // namespace tensorloader
