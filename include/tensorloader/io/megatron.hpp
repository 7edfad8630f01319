// Megatron's indexed datasets: a .bin file of tokens, and an .idx file that cuts it into sequences. Needs no library.
#pragma once

#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/path_list.hpp>

namespace tensorloader {

/// The order of the members is part of the interface: new ones go last.
struct MegatronOptions {
    bool modes = false; ///< Adds the i8 field "mode", which only a multimodal index has.
};

/// The variable field "tokens", of the type that the index states. Sample i is what Megatron's `IndexedDataset[i]`
/// gives: a whole document, or one sentence if the documents were split. `prefixes` is a path, a braced list or a
/// vector. Each names a pair of files, with or without the ending ".bin" or ".idx". They are mapped, and must not be
/// changed while the dataset lives.
AnyDataset open_megatron(const PathList& prefixes, const MegatronOptions& options = {});

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/megatron.ipp>
#endif
