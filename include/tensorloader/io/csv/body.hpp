// Parses a table's body in parts, and again whenever they find that a guess was wrong.
#pragma once

#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/io/csv/part.hpp>
#include <tensorloader/loader/team.hpp>

#include <deque>
#include <numeric>

namespace tensorloader::detail::csv {

/// Each part's rows lie at its own start, with its own codes for text.
class ParsedBody {
public:
    /// Marks as text the columns in which words turn up.
    ParsedBody(const CsvOptions& options, const Classifier& classifier, const Outline& outline, Roles& roles)
        : rules_{options, classifier, outline, roles, options.decimal.value_or(0)}, roles_(roles),
          team_(options.threads ? *options.threads : std::min(usable_cores(), 16)),
          part_count_(std::clamp<Index>(std::ssize(outline.body) >> 18, 1, team_.size())) {
        do parse();
        while (must_retry());
    }

    Destination destination(Index row) const {
        return {reinterpret_cast<float*>(features->data()) + row * roles_.features,
                reinterpret_cast<double*>(labels->data()) + row, reinterpret_cast<float*>(weights->data()) + row};
    }

    /// 0 if nothing showed it.
    char decimal() const { return rules_.decimal; }

    std::deque<Part> parts;
    std::vector<Index> starts;
    std::shared_ptr<const HostMemory> features, labels, weights;

private:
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

    /// Each kind of retry happens at most once. The parts are heard in order, so their number changes no result.
    bool must_retry() {
        const Part* ambiguous = nullptr;
        for (const Part& part : parts) {
            if (part.decimal() != rules_.decimal) return rules_.decimal = part.decimal(), true;
            if (part.error) std::rethrow_exception(part.error);
            if (part.overran()) return part_count_ = 1, true;
            if (part.ambiguous &&
                (ambiguous == nullptr || (ambiguous->ambiguous_has_point && !part.ambiguous_has_point)))
                ambiguous = &part;
        }
        bool more_text = false;
        for (const Part& part : parts)
            for (std::size_t column = 0; column < part.columns.size(); ++column)
                if (part.columns[column].met_word) roles_.columns[column].text = more_text = true;
        if (more_text || ambiguous == nullptr) return more_text;
        if (const auto& like = rules_.options.like; like && like->decimal != 0)
            return rules_.decimal = like->decimal, true;
        // Those who write 1.234 for a thousand separate with semicolons.
        if (!ambiguous->ambiguous_has_point || rules_.outline.separator == ';') throw *ambiguous->ambiguous;
        return false;
    }

    Rules rules_;
    Roles& roles_;
    Team team_;
    Index part_count_;
};

} // namespace tensorloader::detail::csv
