// Files of token ids, split into documents at a token that marks each one's end or start. Needs no library.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/path_list.hpp>

#include <optional>

namespace tensorloader {

/// Give either `end_token` or `start_token`. The order of the members is part of the interface: new ones go last.
struct DocumentOptions {
    std::optional<Index> end_token{};   ///< The id that is each document's last token.
    std::optional<Index> start_token{}; ///< The id that is each document's first token, as in llm.c's shards.
    /// An integer type, stored little-endian. Left at u16, it gives way to the type that a file states.
    DType dtype = DType::u16;
    Index skip = 0; ///< Bytes of a header at the start of each file. NumPy's and llm.c's need none.
    /// Takes all that follows `skip` as tokens of `dtype`, with no look at a header and no warning about the tokens.
    bool raw = false;
};

/// The variable field "tokens", with one sample a document. Every token is in exactly one document, the marking ones
/// too, and no document spans two files. The files are those that `open_tokens` takes. Each is read once now, and then
/// mapped, so it must not be changed while the dataset lives.
AnyDataset open_documents(const PathList& files, const DocumentOptions& options);

} // namespace tensorloader

#ifndef TENSORLOADER_COMPILED
#include <tensorloader/io/documents.ipp>
#endif
