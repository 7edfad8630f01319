// Defines the entry points of state.hpp, which write and read the line.
#pragma once

#include <tensorloader/core/text.hpp>
#include <tensorloader/loader/state.hpp>

#include <algorithm>
#include <charconv>

namespace tensorloader::detail {

TENSORLOADER_COLD TENSORLOADER_ENTRY std::string sampler_label(const std::string& fingerprint) {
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

} // namespace tensorloader::detail

namespace tensorloader::detail::state_line {

/// The line up to its checksum.
inline std::string body(const StateFields& fields) {
    const FileOrder& files = fields.files;
    const std::string shared = join({" size=", fields.size, " seed=", fields.seed, " sampler=", fields.sampler,
                                     " epoch=", fields.at.epoch, " position=", fields.at.offset});
    if (!files.is_known()) return join({"tensorloader-state v1", shared});
    return join({"tensorloader-state v2", shared, " files=", files.unordered, " file-order=", files.ordered});
}

inline std::uint64_t checksum(const StateFields& fields) { return hash_text(body(fields)) >> 32; }

[[noreturn]] inline void refuse(std::initializer_list<Piece> reason) {
    fail({"the loader state is damaged: ", join(reason),
          ". Give parse the whole line that state().to_string() returned."});
}

/// This and the two below take what they read off the front of `rest`.
inline std::string_view take_word(std::string_view& rest) {
    rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t\r\n")));
    const std::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n"));
    rest.remove_prefix(word.size());
    return word;
}

inline std::string_view take_value(std::string_view& rest, std::string_view key) {
    const std::string_view word = take_word(rest);
    if (!word.starts_with(key)) refuse({"\"", key, "\" is missing from its place"});
    return word.substr(key.size());
}

template <std::integral T> T take_number(std::string_view& rest, std::string_view key) {
    const std::string_view digits = take_value(rest, key);
    std::uint64_t result = 0;
    const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), result);
    const bool too_large = std::is_signed_v<T> && result > max_size;
    if (read.ec != std::errc{} || read.ptr != digits.data() + digits.size() || too_large)
        refuse({"\"", key, "\" is not followed by a whole number in range"});
    return static_cast<T>(result);
}

} // namespace tensorloader::detail::state_line

namespace tensorloader {

TENSORLOADER_ENTRY std::string LoaderState::to_string() const {
    using namespace detail::state_line;
    return detail::join({body(fields_), " check=", checksum(fields_)});
}

TENSORLOADER_ENTRY LoaderState LoaderState::parse(std::string_view line) {
    using namespace detail::state_line;
    constexpr std::size_t longest_line = 4096;
    if (line.size() > longest_line) refuse({"it has ", line.size(), " bytes, and a state is one short line"});
    if (line.starts_with(detail::utf8_mark)) line.remove_prefix(detail::utf8_mark.size());
    const std::string lower = detail::lower_case(line);
    std::string_view rest = lower;

    if (rest.find('\0') != std::string_view::npos) refuse({"it has NUL bytes, as UTF-16 text and damaged files do"});
    if (take_word(rest) != "tensorloader-state") refuse({"it does not start with \"tensorloader-state\""});
    const auto version = take_number<Index>(rest, "v");
    if (version != 1 && version != 2)
        detail::fail(
            {"the loader state has version ", version, ", but this tensorloader reads versions 1 and 2. Upgrade it."});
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
    if (take_number<std::uint64_t>(rest, "check=") != checksum(fields)) refuse({"its checksum does not match"});
    if (!take_word(rest).empty()) refuse({"more text follows it"});
    return LoaderState(std::move(fields));
}

} // namespace tensorloader
