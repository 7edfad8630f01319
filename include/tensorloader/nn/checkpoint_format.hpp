// Writes and reads the parts that a checkpoint is made of: numbers, texts and arrays. docs/net.md gives the format.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/random.hpp>
#include <tensorloader/nn/math/math.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

namespace tensorloader::nn::detail {

static_assert(std::endian::native == std::endian::little, "Checkpoints and ONNX files are little-endian.");

inline constexpr std::string_view checkpoint_title = "tensorloader-checkpoint v";
inline constexpr std::string_view checkpoint_version = "1\n";
inline constexpr Index float_bytes = sizeof(float);

/// SplitMix64 over the length and the 8-byte words, the last one filled with zeros.
inline Key checksum(std::string_view bytes) {
    Key sum = bytes.size();
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(std::uint64_t)) {
        std::uint64_t word = 0;
        std::memcpy(&word, bytes.data() + at, std::min(sizeof word, bytes.size() - at));
        sum = derive(sum, word);
    }
    return sum;
}

class CheckpointWriter {
public:
    template <OneOf<Index, Key, double> T> void number(T value) {
        bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    }

    void text(std::string_view value) {
        number(std::ssize(value));
        bytes_ += value;
    }

    /// `values` is in the architecture's memory.
    void floats(Math& math, const float* values, Index count) {
        const Index length = float_bytes * count;
        number(length);
        const std::size_t start = bytes_.size();
        bytes_.resize(start + length);
        math.download(values, bytes_.data() + start, length);
    }

    /// Appends the checksum, and gives up the file's bytes.
    std::string finish() {
        number(checksum(bytes_));
        return std::move(bytes_);
    }

private:
    std::string bytes_ = join({checkpoint_title, checkpoint_version});
};

/// Each call takes the next part of the file. The results are views of the file's bytes.
class CheckpointReader {
public:
    /// Checks the title, the version and the checksum.
    explicit CheckpointReader(std::string_view bytes) : rest_(bytes) {
        if (!rest_.starts_with(checkpoint_title)) fail({"this is not a checkpoint."});
        take(checkpoint_title.size());
        if (!rest_.starts_with(checkpoint_version))
            fail({"its version is not 1. Read it with the tensorloader that wrote it, or a newer one."});
        take(checkpoint_version.size());
        if (rest_.size() < sizeof(Key) || !ends_with_its_checksum(bytes))
            fail({"it is cut short or damaged: the checksum differs."});
    }

    template <OneOf<Index, Key, double> T> T number() { return decode<T>(take(sizeof(T))); }

    Index count() {
        const auto value = number<Index>();
        if (value < 0 || value > max_size) fail({"it is damaged: it has a count of ", value, "."});
        return value;
    }

    /// Whether so many bytes are left before the checksum.
    bool has_more(std::size_t bytes) const { return rest_.size() >= bytes + sizeof(Key); }

    std::string_view text() { return take(count()); }

    /// The bytes of an array, which must have `expected` floats.
    std::string_view floats(Index expected) {
        const std::string_view part = text();
        if (std::ssize(part) != float_bytes * expected)
            fail({"it is damaged: an array has ", part.size(), " bytes, not ", float_bytes * expected, "."});
        return part;
    }

private:
    template <class T> static T decode(std::string_view bytes) {
        return load<T>(reinterpret_cast<const std::byte*>(bytes.data()));
    }

    static bool ends_with_its_checksum(std::string_view bytes) {
        const std::size_t summed = bytes.size() - sizeof(Key);
        return decode<Key>(bytes.substr(summed)) == checksum(bytes.substr(0, summed));
    }

    std::string_view take(Index length) {
        if (length < 0 || length > std::ssize(rest_)) fail({"it is damaged: a part is longer than the file."});
        const std::string_view part = rest_.substr(0, length);
        rest_.remove_prefix(length);
        return part;
    }

    std::string_view rest_;
};

} // namespace tensorloader::nn::detail
