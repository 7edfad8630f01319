// The layout of Megatron's .idx file, which says where each sequence lies in the .bin file beside it.
#pragma once

#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/open_file.hpp>
#include <tensorloader/io/byte_order.hpp>
#include <tensorloader/io/signatures.hpp>

#include <cstdint>
#include <iterator>
#include <string>

namespace tensorloader::detail {

/// What an index says of one sequence. Nothing has checked it.
struct MegatronEntry {
    Index length; ///< In tokens.
    Index start;  ///< In bytes from the start of the .bin file.
};

/// An index has the magic string, a version (64 bits), a code for the tokens' type (8 bits), and the counts of
/// sequences and of document boundaries (64 bits each). Lists follow, with no padding: each sequence's length (32
/// bits), each sequence's start (64 bits), each boundary (64 bits) and, if it is multimodal, each sequence's mode (8
/// bits). All are little-endian.
class MegatronIndex {
public:
    static constexpr Index length_bytes = 4;
    static constexpr Index start_bytes = 8;

    /// Reads the header, and throws unless the file has the size that this promises.
    explicit MegatronIndex(const OpenFile& file) {
        constexpr Index version_at = 9;
        constexpr Index code_at = 17;
        constexpr Index sequences_at = 18;
        constexpr Index boundaries_at = 26;
        const std::string header = file.read_part(0, header_bytes);
        if (!header.starts_with(megatron_magic) && !megatron_magic.starts_with(header))
            fail({"it does not start with \"MMIDIDX\", so it is not an index of Megatron's. Check the prefix."});
        if (file.size() < header_bytes) fail({"it ends inside its header, after ", file.size(), " bytes.", cut_short});
        const auto version = load_little_endian<std::uint64_t>(&header[version_at]);
        if (version != 1) fail({"its version is ", version, ", and only 1 is known. Build it again with Megatron."});
        dtype_ = type_of(load_little_endian<std::uint8_t>(&header[code_at]));
        const auto sequences = load_little_endian<std::uint64_t>(&header[sequences_at]);
        const auto boundaries = load_little_endian<std::uint64_t>(&header[boundaries_at]);
        measure_lists(file.size(), sequences, boundaries);
    }

    DType dtype() const { return dtype_; }
    Index sequences() const { return sequences_; }
    bool has_modes() const { return has_modes_; }

    /// These three give a place in the index, in bytes.
    Index length_at(Index sequence) const { return header_bytes + sequence * length_bytes; }
    Index start_at(Index sequence) const { return length_at(sequences_) + sequence * start_bytes; }
    Index mode_at(Index sequence) const { return modes_at_ + sequence; }

    /// Takes the bytes at `length_at` and at `start_at`.
    static MegatronEntry entry_from(const char* length, const char* start) {
        return {.length = load_little_endian<std::int32_t>(length), .start = load_little_endian<std::int64_t>(start)};
    }

    /// There must be a sequence.
    MegatronEntry read_last_entry(const OpenFile& file) const {
        return entry_from(file.read_part(length_at(sequences_ - 1), length_bytes).data(),
                          file.read_part(start_at(sequences_ - 1), start_bytes).data());
    }

private:
    static constexpr Index header_bytes = 34;
    static constexpr Index boundary_bytes = 8;
    static constexpr const char* cut_short = " It is cut short, or Megatron did not write it. Copy or build it again.";

    static DType type_of(unsigned code) {
        constexpr DType types_from_code_1[] = {DType::u8,  DType::i8,  DType::i16, DType::i32,
                                               DType::i64, DType::f64, DType::f32, DType::u16};
        if (code < 1 || code > std::size(types_from_code_1))
            fail({"its code for the tokens' type is ", code, ", and Megatron's are from 1 to 8. Build it again."});
        return types_from_code_1[code - 1];
    }

    /// Each count is compared with the bytes that are left before it is multiplied, so nothing overflows.
    void measure_lists(Index file_bytes, std::uint64_t sequences, std::uint64_t boundaries) {
        auto left = static_cast<std::uint64_t>(file_bytes - header_bytes);
        if (left / length_bytes < sequences) fail_before("length", left / length_bytes, sequences);
        left -= sequences * length_bytes;
        if (left / start_bytes < sequences) fail_before("start", left / start_bytes, sequences);
        left -= sequences * start_bytes;
        if (left / boundary_bytes < boundaries)
            fail({"it promises ", boundaries, " boundaries of documents, but ends after ", left / boundary_bytes, ".",
                  cut_short});
        left -= boundaries * boundary_bytes;
        if (left > 0 && left < sequences) fail_before("mode", left, sequences);
        if (left > sequences)
            fail({"it has ", left, " bytes after its lists, which are too many to be the modes of ", sequences,
                  " samples. It is damaged, or Megatron did not write it. Copy or build it again."});
        sequences_ = static_cast<Index>(sequences);
        has_modes_ = left == sequences;
        modes_at_ = file_bytes - static_cast<Index>(left);
    }

    [[noreturn]] static void fail_before(const char* what, std::uint64_t sample, std::uint64_t sequences) {
        fail(
            {"it promises ", sequences, " samples, but ends before the ", what, " of sample ", sample, ".", cut_short});
    }

    DType dtype_ = DType::u16;
    Index sequences_ = 0;
    Index modes_at_ = 0;
    bool has_modes_ = false;
};

} // namespace tensorloader::detail
