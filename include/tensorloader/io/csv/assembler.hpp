// Joins a table's parsed parts into a dataset, with one set of codes for each text column.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/core/dtype.hpp>
#include <tensorloader/core/error.hpp>
#include <tensorloader/core/host_memory.hpp>
#include <tensorloader/core/index.hpp>
#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/dataset/array.hpp>
#include <tensorloader/dataset/dataset.hpp>
#include <tensorloader/dataset/zip.hpp>
#include <tensorloader/io/csv/body.hpp>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::detail::csv {

/// Reads a table: it finds the outline, gives each column a role, has the body parsed in parts, and then joins the
/// parts. `make_data` is called once after that.
class Assembler {
public:
    Assembler(const Text& text, const CsvOptions& options)
        : options_(options), classifier_(options.missing_words),
          outline_(OutlineFinder(text.all(), options, classifier_).find()), roles_(outline_, options),
          body_(options, classifier_, outline_, roles_) {
        layout.features.resize(roles_.features);
        layout.columns = outline_.width();
        layout.decimal = body_.decimal();
        for (Index index = 0; index < outline_.width(); ++index) {
            const Index place = roles_.columns[index].place;
            if (place >= 0) layout.features[place] = finish_column(index);
            if (place == Role::label) layout.label = finish_column(index);
            if (place == Role::weight) layout.weight = finish_column(index);
        }
        close_gaps();
        if (rows_ == 0 && dropped == 0) fail({"it has a header, but no rows below it."});
        if (rows_ == 0)
            fail({"each of its ", dropped,
                  " rows has a missing cell, so none is left. Ignore the columns that are empty."});
    }

    /// Converts the labels in place, and sets `layout.label_type`.
    AnyDataset make_data() {
        std::vector<Body> fields;
        const auto add = [&](const Field& field, const std::shared_ptr<const HostMemory>& memory) {
            fields.push_back(std::make_shared<const ArrayDataset>(memory->data(), rows_, field, memory));
        };
        if (roles_.features > 0) add({"features", DType::f32, {roles_.features}}, body_.features);
        if (roles_.has_label) {
            layout.label_type = convert_labels();
            add({"label", layout.label_type}, body_.labels);
        }
        if (roles_.has_weight) add({"weight", DType::f32}, body_.weights);
        return make_zip(std::move(fields));
    }

    CsvLayout layout;
    Index missing = 0; ///< Counts cells.
    Index dropped = 0; ///< Counts rows.

private:
    /// Adds up what the parts found in a column. If it is text, its cells get their final codes.
    CsvColumn finish_column(Index index) {
        const Role& role = roles_.columns[index];
        CsvColumn column{.name = outline_.names[index], .number = index};
        for (const BodyPart& part : body_.parts) column.missing += part.columns[index].missing;
        missing += column.missing;
        if (!role.text) return column;
        column.categories = role.model != nullptr ? role.model->categories : find_categories(index);
        for (std::size_t part = 0; part < body_.parts.size(); ++part) recode(part, column);
        return column;
    }

    std::vector<std::string> find_categories(Index index) const {
        Dictionary all;
        for (const BodyPart& part : body_.parts)
            if (const auto& words = part.columns[index].words)
                for (const Dictionary::Entry& entry : words->entries)
                    all.add(category(entry), entry.first, entry.count);
        if (!roles_.columns[index].settled) refuse_stray(all, index);
        if (!options_.ignore_case) refuse_twins(all, index);
        return all.sorted_names();
    }

    std::string category(const Dictionary::Entry& entry) const {
        return options_.ignore_case.value_or(false) ? lower_case(entry.name) : entry.name;
    }

    /// Throws if the column seems to be one of numbers with a few mistakes.
    void refuse_stray(const Dictionary& column, Index index) const {
        const Dictionary::Entry* stray = find_stray(column, classifier_, layout.decimal == 0 ? '.' : layout.decimal);
        if (stray == nullptr) return;
        throw Fault{stray->first, join({outline_.column(index), describe_stray(stray->name, classifier_), ", or list ",
                                        outline_.key(index), " in categorical or ignore."})};
    }

