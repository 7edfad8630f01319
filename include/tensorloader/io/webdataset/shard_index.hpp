// Where each member of each sample lies in one shard.
#pragma once

#include <tensorloader/core/text.hpp>
#include <tensorloader/dataset/sequence.hpp>
#include <tensorloader/io/known_file.hpp>
#include <tensorloader/io/webdataset/tar_reader.hpp>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace tensorloader::detail::webdataset {

inline bool is_class(std::string_view extension) { return extension == "cls" || extension.ends_with(".cls"); }

/// The field that each extension is read into. If it is empty, each is read into a field of its own name.
using FieldsByExtension = std::map<std::string, std::string>;

struct Member {
    enum class State : std::uint8_t { absent, present, not_a_number };

    Index value = 0; ///< The offset of its bytes. A class has been read already, and this is its number.
    std::int32_t size = 0;
    State state = State::absent;
};

/// It takes 16 bytes for each sample and field, and the samples' keys.
class ShardIndex {
public:
    ShardIndex() = default;

    /// Reads every header. Its errors name the file.
    ShardIndex(const std::string& path, const FieldsByExtension& wanted) try {
        const OpenFile opened(path.c_str());
        file = KnownFile(path, opened);
        TarReader reader(path, opened);
        is_gzipped = reader.is_gzipped();
        Seen seen;
        for (std::optional<TarMember> member = reader.next(); member; member = reader.next())
            add(*member, wanted, reader, seen);
        for (const Sample& sample : seen.samples) {
            keys_ += sample.key;
            key_ends_.push_back(keys_.size());
        }
        for (Index sample = 0; sample < samples(); ++sample)
            for (const auto& [extension, member] : seen.samples[sample].members)
                add_to_field(wanted.empty() ? extension : wanted.at(extension), sample, member);
    } catch (...) {
        fail_in_file(path);
    }

    Index samples() const { return std::ssize(key_ends_); }

    std::string_view key_of(Index sample) const {
        const std::size_t start = sample == 0 ? 0 : key_ends_[sample - 1];
        return std::string_view(keys_).substr(start, key_ends_[sample] - start);
    }

    KnownFile file;
    bool is_gzipped = false;
    std::map<std::string, std::vector<Member>> fields; ///< By name. Each has a member for each sample.
    std::vector<std::string> field_order;              ///< The names as they were first met.

private:
    static constexpr std::size_t most_fields = 256;

    using Members = std::vector<std::pair<std::string, Member>>; ///< Each with its extension.

    struct Sample {
        std::string key;
        Members members{};
    };

    /// What is needed only while the index is made.
    struct Seen {
        std::vector<Sample> samples;
        std::unordered_map<std::string, std::size_t> last_with_key;
        std::unordered_map<std::string, Member> members; ///< By name, for the links.
        std::string last_key;                            ///< That of the current run of adjacent members.
        std::size_t before_run = 0;                      ///< The members that its sample had before the run.
    };

    static void add(const TarMember& found, const FieldsByExtension& wanted, TarReader& reader, Seen& seen) {
        const std::size_t base = found.name.rfind('/') + 1;
        const std::size_t dot = found.name.find('.', base);
        // Hidden files have no key, and WebDataset keeps its own notes under names such as "__meta__/".
        const std::string_view top = std::string_view(found.name).substr(0, found.name.find('/'));
        const bool is_note = top.starts_with("__") && top.ends_with("__");
        if (dot == std::string::npos || dot == base || dot + 1 == found.name.size() || is_note) return;
        const std::string extension = lower_case(std::string_view(found.name).substr(dot + 1));
        const Member member = member_of(found, extension, reader, seen);
        seen.members[found.name] = member;
        if (!wanted.empty() && !wanted.contains(extension)) return;

        add_to_sample(found.name.substr(0, dot), extension, member, seen);
    }

    /// The members of a sample need not be adjacent, as they are not if tar is given a folder. A name that comes again
    /// starts another sample, which also gets the members of that key just before it.
    static void add_to_sample(const std::string& key, const std::string& extension, const Member& member, Seen& seen) {
        const auto [last, is_new] = seen.last_with_key.try_emplace(key, seen.samples.size());
        if (is_new) seen.samples.push_back({.key = key});
        Members& members = seen.samples[last->second].members;
        if (key != seen.last_key) seen.before_run = members.size();
        seen.last_key = key;
        const auto same =
            std::find_if(members.begin(), members.end(), [&](const auto& other) { return other.first == extension; });
        if (same != members.end()) {
            const bool is_in_run = same >= members.begin() + seen.before_run;
            const auto moved = is_in_run ? members.end() : members.begin() + seen.before_run;
            Sample next{key, Members(moved, members.end())};
            members.erase(moved, members.end());
            last->second = seen.samples.size();
            seen.samples.push_back(std::move(next));
            seen.before_run = 0;
        }
        seen.samples[last->second].members.emplace_back(extension, member);
        // The search above would otherwise take quadratic time.
        if (seen.samples[last->second].members.size() > most_fields) fail_too_many(extension);
    }

    void add_to_field(const std::string& name, Index sample, const Member& member) {
        if (!fields.contains(name)) field_order.push_back(name);
        if (field_order.size() > most_fields) fail_too_many(name);
        std::vector<Member>& members = fields[name];
        members.resize(samples());
        if (members[sample].state == Member::State::absent) members[sample] = member;
    }

    [[noreturn]] static void fail_too_many(const std::string& extension) {
        fail({"its members have over 256 extensions, such as \"", extension, "\". An extension is all that follows ",
              "the first dot of a file's name, so a sample's key can have no dot."});
    }

    static Member member_of(const TarMember& found, const std::string& extension, TarReader& reader, const Seen& seen) {
        constexpr Index longest_class = 64;
        if (!found.linked_name.empty()) {
            const auto target = seen.members.find(found.linked_name);
            const bool is_alike = is_class(extension) == lower_case(found.linked_name).ends_with(".cls");
            return target != seen.members.end() && is_alike ? target->second : Member{};
        }
        if (found.size > max_entries)
            fail({"its member ", found.name, " has ", found.size, " bytes, over the limit of 2^31 - 1."});
        if (!is_class(extension)) return {found.offset, static_cast<std::int32_t>(found.size), Member::State::present};
        return class_in(found.size <= longest_class ? reader.contents(found.size) : "");
    }

    static Member class_in(std::string_view text) {
        const char* space = " \t\r\n";
        if (text.starts_with(utf8_mark)) text.remove_prefix(utf8_mark.size());
        text.remove_prefix(std::min(text.size(), text.find_first_not_of(space)));
        text = text.substr(0, text.find_last_not_of(space) + 1);
        Index number = 0;
        const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
        const bool is_number = error == std::errc() && end == text.data() + text.size();
        return {.value = number, .state = is_number ? Member::State::present : Member::State::not_a_number};
    }

    std::string keys_; ///< End to end.
    std::vector<std::size_t> key_ends_;
};

} // namespace tensorloader::detail::webdataset
