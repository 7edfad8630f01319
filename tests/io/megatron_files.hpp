// The bytes of Megatron's index, written without the library.
#pragma once

#include "support/files.hpp"

/// Each member may be damaged before `bytes` is called.
struct MegatronIndexFile {
    /// The sequences lie end to end, and are all one document.
    MegatronIndexFile(char type_code, Index token_bytes, const List& sequence_lengths)
        : code(type_code),
          lengths(sequence_lengths.begin(), sequence_lengths.end()), boundaries{0, std::ssize(sequence_lengths)} {
        Index start = 0;
        for (const Index length : sequence_lengths) {
            starts.push_back(start);
            start += length * token_bytes;
        }
    }

    std::string bytes() const {
        const std::string header = std::string("MMIDIDX\0\0", 9) + raw(List{version}) + code;
        const std::string counts = raw(List{std::ssize(lengths), std::ssize(boundaries)});
        return header + counts + raw(lengths) + raw(starts) + raw(boundaries) + modes;
    }

    Index version = 1;
    char code;
    std::vector<std::int32_t> lengths;
    List starts;
    List boundaries;
    std::string modes;
};
