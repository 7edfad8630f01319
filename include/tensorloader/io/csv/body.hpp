// Parses a table's body in parts, and again whenever they find that a guess was wrong.
#pragma once

#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/system/cores.hpp>
#include <tensorloader/io/csv/part.hpp>
#include <tensorloader/loader/team.hpp>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <exception>
#include <memory>
#include <numeric>
#include <string_view>
#include <vector>

namespace tensorloader::detail::csv {

/// Cuts the body at line ends, and parses the parts side by side into shared arrays. Each part writes its rows from its
/// own start on, with its own codes for text, and `Assembler` joins them.
class ParsedBody {
public:
    /// Marks as text the columns in which words turn up.
    ParsedBody(const CsvOptions& options, const Classifier& classifier, const Outline& outline, Roles& roles)
        : rules_{options, classifier, outline, roles, options.decimal.value_or(0)}, roles_(roles),
          team_(options.threads ? *options.threads : std::min(usable_cores(), int{max_default_threads})),
          part_count_(std::clamp<Index>(std::ssize(outline.body) / min_part_bytes, 1, team_.size())) {
        parse();
        while (prepare_retry()) parse();
    }

    Destination destination(Index row) const {
        return {.features = reinterpret_cast<float*>(features->data()) + row * roles_.features,
                .labels = reinterpret_cast<double*>(labels->data()) + row,
                .weights = reinterpret_cast<float*>(weights->data()) + row};
    }

    /// Returns the decimal mark, or 0 if nothing showed it.
    char decimal() const { return rules_.decimal; }

    std::deque<BodyPart> parts;
    std::vector<Index> starts; ///< Each part's first row in the arrays, and then the rows that they have room for.
    std::shared_ptr<const HostMemory> features;
    std::shared_ptr<const HostMemory> labels;
    std::shared_ptr<const HostMemory> weights;

private:
    static constexpr int max_default_threads = 16;
    static constexpr Index min_part_bytes = 256 << 10;

    void parse() {
        parts.clear();
        std::string_view rest = rules_.outline.body;
        for (Index left = part_count_; left > 0; --left) {
            const std::size_t cut = left == 1 ? std::string_view::npos : rest.find('\n', rest.size() / left);
            parts.emplace_back(rules_, rest.substr(0, cut));
            rest.remove_prefix(parts.back().text.size());
        }
        if (std::ssize(starts) != part_count_ + 1) allocate();
        team_.for_each(part_count_, [&](Index part, int /*member*/) { parts[part].parse(destination(starts[part])); });
    }

    void allocate() {
        starts.assign(parts.size() + 1, 0);
        team_.for_each(part_count_, [&](Index part, int /*member*/) { starts[part + 1] = parts[part].most_rows(); });
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        features = std::make_shared<const HostMemory>(starts.back() * roles_.features * Index{sizeof(float)});
        labels = std::make_shared<const HostMemory>(starts.back() * Index{sizeof(double)});
        weights = std::make_shared<const HostMemory>(starts.back() * Index{sizeof(float)});
    }

    /// Corrects the first guess that the parts found to be wrong, and returns whether there was one. Each kind of retry
    /// happens at most once. The parts are looked at in order, so the result does not depend on how many there are.
    bool prepare_retry() {
        const BodyPart* ambiguous = nullptr;
        for (const BodyPart& part : parts) {
            if (part.decimal() != rules_.decimal) {
                rules_.decimal = part.decimal();
                return true;
            }
            if (part.error) std::rethrow_exception(part.error);
            if (part.overran()) {
                part_count_ = 1;
                return true;
            }
            if (part.ambiguous &&
                (ambiguous == nullptr || (ambiguous->ambiguous_has_point && !part.ambiguous_has_point)))
                ambiguous = &part;
        }
        if (mark_text_columns()) return true;
        if (ambiguous == nullptr) return false;
        if (const auto& like = rules_.options.like; like && like->decimal != 0) {
            rules_.decimal = like->decimal;
            return true;
        }
        // A point is taken as decimal, except between semicolons: those who write 1.234 for a thousand use them.
        if (!ambiguous->ambiguous_has_point || rules_.outline.separator == ';') throw *ambiguous->ambiguous;
        return false;
    }

    /// Marks as text each column that was taken for numbers and has a word. Returns whether there was any.
    bool mark_text_columns() {
        bool marked = false;
        for (const BodyPart& part : parts) {
            for (std::size_t column = 0; column < part.columns.size(); ++column) {
                if (!part.columns[column].met_word) continue;
                roles_.columns[column].text = true;
                marked = true;
            }
        }
        return marked;
    }

    ParseRules rules_;
    Roles& roles_;
    Team team_;
    Index part_count_;
};

} // namespace tensorloader::detail::csv
