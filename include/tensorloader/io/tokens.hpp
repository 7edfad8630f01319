// Files of token ids, as windows for next-token prediction. Needs no library.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/dataset/concat.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/path_list.hpp>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct TokenOptions {
    Index length = 1024;      ///< Tokens in a window.
    DType dtype = DType::u16; ///< It is u16 or u32, and little-endian.
    Index stride = 0;         ///< Tokens from one window's start to the next. 0 means `length`.
    Index skip = 0;           ///< Bytes of a header at the start of each file.
};

/// The fields "input" and "target", each of `length` tokens, with the target one token further on. No window spans two
/// files, so each file's last tokens may be left over. `files` is a path, a braced list or a vector. They are mapped,
/// and must not be changed while the dataset lives.
AnyDataset open_tokens(const PathList& files, const TokenOptions& options = {});

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/tokens.ipp>
#endif
