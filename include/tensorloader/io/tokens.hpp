// Files of token ids, as windows for next-token prediction. Needs no library.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/dataset/concat.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/path_list.hpp>
#include <tensorloader/io/token_options.hpp>

namespace tensorloader {

/// The fields "input" and "target", each of `length` tokens, with the target one token further on. No window spans two
/// files, so each file's last tokens may be left over. `files` is a path, a braced list or a vector. Each is bare
/// tokens, a .npy file, a shard of llm.c, or a .bin file of Megatron. They are mapped, and must not be changed while
/// the dataset lives.
AnyDataset open_tokens(const PathList& files, const TokenOptions& options = {});

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/tokens.ipp>
#endif
