// What a file of tokens says about itself: in NumPy's header, in llm.c's, or in Megatron's index beside it.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/machine_error.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/io/megatron_index.hpp>
#include <tensorloader/io/npy_header_parser.hpp>
#include <tensorloader/io/raw_bytes.hpp>
#include <tensorloader/io/signatures.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace tensorloader::detail {

struct TokenHeader {
    const char* name; ///< What messages call it.
    Index length;     ///< The bytes before the first token.
    DType dtype;
    std::uint64_t count;
    std::endian order = std::endian::little;
};

inline bool is_token_type(DType type) {
    return type != DType::f16 && type != DType::bf16 && type != DType::f32 && type != DType::f64;
}

/// Returns the little-endian number that the bytes are. There are at most eight.
inline std::uint64_t little_endian(std::string_view bytes) {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i)
        value |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << 8 * i;
    return value;
}

inline TokenHeader npy_token_header(const OpenFile& file, Index skip) {
    const NpyHeader header = read_npy_header(file);
    if (!is_token_type(header.dtype))
        fail({"it is an array of ", to_string(header.dtype), ", and tokens are integers. Save it with astype."});
    if (header.is_transposed())
        fail({"it is in Fortran order, so its rows' tokens are interleaved. Save numpy.ascontiguousarray of it."});
    const Index longest_axis = *std::max_element(header.shape.begin(), header.shape.end());
    if (skip == 0 && header.shape.elements() > longest_axis)
        fail({"its shape is ", to_string(header.shape),
              ", not one run of tokens. Read its rows with open_npy, or join ", "them with skip = ", header.length,
              "."});
    return {.name = "NumPy's header",
            .length = header.length,
            .dtype = header.dtype,
            .count = static_cast<std::uint64_t>(header.shape.elements()),
            .order = header.order};
}

/// llm.c's header is 256 numbers of 32 bits: a magic value, a version, the count of tokens, and zeros.
inline std::optional<TokenHeader> llm_c_header(const OpenFile& file, Index skip) {
    constexpr Index length = 1024;
    constexpr Index number_bytes = 4;
    constexpr std::uint64_t gpt2_magic = 20240520;
    constexpr std::uint64_t llama3_magic = 20240801;
    constexpr std::uint64_t evaluation_magic = 20240522;
    constexpr std::uint64_t highest_plausible_version = 255;

    if (file.size() < 3 * number_bytes) return {};
    const auto number = [&](Index place) { return little_endian(file.read_part(place * number_bytes, number_bytes)); };
    const std::uint64_t magic = number(0);
    if (magic != gpt2_magic && magic != llama3_magic && magic != evaluation_magic) return {};
    if (number(1) > highest_plausible_version) {
        if (skip != 0) return {};
        fail({"it starts as llm.c's header does, but with the version ", number(1), ". Give skip = 1024.", raw_advice});
    }
    if (magic == evaluation_magic)
        fail({"it is one of llm.c's evaluation files, which have lengths and labels among their tokens. Give a shard "
              "of training or validation tokens."});
    if (file.size() < length) fail({"it ends inside llm.c's header, after ", file.size(), " bytes. Copy it again."});

    // Some programs write 32-bit tokens under GPT-2's magic value, which the file's length then shows.
    const std::uint64_t count = number(2);
    const bool fits_32_bits = count > 0 && file.size() - length == static_cast<Index>(count) * size_of(DType::u32);
    const DType dtype = magic == llama3_magic || fits_32_bits ? DType::u32 : DType::u16;
    return TokenHeader{.name = "llm.c's header", .length = length, .dtype = dtype, .count = count};
}

/// Throws for a file that is not a whole index of Megatron's. Other programs' indices have the same magic string.
inline std::optional<TokenHeader> read_megatron_index(const OpenFile& file) {
    const MegatronIndex index(file);
    if (index.sequences() == 0) return {};
    const MegatronEntry last = index.read_last_entry(file);
    const std::uint64_t before_last = static_cast<std::uint64_t>(last.start) / size_of(index.dtype());
    const std::uint64_t count = before_last + static_cast<std::uint32_t>(last.length);
    return TokenHeader{.name = "the .idx file beside it", .length = 0, .dtype = index.dtype(), .count = count};
}

inline std::optional<TokenHeader> megatron_header(const std::filesystem::path& tokens) {
    if (tokens.extension() != ".bin") return {};
    const std::filesystem::path index = std::filesystem::path(tokens).replace_extension(".idx");
    try {
        return read_megatron_index(OpenFile(index.c_str()));
    } catch (const MachineError&) {
        fail_nested({index.string()});
    } catch (const Error&) {
        return {}; // Most files have no index.
    }
}

/// Returns nothing for a file of bare tokens.
inline std::optional<TokenHeader> find_token_header(const OpenFile& file, const std::filesystem::path& path,
                                                    Index skip) {
    if (file.read_part(0, std::ssize(npy_magic)) == npy_magic) return npy_token_header(file, skip);
    const std::optional<TokenHeader> header = llm_c_header(file, skip);
    return header ? header : megatron_header(path);
}

} // namespace tensorloader::detail
