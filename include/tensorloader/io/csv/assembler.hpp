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
#include <tensorloader/dataset/with_origin.hpp>
#include <tensorloader/dataset/zip.hpp>
#include <tensorloader/io/csv/review.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::detail::csv {

/// The constructor completes the layout and has the table reviewed. `make_data` is called once after that. A `column`
/// here is an index in the table's order.
class Assembler {
public:
    Assembler(const ParsedTable& table, const CsvOptions& options)
        : layout(table.files[0].roles.layout), table_(table), options_(options), columns_(columns_of(layout)),
          features_(table.files[0].roles.features()), others_(table.files[0].roles.others()) {
        for (const ParsedFile& file : table.files) {
            if (layout.decimal == 0) layout.decimal = file.decimal();
            for (std::size_t part = 0; part < file.parts.size(); ++part) {
                runs_.push_back({&file, &file.parts[part], file.destination(part)});
                rows_ += file.parts[part].rows;
                dropped += file.parts[part].dropped;
            }
        }
        if (!has_default_missing_words(options)) layout.missing_words = options.missing_words;
        layout.fill = options.fill;
        Review review(table, options);
        for (Index column = 0; column < std::ssize(columns_); ++column) finish_column(column, review);
        warnings = review.conclude();
    }

    AnyDataset make_data() {
        if (rows_ == 0 && dropped == 0) fail({"it has a header, but no rows below it."});
        if (rows_ == 0)
            fail({"each of its ", dropped,
                  " rows has a missing cell, so none is left. Ignore the columns that are empty."});
        Origin origin;
        for (const Text& text : table_.texts) origin.files.append(FileHashes::of_file(text.all()));
        std::vector<Body> fields;
        Index first = 0;
        const auto add = [&](const Field& field) {
            const Index count = field.shape.elements();
            const auto memory = first < features_ ? join_features() : convert_others(field, first - features_);
            fields.push_back(std::make_shared<const ArrayDataset>(memory->data(), rows_, field, memory));
            origin.meanings.push_back(meaning_of(first, count));
            first += count;
        };
        if (features_ > 0) add({"features", DType::f32, {features_}});
        for (const CsvField& field : layout.fields) add({field.name, field.dtype, {std::ssize(field.columns)}});
        if (layout.label) add({"label", layout.label_type});
        if (layout.weight) add({"weight", DType::f32});
        return with_origin(make_zip(std::move(fields)), std::move(origin));
    }

    CsvLayout layout;
    std::vector<std::string> warnings;
    Index missing = 0; ///< Counts cells.
    Index dropped = 0; ///< Counts rows.

private:
    /// The rows of one part, and where they were put.
    struct Run {
        const ParsedFile* file;
        const BodyPart* part;
        Destination rows;
    };

    const Role& role(Index column) const { return table_.files[0].role(column); }

    /// Adds up what the parts found in a column. If it is text, its cells get their final codes.
    void finish_column(Index column, Review& review) {
        CsvColumn& result = *columns_[column];
        table_.for_each_tally(column, [&](const BodyPart::ColumnTally& tally) { result.missing += tally.missing; });
        missing += result.missing;
        if (role(column).text && role(column).model != nullptr)
            keep_codes(column);
        else if (role(column).text)
            sort_codes(column, review);
        const bool is_label = role(column).use == Use::label;
        if (is_label) layout.label_type = choose_label_type(role(column).place);
        review.check_oddities(column, is_label ? layout.label_type : role(column).dtype);
    }

    /// With `like`, every part began with that table's categories, so its codes are already final.
    void keep_codes(Index column) {
        columns_[column]->categories = role(column).model->categories;
        std::vector<float> codes(columns_[column]->categories.size());
        std::iota(codes.begin(), codes.end(), 0.0F);
        for (const Run& run : runs_) recode(run, column, codes);
    }

    /// Merges the parts' words into the column's categories.
    void sort_codes(Index column, Review& review) {
        Dictionary all;
        std::vector<std::vector<Index>> merged_codes;
        merged_codes.reserve(runs_.size());
        table_.for_each_tally(column, [&](const BodyPart::ColumnTally& tally) {
            merged_codes.push_back(tally.words ? merge(*tally.words, all) : std::vector<Index>());
        });
        review.check_words(column, all);
        columns_[column]->categories = all.sorted_names();
        const std::vector<std::string>& names = columns_[column]->categories;
        std::vector<float> ranks(all.entries.size());
        for (std::size_t rank = 0; rank < names.size(); ++rank)
            if (const Index code = all.find(names[rank]); code >= 0) ranks[code] = static_cast<float>(rank);
        for (std::size_t run = 0; run < runs_.size(); ++run) {
            std::vector<float> codes;
            for (const Index code : merged_codes[run]) codes.push_back(ranks[code]);
            recode(runs_[run], column, std::move(codes));
        }
    }

    /// Adds a part's words to `all`, and returns their codes there.
    std::vector<Index> merge(const Dictionary& words, Dictionary& all) const try {
        const bool folds_case = options_.ignore_case.value_or(false);
        std::vector<Index> codes;
        codes.reserve(words.entries.size());
        for (const Dictionary::Entry& entry : words.entries)
            codes.push_back(all.add(folds_case ? lower_case(entry.name) : entry.name, entry.first, entry.count));
        return codes;
    } catch (const Fault& fault) {
        fail({table_.describe(fault)});
    }

