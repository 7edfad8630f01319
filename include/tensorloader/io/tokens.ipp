// Defines the entry points of tokens.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/byte_order.hpp>
#include <tensorloader/io/mapped_records.hpp>
#include <tensorloader/io/record_files.hpp>
#include <tensorloader/io/token_file.hpp>
#include <tensorloader/io/tokens.hpp>

#include <filesystem>
#include <vector>

namespace tensorloader {
namespace detail {

inline AnyDataset map_windows(const OpenFile& file, const TokenFile& tokens, Index length, Index stride) {
    const Index token_bytes = size_of(tokens.dtype);
    const Schema schema{{"input", tokens.dtype, {length}}, {"target", tokens.dtype, {length}}};
    // The two fields overlap: the target starts one token after the input.
    const std::vector<Index> offsets{0, token_bytes, stride * token_bytes};
    const Index count = (file.size() - tokens.start) / token_bytes;
    const Index windows = count > length ? (count - length - 1) / stride + 1 : 0;
    return stored_in(tokens.order, make_dataset<MappedRecords>(file, tokens.start, windows, schema, offsets));
}

} // namespace detail

TENSORLOADER_ENTRY AnyDataset open_tokens(const PathList& files, const TokenOptions& options) try {
    constexpr Index max_tokens = Index{1} << 32;
    const Index length = options.length;
    const Index stride = options.stride == 0 ? length : options.stride;
    detail::check_token_type(options.dtype, "open_tokens");
    if (length < 1 || length > max_tokens || stride < 1 || stride > max_tokens)
        detail::fail({"open_tokens: length is ", length, " and stride ", stride, ". Each must be from 1 to 2^32."});

    detail::SameTokenType same_type(files);
    const auto map_file = [&](const detail::OpenFile& file, const std::filesystem::path& path) -> detail::FilePart {
        const detail::TokenFile tokens = detail::examine_tokens(file, path, options);
        same_type.check(tokens.dtype);
        return {detail::map_windows(file, tokens, length, stride), tokens.doubt};
    };
    const AnyDataset data = detail::join_files(files, options.skip, /*samples_overlap=*/stride < length, map_file);
    if (data.size() == 0)
        detail::fail({files.paths()[0].string(), ": no file has the ", length + 1,
                      " tokens of one window and its target. Give a smaller length."});
    return data;
} catch (...) {
    detail::rethrow_as_error("open_tokens");
}

} // namespace tensorloader
