// Refuses the mistakes that would otherwise give plausible tokens: a wrong width, or a header that was not skipped.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace tensorloader::detail {

/// Counts over a file's first words of 32 bits, from which the true width of its tokens shows.
struct TokenProbe {
    static constexpr Index words = 256;
    static constexpr Index bytes = words * Index{sizeof(std::uint32_t)};

    explicit TokenProbe(const std::byte* start) {
        constexpr std::uint32_t usual_vocabulary = 1 << 18;
        constexpr std::uint32_t impossible_vocabulary = 1 << 24;
        for (Index i = 0; i < words; ++i) {
            const auto word = load<std::uint32_t>(start, i);
            const std::uint32_t low_half = word & UINT16_MAX;
            if (word < usual_vocabulary) ++usual_ids;
            if (word >= impossible_vocabulary) ++impossible_ids;
            if (low_half > UINT8_MAX) ++low_halves_over_a_byte;
            if (word != low_half) has_high_half = true;
            if (word == 0 && i % 2 == 0) ++even_zeros;
            if (word == 0 && i % 2 == 1) ++odd_zeros;
        }
    }

    /// Every second word is zero, as the high half of a 64-bit id is.
    bool seems_64_bit() const { return odd_zeros == words / 2 && !is_mostly_padding(); }

    /// Every word is a usual id. So are pairs of 16-bit ids from a tiny vocabulary, which the second test lets pass.
    bool seems_32_bit() const {
        return usual_ids == words && (low_halves_over_a_byte > 0 || (!has_high_half && !is_mostly_padding()));
    }

    /// Most words are too large for an id, as two 16-bit ids side by side are.
    bool seems_16_bit() const { return impossible_ids > words / 2; }

    /// At least half of the even words are zero. Zeros look the same at any width, so they show nothing.
    bool is_mostly_padding() const { return even_zeros >= words / 4; }

    Index usual_ids = 0;
    Index impossible_ids = 0;
    Index low_halves_over_a_byte = 0;
    Index even_zeros = 0;
    Index odd_zeros = 0;
    bool has_high_half = false;
};

/// Whether the file starts with the magic value of llm.c's files for GPT-2 or for Llama 3.
inline bool has_llm_c_header(const std::byte* start) {
    constexpr std::uint32_t gpt2_magic = 20240520;
    constexpr std::uint32_t llama3_magic = 20240801;
    const auto magic = load<std::uint32_t>(start);
    return magic == gpt2_magic || magic == llama3_magic;
}

/// `bytes` is what follows a header of `skip` bytes, and is meant to hold tokens of `dtype`.
inline void check_tokens(std::string_view bytes, DType dtype, Index skip) {
    if (std::ssize(bytes) % size_of(dtype) != 0)
        fail({"after a header of ", skip, " bytes it has ", bytes.size(), ", which is not a whole number of ",
              to_string(dtype), " tokens. It is cut short, or dtype or skip is wrong."});
    if (std::ssize(bytes) < TokenProbe::bytes) return;
    const auto* start = reinterpret_cast<const std::byte*>(bytes.data());
    if (skip == 0 && has_llm_c_header(start)) fail({"it starts with llm.c's header. Give skip = 1024."});
    const TokenProbe probe(start);
    if (probe.seems_64_bit())
        fail({"every second u32 at its start is zero, so it holds 64-bit numbers. Save it as u16 or u32, or skip its "
              "header."});
    if (dtype == DType::u16 && probe.seems_32_bit())
        fail({"every second u16 at its start is nearly zero, so it holds 32-bit numbers. Give dtype = DType::u32, or "
              "skip its header."});
    if (dtype == DType::u32 && probe.seems_16_bit())
        fail({"most u32 at its start are over 16 million, so it holds 16-bit numbers. Give dtype = DType::u16, or skip "
              "its header."});
}

} // namespace tensorloader::detail
