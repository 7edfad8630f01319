// What a dataset knows of where it came from, so that parts which do not belong together can be told apart.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/dataset/decode_ahead.hpp>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace tensorloader::detail {

/// Two hashes of the files that a dataset's samples come from, one after another. If two datasets agree in `unordered`
/// and not in `ordered`, they have the same files in another order. How the lists were nested makes no difference.
struct FileHashes {
    Index count = 0;
    Key ordered = 0;
    Key unordered = 0;
    Key shift = 1; ///< The polynomial's base to the power of `count`.

    /// One file, known by its length and by the bytes at its two ends, so that its name and folder may change.
    static FileHashes of_file(std::string_view bytes) {
        constexpr Key base = 0x9e3779b97f4a7c15;
        constexpr std::size_t longest_end = 4096;
        const std::size_t end = std::min(bytes.size(), longest_end);
        const Key start = derive(hash_text(bytes.substr(0, end)), bytes.size());
        const Key hash = derive(start, hash_text(bytes.substr(bytes.size() - end)));
        return {.count = 1, .ordered = hash, .unordered = hash, .shift = base};
    }

    /// Adds files whose samples come after these. `ordered` is a polynomial with a term for each file.
    void append(const FileHashes& next) {
        ordered = ordered * next.shift + next.ordered;
        shift *= next.shift;
        unordered += next.unordered;
        count += next.count;
    }

    /// Notes that the files' contents have been put in an order that `key` stands for. Even one file, or data in
    /// memory, then has an order, as two files do.
    void rearrange(Key key) {
        ordered = derive(ordered, key);
        count = std::max<Index>(count, 2);
    }

    /// Adds files that hold other fields of the same samples.
    void add_beside(const FileHashes& other) {
        ordered += other.ordered;
        unordered += other.unordered;
        if (other.count <= count) return;
        count = other.count;
        shift = other.shift;
    }
};

/// What one element of a field stands for, such as one column of a table.
struct ColumnMeaning {
    std::string name{}; ///< Empty if it has none, as in a table without a header.
    /// The value i stands for `words[i]`. It is empty if the values are plain numbers.
    std::vector<std::string> words{};
};

/// One for each element of a field, or null if nothing is known of them.
using FieldMeaning = std::shared_ptr<const std::vector<ColumnMeaning>>;

struct Origin {
    FileHashes files{};
    std::vector<FieldMeaning> meanings{}; ///< One for each field, or none at all.
    bool samples_overlap = false;         ///< Whether neighbouring samples share data, as windows may.
    double stored_row_bytes = 0;          ///< See `DatasetBody::stored_row_bytes`. With 0, it is that of the schema.
    bool has_gaps = false;   ///< Whether the library, and not the user, has left out samples between neighbours.
    Index random_layers = 0; ///< How many `transformed` datasets with random steps a sample has come through.
    MakeDecodeAhead decode_ahead = nullptr; ///< It is null unless reading a sample may decode a chunk.
    bool is_packed = false;                 ///< Whether the rows that it reads are those of `pack`.

    FieldMeaning meaning_of(std::size_t field) const { return meanings.empty() ? nullptr : meanings[field]; }

    /// Takes on what holds for a zip or a concat if it holds for any of its parts.
    void inherit(const Origin& part) {
        if (part.samples_overlap) samples_overlap = true;
        if (part.has_gaps) has_gaps = true;
        if (part.decode_ahead != nullptr) decode_ahead = part.decode_ahead;
        random_layers = std::max(random_layers, part.random_layers);
    }
};

} // namespace tensorloader::detail