    /// Throws if two words differ only in letter case. They may be one word typed in two ways, or two words such as
    /// the genotypes "Aa" and "AA".
    void refuse_twins(const Dictionary& column, Index index) const {
        Dictionary folded;
        for (const Dictionary::Entry& entry : column.entries) {
            const Index known = std::ssize(folded.entries);
            const Index code = folded.add(lower_case(entry.name), entry.first);
            if (code < known)
                throw Fault{entry.first, join({outline_.column(index), " holds ", show(entry.name),
                                               ", and an earlier line ", show(column.entries[code].name),
                                               ". Give ignore_case: true if they are one category, false if two."})};
        }
    }

    /// Returns the table's code for each of the codes that a part gave to the column's words.
    std::vector<float> final_codes(const BodyPart& part, const CsvColumn& column) const {
        const auto& words = part.columns[column.number].words;
        if (!words) return {};
        // With `like`, every part began with that table's categories, so its codes are already final.
        const bool has_model = roles_.columns[column.number].model != nullptr;
        const std::vector<std::string>& names = column.categories;
        std::vector<float> codes;
        for (const Dictionary::Entry& entry : words->entries) {
            const Index code = has_model
                                   ? std::ssize(codes)
                                   : std::lower_bound(names.begin(), names.end(), category(entry)) - names.begin();
            codes.push_back(static_cast<float>(code));
        }
        return codes;
    }

    /// Replaces one part's own codes in a text column with the table's.
    void recode(std::size_t part_index, const CsvColumn& column) {
        const BodyPart& part = body_.parts[part_index];
        const Role& role = roles_.columns[column.number];
        const std::vector<float> codes = final_codes(part, column);
        const float gap = options_.missing == Missing::fill ? static_cast<float>(column.categories.size()) : NAN;
        const auto apply = [&](auto* value, Index stride) {
            for (Index row = 0; row < part.rows; ++row)
                value[row * stride] =
                    std::isnan(value[row * stride]) ? gap : codes[static_cast<std::size_t>(value[row * stride])];
        };
        const Destination to = body_.destination(body_.starts[part_index]);
        if (role.place == Role::label)
            apply(to.labels, 1);
        else
            apply(to.features + role.place, roles_.features);
    }

    /// Each part had room for more rows than it found. This copies the rows together, and counts them.
    void close_gaps() {
        for (std::size_t part = 0; part < body_.parts.size(); ++part) {
            const Destination from = body_.destination(body_.starts[part]);
            const Destination to = body_.destination(rows_);
            const Index count = body_.parts[part].rows;
            std::memmove(to.features, from.features, count * roles_.features * sizeof(float));
            if (roles_.has_label) std::memmove(to.labels, from.labels, count * sizeof(double));
            if (roles_.has_weight) std::memmove(to.weights, from.weights, count * sizeof(float));
            rows_ += count;
            dropped += body_.parts[part].dropped;
        }
    }

    double parsed_label(Index row) const { return load<double>(body_.labels->data(), row); }

    DType choose_label_type() const {
        if (options_.label_type) return *options_.label_type;
        if (options_.like) return options_.like->label_type;
        for (Index row = 0; row < rows_; ++row) {
            // The difference is NaN for an infinite or a missing label, so those are not whole.
            const bool is_whole = parsed_label(row) - std::trunc(parsed_label(row)) == 0;
            if (!is_whole) return DType::f32;
        }
        return DType::i64;
    }

    /// An integer type must hold the label exactly. A float type may round it.
    template <class T> static bool can_hold(double label) {
        constexpr double exact_integers_end = 0x1p53;
        return !std::integral<T> ||
               (std::fabs(label) < exact_integers_end && static_cast<double>(convert<T>(label)) == label);
    }

    /// Converts in place, since no type is wider than the doubles that were parsed.
    DType convert_labels() const {
        std::byte* labels = body_.labels->data();
        const DType type = choose_label_type();
        visit_dtype(type, [&]<class T>(T /*zero*/) {
            for (Index row = 0; row < rows_; ++row)
                if (!can_hold<T>(parsed_label(row)))
                    fail({"sample ", row, " has the label ", parsed_label(row), ", which ", to_string(type),
                          " cannot hold exactly. Give label_type = DType::f32,",
                          " list it in categorical, or drop rows with missing cells."});
            for (Index row = 0; row < rows_; ++row) store(labels, row, convert<T>(load<double>(labels, row)));
        });
        return type;
    }

    const CsvOptions& options_;
    const Classifier classifier_;
    const Outline outline_;
    Roles roles_;
    ParsedBody body_;
    Index rows_ = 0;
};

} // namespace tensorloader::detail::csv
