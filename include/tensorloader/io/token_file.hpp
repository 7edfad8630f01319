// Decides where a file's tokens start and which type they have, from its header or else from the options.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/io/path_list.hpp>
#include <tensorloader/io/raw_bytes.hpp>
#include <tensorloader/io/token_header.hpp>
#include <tensorloader/io/token_options.hpp>
#include <tensorloader/io/token_width.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace tensorloader::detail {

/// The tokens go from the byte `start` to the file's end.
struct TokenFile {
    Index start = 0;
    DType dtype = DType::u16;
    std::endian order = std::endian::little;
    std::string doubt{}; ///< Why the file is probably something else, if there is a reason.
};

/// Throws unless the type that `caller` was given is an integer.
inline void check_token_type(DType dtype, const char* caller) {
    if (!is_token_type(dtype))
        fail({caller, ": dtype is ", to_string(dtype), ". It must be an integer type, such as u16 or u32."});
}

/// Checks that each file of a list has the first one's type of tokens.
class SameTokenType {
public:
    explicit SameTokenType(const PathList& files) : files_(files) {}

    /// Call it for each file in turn.
    void check(DType dtype) {
        if (!first_) first_ = dtype;
        if (dtype != *first_)
            fail({"it holds ", to_string(dtype), " tokens, but ", files_.paths()[0].string(), " holds ",
                  to_string(*first_), ". Check that the files belong together."});
    }

private:
    const PathList& files_;
    std::optional<DType> first_;
};

/// The header's type replaces the default, u16. A type that the caller chose stays, if it has the same width.
inline DType stated_token_type(const TokenHeader& header, const TokenOptions& options) {
    if (!is_token_type(header.dtype))
        fail({header.name, " says that it holds ", to_string(header.dtype), ", and tokens are integers.", raw_advice});
    const bool is_default = options.dtype == TokenOptions{}.dtype;
    const bool same_width = size_of(header.dtype) == size_of(options.dtype);
    // Whoever skips a header means the options to describe the file.
    if (same_width && (!is_default || options.skip != 0)) return options.dtype;
    if (is_default) return header.dtype;
    fail({header.name, " says that it holds ", to_string(header.dtype), " tokens, but dtype is ",
          to_string(options.dtype), ". Leave dtype out, and convert them with a cast step."});
}

inline TokenFile stated_tokens(const OpenFile& file, const TokenHeader& header, const TokenOptions& options) {
    if (options.skip != 0 && options.skip < header.length)
        fail({"skip is ", options.skip, ", but ", header.name, " has ", header.length, " bytes. Leave skip out."});
    TokenFile tokens{.start = std::max(options.skip, header.length),
                     .dtype = stated_token_type(header, options),
                     .order = header.order};
    const auto found = static_cast<std::uint64_t>((file.size() - header.length) / size_of(header.dtype));
    if (found == header.count) return tokens;
    const std::string counts = join({header.name, " promises ", header.count, " tokens, but it has ", found, "."});
    if (found < header.count) fail({counts, " It is cut short: copy it again.", raw_advice});
    tokens.doubt = join({counts, " Several files may have been joined.", raw_advice});
    // A caller who leaves the header to the reader relies on its being right.
    if (options.skip < header.length) fail({tokens.doubt});
    return tokens;
}

/// Throws if the tokens are certainly something else. Returns a doubt if they probably are.
inline std::string judge_bare_tokens(const OpenFile& file, const TokenOptions& options) {
    constexpr Index least_bytes_for_certainty = 1024;
    const std::string sample = sample_tokens(file, options.skip);
    if (options.skip == 0) require_raw(sample);
    const TokenVerdict verdict = TokenWidthJudge::judge(sample, options.dtype);
    if (verdict.cause == nullptr) return "";
    std::string message = join({verdict.cause, raw_advice});
    if (verdict.is_certain && std::ssize(sample) >= least_bytes_for_certainty) fail({message});
    return message;
}

inline TokenFile examine_tokens(const OpenFile& file, const std::filesystem::path& path, const TokenOptions& options) {
    TokenFile tokens{.start = options.skip, .dtype = options.dtype};
    if (!options.raw) {
        const std::optional<TokenHeader> header = find_token_header(file, path, options.skip);
        if (header)
            tokens = stated_tokens(file, *header, options);
        else
            tokens.doubt = judge_bare_tokens(file, options);
    }
    const Index bytes = file.size() - tokens.start;
    if (bytes % size_of(tokens.dtype) != 0)
        fail({"after a header of ", tokens.start, " bytes it has ", bytes, ", which is not a whole number of ",
              to_string(tokens.dtype), " tokens. It is cut short, or dtype or skip is wrong."});
    return tokens;
}

} // namespace tensorloader::detail
