// Joins a table's parsed parts into a dataset, with one set of codes for each text column.
#pragma once

#include <tensorloader/core/convert.hpp>
#include <tensorloader/dataset/array.hpp>
#include <tensorloader/dataset/zip.hpp>
#include <tensorloader/io/csv/body.hpp>

namespace tensorloader::detail::csv {

class Assembler {
public:
    Assembler(const Text& text, const CsvOptions& options)
        : options_(options), classifier_(options.missing_words),
          outline_(OutlineFinder(text.all(), options, classifier_).find()), roles_(outline_, options),
          body_(options, classifier_, outline_, roles_) {
        layout.features.resize(roles_.features);
        layout.columns = outline_.width(), layout.decimal = body_.decimal();
        for (Index number = 0; number < outline_.width(); ++number) {
            const Index place = roles_.columns[number].place;
            if (place >= 0) layout.features[place] = finish_column(number);
            if (place == Role::label) layout.label = finish_column(number);
            if (place == Role::weight) layout.weight = finish_column(number);
        }
        close_gaps();
        if (rows_ == 0 && dropped == 0) fail({"it has a header, but no rows below it."});
        if (rows_ == 0)
            fail({"each of its ", dropped,
                  " rows has a missing cell, so none is left. Ignore the columns that are empty."});
    }

    AnyDataset make_data() {
        std::vector<Body> fields;
        const auto add = [&](const Field& field, const std::shared_ptr<const HostMemory>& memory) {
            fields.emplace_back(new ArrayDataset(memory->data(), rows_, field, memory));
        };
        if (roles_.features > 0) add({"features", DType::f32, {roles_.features}}, body_.features);
        if (roles_.has_label) add({"label", layout.label_type = convert_labels()}, body_.labels);
        if (roles_.has_weight) add({"weight", DType::f32}, body_.weights);
        return make_dataset<ZipDataset>(std::move(fields));
    }

    CsvLayout layout;
    Index missing = 0, dropped = 0;

private:
    CsvColumn finish_column(Index number) {
        const Role& role = roles_.columns[number];
        CsvColumn column{outline_.names[number], number};
        for (const Part& part : body_.parts) column.missing += part.columns[number].missing;
        missing += column.missing;
        if (!role.text) return column;
        column.categories = role.model != nullptr ? role.model->categories : find_categories(number);
        for (std::size_t part = 0; part < body_.parts.size(); ++part) recode(part, column);
        return column;
    }

    std::vector<std::string> find_categories(Index number) const {
        Dictionary all;
        for (const Part& part : body_.parts)
            if (const auto& words = part.columns[number].words)
                for (const Dictionary::Entry& entry : words->entries)
                    all.add(category(entry), entry.first, entry.count);
        if (const auto* stray = roles_.columns[number].settled
                                    ? nullptr
                                    : find_stray(all, classifier_, layout.decimal == 0 ? '.' : layout.decimal))
            throw Fault{stray->first, join({outline_.column(number), describe_stray(stray->name, classifier_),
                                            ", or list ", outline_.key(number), " in categorical or ignore."})};
        if (!options_.ignore_case) refuse_twins(all, number);
        return all.sorted_names();
    }

    std::string category(const Dictionary::Entry& entry) const {
        return options_.ignore_case.value_or(false) ? lower_case(entry.name) : entry.name;
    }

    /// They may be one word typed in two ways, or two such as the genotypes "Aa" and "AA".
    void refuse_twins(const Dictionary& column, Index number) const {
        Dictionary folded;
        for (const Dictionary::Entry& entry : column.entries)
            if (const Index known = std::ssize(folded.entries), code = folded.add(lower_case(entry.name), entry.first);
                code < known)
                throw Fault{entry.first, join({outline_.column(number), " holds ", show(entry.name),
                                               ", and an earlier line ", show(column.entries[code].name),
                                               ". Give ignore_case: true if they are one category, false if two."})};
    }

    void recode(std::size_t number, const CsvColumn& column) {
        const Part& part = body_.parts[number];
        const Role& role = roles_.columns[column.number];
        const std::vector<std::string>& names = column.categories;
        std::vector<float> codes;
        if (const auto& words = part.columns[column.number].words)
            for (const Dictionary::Entry& entry : words->entries)
                codes.push_back(static_cast<float>(role.model != nullptr
                                                       ? std::ssize(codes)
                                                       : std::lower_bound(names.begin(), names.end(), category(entry)) -
                                                             names.begin()));
        const float gap = options_.missing == Missing::fill ? static_cast<float>(names.size()) : NAN;
        const auto apply = [&](auto* value, Index stride) {
            for (Index row = 0; row < part.rows; ++row)
                value[row * stride] =
                    std::isnan(value[row * stride]) ? gap : codes[static_cast<std::size_t>(value[row * stride])];
        };
        const Destination to = body_.destination(body_.starts[number]);
        if (role.place == Role::label)
            apply(to.labels, 1);
        else
            apply(to.features + role.place, roles_.features);
    }

    void close_gaps() {
        for (std::size_t part = 0; part < body_.parts.size(); ++part) {
            const Destination from = body_.destination(body_.starts[part]), to = body_.destination(rows_);
            const Index count = body_.parts[part].rows;
            std::memmove(to.features, from.features, count * roles_.features * sizeof(float));
            if (roles_.has_label) std::memmove(to.labels, from.labels, count * sizeof(double));
            if (roles_.has_weight) std::memmove(to.weights, from.weights, count * sizeof(float));
            rows_ += count, dropped += body_.parts[part].dropped;
        }
    }

    /// In place, since no type is wider than the doubles that were parsed.
    DType convert_labels() const {
        std::byte* labels = body_.labels->data();
        const auto first_misfit = [&]<class T>(T) {
            Index row = 0;
            for (; row < rows_; ++row)
                if (const auto label = load<double>(labels, row);
                    std::integral<T> && !(std::fabs(label) < 0x1p53 && static_cast<double>(convert<T>(label)) == label))
                    break;
            return row;
        };
        bool are_whole = true;
        for (Index row = 0; row < rows_; ++row)
            are_whole = are_whole && load<double>(labels, row) - std::trunc(load<double>(labels, row)) == 0;
        const DType type = options_.label_type ? *options_.label_type
                           : options_.like     ? options_.like->label_type
                           : are_whole         ? DType::i64
                                               : DType::f32;
        visit_dtype(type, [&]<class T>(T zero) {
            if (const Index row = first_misfit(zero); row < rows_)
                fail({"sample ", row, " has the label ", load<double>(labels, row), ", which ", to_string(type),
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
