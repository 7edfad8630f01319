// Defines the entry points of tokens.hpp.
#pragma once

#include <tensorloader/core/attributes.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/io/byte_order.hpp>
#include <tensorloader/io/record_files.hpp>
#include <tensorloader/io/token_checks.hpp>
#include <tensorloader/io/tokens.hpp>

#include <bit>
#include <string_view>
#include <vector>

namespace tensorloader {

TENSORLOADER_ENTRY AnyDataset open_tokens(const PathList& files, const TokenOptions& options) {
    constexpr Index max_tokens = Index{1} << 32;
    const Index length = options.length;
    const Index stride = options.stride == 0 ? length : options.stride;
    if (options.dtype != DType::u16 && options.dtype != DType::u32)
        detail::fail({"open_tokens: dtype is ", to_string(options.dtype), ". It must be u16 or u32."});
    if (length < 1 || length > max_tokens || stride < 1 || stride > max_tokens)
        detail::fail({"open_tokens: length is ", length, " and stride ", stride, ". Each must be from 1 to 2^32."});

    const Index token_bytes = size_of(options.dtype);
    const Schema schema{{"input", options.dtype, {length}}, {"target", options.dtype, {length}}};
    // The two fields overlap: the target starts one token after the input.
    const std::vector<Index> offsets{0, token_bytes, stride * token_bytes};
    const auto count_windows = [&](std::string_view bytes) {
        detail::check_tokens(bytes, options.dtype, options.skip);
        const Index tokens = std::ssize(bytes) / token_bytes;
        return tokens > length ? (tokens - length - 1) / stride + 1 : 0;
    };
    const AnyDataset data = detail::map_files(files, schema, offsets, options.skip, count_windows);
    if (data.size() == 0)
        detail::fail({files.paths()[0].string(), ": no file has the ", length + 1,
                      " tokens of one window and its target. Give a smaller length."});
    return detail::stored_in(std::endian::little, data);
}

} // namespace tensorloader
