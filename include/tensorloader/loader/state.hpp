// A loader's position, as one line of text that a later run can go on from.
#pragma once

#include <tensorloader/core/random.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/dataset/origin.hpp>
#include <tensorloader/loader/batch_info.hpp>

#include <algorithm>
#include <charconv>
#include <string>

namespace tensorloader {
namespace detail {

/// Keeps a fingerprint that is short and plain. Any other becomes its plain letters and a hash, so that no user's text
/// can break the line.
TENSORLOADER_COLD inline std::string sampler_label(const std::string& fingerprint) {
    constexpr std::size_t longest_label = 48;
    constexpr std::size_t longest_before_hash = 27; // A tilde and up to 20 digits follow.
    std::string plain;
    for (const char c : lower_case(std::string_view(fingerprint).substr(0, longest_label))) {
        const bool kept = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == ':' || c == '.';
        plain += kept ? c : '_';
    }
    if (plain == fingerprint && !plain.empty()) return plain;
    return join({plain.substr(0, longest_before_hash), "~", hash_text(fingerprint)});
}

/// The two hashes of a dataset's files. Both are 0 if it has fewer than two, which cannot be in another order.
struct FileOrder {
    Key ordered = 0;
    Key unordered = 0;

    static FileOrder of(const FileHashes& files) {
        if (files.count < 2) return {};
        return {files.ordered, files.unordered};
    }

    bool is_known() const { return *this != FileOrder{}; }
    bool is_reordering_of(const FileOrder& other) const {
        return is_known() && other.is_known() && unordered == other.unordered && ordered != other.ordered;
    }
    bool operator==(const FileOrder&) const = default;
};

struct StateFields {
    Index size = 0;
    std::uint64_t seed = 0;
    std::string sampler{};
    Position at{};
    FileOrder files{}; ///< Version 2 of the line adds these, and is written only if they are known.

    bool operator==(const StateFields&) const = default;
};

} // namespace detail

/// It counts delivered samples over all ranks, so any batch size, world size, worker count or backend can take over.
class LoaderState {
public:
    explicit LoaderState(detail::StateFields fields) : fields_(std::move(fields)) {}

    Index epoch() const { return fields_.at.epoch; }
    /// The samples of that epoch that have been delivered.
    Index position() const { return fields_.at.offset; }

    bool operator==(const LoaderState&) const = default;

    std::string to_string() const { return detail::join({body(), " check=", checksum()}); }

    /// Reads what `to_string` wrote. Letter case, white space and a byte-order mark make no difference.
    static LoaderState parse(std::string_view line) {
        constexpr std::size_t longest_line = 4096;
        constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
        if (line.size() > longest_line) refuse({"it has ", line.size(), " bytes, and a state is one short line"});
        if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
        const std::string lower = detail::lower_case(line);
        std::string_view rest = lower;

        if (rest.find('\0') != std::string_view::npos)
            refuse({"it has NUL bytes, as UTF-16 text and damaged files do"});
        if (take_word(rest) != "tensorloader-state") refuse({"it does not start with \"tensorloader-state\""});
        const auto version = take_number<Index>(rest, "v");
        if (version != 1 && version != 2)
            detail::fail({"the loader state has version ", version,
                          ", but this tensorloader reads versions 1 and 2. Upgrade it."});
        detail::StateFields fields;
        fields.size = take_number<Index>(rest, "size=");
        fields.seed = take_number<std::uint64_t>(rest, "seed=");
        fields.sampler = take_value(rest, "sampler=");
        fields.at.epoch = take_number<Index>(rest, "epoch=");
        fields.at.offset = take_number<Index>(rest, "position=");
        if (version == 2) {
            fields.files.unordered = take_number<std::uint64_t>(rest, "files=");
            fields.files.ordered = take_number<std::uint64_t>(rest, "file-order=");
        }
        LoaderState state(std::move(fields));
        if (take_number<std::uint64_t>(rest, "check=") != state.checksum()) refuse({"its checksum does not match"});
        if (!take_word(rest).empty()) refuse({"more text follows it"});
        return state;
    }

    /// For the library's own code.
    friend const detail::StateFields& detail_fields(const LoaderState& state) { return state.fields_; }

private:
    std::string body() const {
        const detail::FileOrder& files = fields_.files;
        const std::string shared =
            detail::join({" size=", fields_.size, " seed=", fields_.seed, " sampler=", fields_.sampler,
                          " epoch=", epoch(), " position=", position()});
        if (!files.is_known()) return detail::join({"tensorloader-state v1", shared});
        return detail::join(
            {"tensorloader-state v2", shared, " files=", files.unordered, " file-order=", files.ordered});
    }

    std::uint64_t checksum() const { return detail::hash_text(body()) >> 32; }

    [[noreturn]] static void refuse(std::initializer_list<detail::Piece> reason) {
        detail::fail({"the loader state is damaged: ", detail::join(reason),
                      ". Give parse the whole line that state().to_string() returned."});
    }

    /// This and the two below take what they read off the front of `rest`.
    static std::string_view take_word(std::string_view& rest) {
        rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t\r\n")));
        const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n"));
        rest.remove_prefix(word.size());
        return word;
    }

    static std::string_view take_value(std::string_view& rest, std::string_view key) {
        const std::string_view word = take_word(rest);
        if (!word.starts_with(key)) refuse({"\"", key, "\" is missing from its place"});
        return word.substr(key.size());
    }

    template <std::integral T> static T take_number(std::string_view& rest, std::string_view key) {
        const std::string_view digits = take_value(rest, key);
        std::uint64_t result = 0;
        const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), result);
        const bool too_large = std::is_signed_v<T> && result > detail::max_size;
        if (read.ec != std::errc{} || read.ptr != digits.data() + digits.size() || too_large)
            refuse({"\"", key, "\" is not followed by a whole number in range"});
        return static_cast<T>(result);
    }

    detail::StateFields fields_;
};

} // namespace tensorloader
