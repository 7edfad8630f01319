// One file of a table, with its body parsed in parts.
#pragma once

#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/io/csv/part.hpp>
#include <tensorloader/loader/team.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <filesystem>
#include <memory>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

namespace tensorloader::detail::csv {

/// Cuts the body at line ends, and parses the parts side by side into shared arrays. Each part writes its rows from its
/// own start on, with its own codes for text, and `Assembler` joins them.
class ParsedFile {
public:
    /// Finds the outline and the roles. `first` is the table's first file, or null if this is it.
    ParsedFile(const Text& text, const CsvOptions& options, const Classifier& classifier, const ParsedFile* first)
        : outline(OutlineFinder(text.all(), options, classifier, known_layout(options, first)).find()),
          roles(outline, options, first != nullptr ? &first->roles : nullptr), rules_{options, classifier, outline,
                                                                                      roles,
                                                                                      options.decimal.value_or(0)} {}
    ParsedFile(const ParsedFile&) = delete;
    ParsedFile& operator=(const ParsedFile&) = delete;

    /// Parses the body, unless that has been done under the present rules. Throws the first error in the file.
    void parse(Team& team) {
        if (part_count_ == 0)
            part_count_ = std::clamp<Index>(std::ssize(outline.body) / min_part_bytes, 1, team.size());
        while (is_stale_) {
            parse_parts(team);
            is_stale_ = false;
            for (const BodyPart& part : parts) {
                if (part.error) std::rethrow_exception(part.error);
                if (!part.overran()) continue;
                // A cut fell inside a quoted cell, so the parts after it began in the wrong place.
                part_count_ = 1;
                is_stale_ = true;
                break;
            }
        }
        if (rules_.decimal != 0) return;
        evidence = {};
        for (const BodyPart& part : parts) evidence.append(part.decimal);
    }

    /// Returns the role of the table's column with that index.
    const Role& role(Index column) const { return roles.columns[roles.order[column]]; }

    void read_as_text(Index column) {
        is_stale_ = is_stale_ || !role(column).text;
        roles.columns[roles.order[column]].text = true;
    }

    void read_as_numbers(Index column) {
        is_stale_ = true;
        Role& own = roles.columns[roles.order[column]];
        own.text = false;
        own.none_is_missing = true;
        own.placeholder_is_missing = true;
    }

    /// Weighs the evidence for the decimal mark. `known` is the mark of another file, or 0.
    void settle_decimal(char known) {
        if (rules_.decimal != 0) return;
        rules_.decimal = evidence.decide(outline.separator, known);
        is_stale_ = is_stale_ || evidence.contradicts(rules_.decimal);
    }

    /// Whether the rules have changed since it was parsed.
    bool is_stale() const { return is_stale_; }

    /// Returns the decimal mark, or 0 if nothing showed it.
    char decimal() const { return rules_.decimal; }

    Destination destination(std::size_t part) const {
        return {.features = reinterpret_cast<float*>(features->data()) + starts_[part] * roles.features(),
                .others = reinterpret_cast<std::uint64_t*>(others_->data()) + starts_[part] * roles.others()};
    }

    const Outline outline;
    Roles roles;
    std::deque<BodyPart> parts;
    DecimalEvidence evidence;
    std::shared_ptr<const HostMemory> features;

private:
    static constexpr Index min_part_bytes = 256 << 10;

    static const CsvLayout* known_layout(const CsvOptions& options, const ParsedFile* first) {
        if (options.like) return &*options.like;
        return first != nullptr ? &first->roles.layout : nullptr;
    }

    void parse_parts(Team& team) {
        parts.clear();
        std::string_view rest = outline.body;
        for (Index left = part_count_; left > 0; --left) {
            const std::size_t cut = left == 1 ? std::string_view::npos : rest.find('\n', rest.size() / left);
            parts.emplace_back(rules_, rest.substr(0, cut));
            rest.remove_prefix(parts.back().text.size());
        }
        if (std::ssize(starts_) != part_count_ + 1) allocate(team);
        team.for_each(part_count_, [&](Index part, int /*member*/) { parts[part].parse(destination(part)); });
    }

    void allocate(Team& team) {
        starts_.assign(parts.size() + 1, 0);
        team.for_each(part_count_, [&](Index part, int /*member*/) { starts_[part + 1] = parts[part].most_rows(); });
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        features = std::make_shared<const HostMemory>(starts_.back() * roles.features() * Index{sizeof(float)});
        others_ = std::make_unique<const HostMemory>(starts_.back() * roles.others() * Index{sizeof(std::uint64_t)});
    }

    ParseRules rules_;
    Index part_count_ = 0;
    bool is_stale_ = true;
    std::vector<Index> starts_; ///< Each part's first row in the arrays, and then the rows that they have room for.
    std::unique_ptr<const HostMemory> others_;
};

} // namespace tensorloader::detail::csv
