// Judges from bare tokens whether they have the width that they are read with. A wrong one gives plausible numbers.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/io/raw_bytes.hpp>
#include <tensorloader/io/token_header.hpp>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::detail {

/// The different numbers of one width in some bytes. Counting each once keeps padding and separators from deciding
/// anything. Zero and small negative numbers look the same at several widths, so they are left out.
class DistinctNumbers {
public:
    DistinctNumbers(std::string_view bytes, std::size_t width) : total_(bytes.size() / width) {
        constexpr std::uint64_t small_negatives = 255;
        const std::uint64_t minus_one = ~std::uint64_t{0} >> (64 - 8 * width);
        for (std::size_t i = 0; i < total_; ++i) {
            const std::uint64_t value = little_endian(bytes.substr(i * width, width));
            if (value != 0 && value < minus_one - small_negatives) values_.push_back(value);
        }
        kept_ = values_.size();
        std::sort(values_.begin(), values_.end());
        values_.erase(std::unique(values_.begin(), values_.end()), values_.end());
    }

    bool is_varied() const { return values_.size() >= least_variety; }

    /// Whether more than `percent` of the numbers pass the test. A few numbers among much padding show nothing.
    template <std::predicate<std::uint64_t> Test> bool over(std::size_t percent, Test test) const {
        if (!is_varied() && !is_dense()) return false;
        const auto passing = static_cast<std::size_t>(std::count_if(values_.begin(), values_.end(), test));
        return 100 * passing > percent * values_.size();
    }

private:
    static constexpr std::size_t least_variety = 16;

    /// Whether over three quarters of the numbers were kept.
    bool is_dense() const { return kept_ >= least_variety && 4 * kept_ > 3 * total_; }

    std::size_t total_;
    std::size_t kept_ = 0;
    std::vector<std::uint64_t> values_;
};

/// Returns the file's first bytes after `skip` or, if those are mostly padding, some from further on.
inline std::string sample_tokens(const OpenFile& file, Index skip) {
    constexpr Index places = 16;
    constexpr Index widest_token = 8;
    const Index step = std::max(raw_probe_bytes, (file.size() - skip) / places / widest_token * widest_token);
    std::string sample;
    for (Index at = skip; at < file.size() && !DistinctNumbers(sample, 4).is_varied(); at += step)
        sample += file.read_part(at, raw_probe_bytes);
    return sample;
}

/// What tokens seem to be, if not what they are read as.
struct TokenVerdict {
    const char* cause = nullptr;
    bool is_certain = true;
};

/// Reads a sample at each width, and asks at which of them its numbers look like ids.
class TokenWidthJudge {
public:
    static TokenVerdict judge(std::string_view sample, DType dtype) {
        const Index width = size_of(dtype);
        if (width == 1) return judge_8_bits(sample);
        if (seems_text(sample)) return {"it is text. Run a tokenizer on it, or read its bytes with dtype = DType::u8."};
        const DistinctNumbers longs(sample, 8);
        if (width == 8) return judge_64_bits(longs);
        if (longs.over(nearly_all, fits_32_bits))
            return {"every second u32 is zero, so it holds 64-bit numbers. Give dtype = DType::i64."};
        const DistinctNumbers words(sample, 4);
        return width == 2 ? judge_16_bits(words) : judge_32_bits(words);
    }

private:
    // These are shares in percent.
    static constexpr std::size_t most = 50;
    static constexpr std::size_t far_more_than_chance = 75;
    static constexpr std::size_t nearly_all = 90;

    static constexpr std::uint64_t usual_vocabulary = 1 << 18;
    static constexpr std::uint64_t impossible_vocabulary = 1 << 24;

    static bool fits_8_bits(std::uint64_t value) { return value <= UINT8_MAX; }
    static bool fits_32_bits(std::uint64_t value) { return value <= UINT32_MAX; }
    static bool is_impossible_id(std::uint64_t value) { return value >= impossible_vocabulary; }
    static bool is_possible_id(std::uint64_t value) { return !is_impossible_id(value) && !is_tiny_pair(value); }
    static bool is_usual_id(std::uint64_t value) { return value < usual_vocabulary && !is_tiny_pair(value); }
    static bool is_pair(std::uint64_t value) { return value >= usual_vocabulary && !is_possible_id(value); }

    /// Two 16-bit ids of a tiny vocabulary make a small number too, but its low half is then under 256.
    static bool is_tiny_pair(std::uint64_t value) { return value > UINT16_MAX && fits_8_bits(value & UINT16_MAX); }

    static TokenVerdict judge_8_bits(std::string_view sample) {
        const bool is_wider = DistinctNumbers(sample, 2).over(nearly_all, fits_8_bits) ||
                              DistinctNumbers(sample, 4).over(nearly_all, is_usual_id);
        if (is_wider) return {"its zero bytes come at even steps, so it holds wider numbers. Give their dtype."};
        return {};
    }

    static TokenVerdict judge_16_bits(const DistinctNumbers& words) {
        const char* cause = "every second u16 is small, so it seems to hold 32-bit numbers. Give dtype = DType::u32.";
        if (words.over(nearly_all, is_usual_id)) return {cause};
        if (words.is_varied() && words.over(far_more_than_chance, is_possible_id))
            return {.cause = cause, .is_certain = false};
        return {};
    }

    static TokenVerdict judge_32_bits(const DistinctNumbers& words) {
        const char* cause = "most ids are very large, so it seems to hold 16-bit numbers. Give dtype = DType::u16.";
        if (words.over(most, is_impossible_id)) return {cause};
        if (words.is_varied() && words.over(most, is_pair)) return {.cause = cause, .is_certain = false};
        return {};
    }

    static TokenVerdict judge_64_bits(const DistinctNumbers& longs) {
        if (longs.over(most, is_impossible_id))
            return {"most ids are over 16 million, so it holds narrower numbers. Give their dtype."};
        return {};
    }
};

} // namespace tensorloader::detail