    /// Replaces one part's own codes in a text column with the table's, which `codes` has for each.
    void recode(const Run& run, Index column, std::vector<float> codes) const {
        const auto after_last = static_cast<float>(columns_[column]->categories.size());
        codes.insert(codes.begin(), options_.missing == Missing::fill ? after_last : missing_number());
        const float* final_code = codes.data() - static_cast<Index>(no_code);
        const Index rows = run.part->rows;
        if (column < features_) {
            for (Index row = 0; row < rows; ++row) {
                float& cell = run.rows.features[row * features_ + column];
                cell = final_code[static_cast<Index>(cell)];
            }
            return;
        }
        for (Index row = 0; row < rows; ++row) {
            std::uint64_t& cell = run.rows.others[row * others_ + column - features_];
            cell = std::bit_cast<std::uint64_t, double>(final_code[static_cast<Index>(std::bit_cast<double>(cell))]);
        }
    }

    DType choose_label_type(Index place) const {
        if (options_.label_type) return *options_.label_type;
        if (options_.like) return options_.like->label_type;
        for (const Run& run : runs_) {
            for (Index row = 0; row < run.part->rows; ++row) {
                const auto label = std::bit_cast<double>(run.rows.others[row * others_ + place]);
                if (!is_finite(label) || label != std::trunc(label)) return DType::f32;
            }
        }
        return DType::i64;
    }

    /// Each part had room for more rows than it found. This copies the rows together, in place if there is one file.
    std::shared_ptr<const HostMemory> join_features() const {
        const Index row_bytes = features_ * Index{sizeof(float)};
        auto memory =
            table_.files.size() == 1 ? table_.files[0].features : std::make_shared<const HostMemory>(rows_ * row_bytes);
        std::byte* to = memory->data();
        for (const Run& run : runs_) {
            std::memmove(to, run.rows.features, run.part->rows * row_bytes);
            to += run.part->rows * row_bytes;
        }
        return memory;
    }

    /// An integer type must hold the value exactly, and any type must hold a code so. A float type may round a number.
    template <class T> static bool can_hold(double value, bool is_code) {
        if (!is_finite(value)) return !std::integral<T>;
        const auto held = convert<double>(convert<T>(value));
        if (!is_finite(held)) return false;
        return std::integral<T> || is_code ? std::fabs(value) < exact_integers_end && held == value : true;
    }

    /// Makes a field of the columns that are no features, from the one at `place` on.
    std::shared_ptr<const HostMemory> convert_others(const Field& field, Index place) const {
        const Index count = field.shape.elements();
        auto memory = std::make_shared<const HostMemory>(rows_ * bytes_of(field));
        visit_dtype(field.dtype, [&]<class T>(T /*zero*/) {
            for (Index i = 0; i < count; ++i)
                convert_column<T>(place + i, memory->data() + i * Index{sizeof(T)}, count);
        });
        return memory;
    }

    template <class T> void convert_column(Index place, std::byte* to, Index stride) const {
        const Role& own = role(features_ + place);
        const bool holds_integers = !own.text && !is_float(own.dtype);
        Index sample = 0;
        for (const Run& run : runs_) {
            for (Index row = 0; row < run.part->rows; ++row) {
                const std::uint64_t bits = run.rows.others[row * others_ + place];
                const auto value = std::bit_cast<double>(bits);
                if (!holds_integers && !can_hold<T>(value, own.text)) refuse_value(place, sample, value, dtype_of<T>);
                if constexpr (std::integral<T>)
                    store(to, sample * stride, holds_integers ? static_cast<T>(bits) : convert<T>(value));
                else
                    store(to, sample * stride, convert<T>(value));
                ++sample;
            }
        }
    }

    [[noreturn]] void refuse_value(Index place, Index sample, double value, DType type) const {
        const Index column = features_ + place;
        if (role(column).use == Use::label)
            fail({"sample ", sample, " has the label ", value, ", which ", to_string(type),
                  " cannot hold exactly. Give label_type = DType::f32,",
                  " list it in categorical, or drop rows with missing cells."});
        fail({"sample ", sample, role(column).text ? " has the code " : " has the number ", value, " in the column ",
              table_.files[0].outline.key(columns_[column]->number), ", which ", to_string(type),
              " cannot hold. Give its field a wider type."});
    }

    /// Tells `concat` what the elements of a field stand for.
    FieldMeaning meaning_of(Index first, Index count) const {
        std::vector<ColumnMeaning> meanings;
        for (Index column = first; column < first + count; ++column) {
            const CsvColumn& own = *columns_[column];
            const CsvColumn* model = role(column).model;
            meanings.push_back({.name = model != nullptr ? model->name : own.name, .words = own.categories});
            // The code after the last stands for a missing cell here, and may be a category in another table.
            if (role(column).text && own.missing > 0 && options_.missing == Missing::fill)
                meanings.back().words.emplace_back();
        }
        return std::make_shared<const std::vector<ColumnMeaning>>(std::move(meanings));
    }

    const ParsedTable& table_;
    const CsvOptions& options_;
    std::vector<CsvColumn*> columns_; ///< They point into `layout`.
    Index features_;
    Index others_;
    std::vector<Run> runs_;
    Index rows_ = 0;
};

} // namespace tensorloader::detail::csv
