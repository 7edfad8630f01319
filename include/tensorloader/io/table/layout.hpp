// Which columns of a table make which fields.
#pragma once

#include <tensorloader/core/schema.hpp>
#include <tensorloader/core/text.hpp>
#include <tensorloader/core/warning.hpp>
#include <tensorloader/dataset/origin.hpp>
#include <tensorloader/io/table/codes.hpp>
#include <tensorloader/io/table/column_finder.hpp>
#include <tensorloader/io/table_options.hpp>

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace tensorloader::detail::table {

/// One column's place in a field.
struct Use {
    std::size_t field;
    std::size_t column;           ///< Its number among the columns that the layout reads.
    std::shared_ptr<Codes> codes; ///< It is null unless the column is text that becomes codes.
};

class Layout {
public:
    /// `all` are the columns of the first file. The errors leave it to the caller to name that.
    Layout(const std::vector<Column>& all, const TableOptions& options)
        : missing(options.missing), fill(options.fill), reads_all_(options.fields.empty() && options.columns.empty()) {
        const ColumnFinder finder(all);
        for (const auto& [name, words] : options.categories) add_given_codes(all, finder, name, words);
        if (all.empty()) fail({"it has no columns."});
        if (reads_all_) {
            for (const Column& column : all) add_own_field(all[finder.find(column.name)]);
        } else {
            for (const TableField& field : options.fields) add_field(field, all, finder);
            for (const ColumnKey& key : options.columns) add_own_field(all[finder.find(key)]);
        }
        check_schema(schema);
        // A training table's categories may name a column, such as the label, that a test file lacks. But if another
        // column is left without any, the name is probably misspelt.
        for (const auto& [name, words] : options.categories) {
            if (finder.has(name) || to_gather.empty()) continue;
            warn({"categories names the column \"", name, "\", which the table lacks, and has none for \"",
                  columns[to_gather[0].column].name,
                  "\", which gets codes of its own. Correct the name, or take it out."});
            break;
        }
    }

    /// Finds the columns that are read among those of any file. It throws if that file's do not agree with the first's.
    std::vector<std::size_t> places_in(const std::vector<Column>& all) const {
        const char* remedy =
            " Files that are opened together must have the same columns, apart from any that `fields` leaves out.";
        const ColumnFinder finder(all);
        std::vector<std::size_t> places;
        for (const Column& column : columns) {
            if (!finder.has(column.name))
                fail({"it has no column \"", column.name, "\", which the first file has.", remedy});
            places.push_back(finder.find(column.name));
            const Column& found = all[places.back()];
            if (found.type_name() != column.type_name())
                fail({"its column \"", column.name, "\" is ", found.type_name(), ", but the first file's is ",
                      column.type_name(), ".", remedy});
        }
        if (reads_all_ && all.size() != columns.size())
            fail({"it has the columns ", list_columns(all), ", but the first file has ", list_columns(columns), ".",
                  remedy});
        return places;
    }

    /// Call it once the words of each column in `to_gather` have been added to its codes. It returns what the fields'
    /// values stand for.
    std::vector<FieldMeaning> finish_codes() const {
        for (const Use& use : to_gather) use.codes->sort();
        std::vector<FieldMeaning> meanings;
        for (std::size_t field = 0; field < schema.size(); ++field) {
            std::vector<ColumnMeaning> meaning;
            for (const Use& use : uses[field]) {
                meaning.push_back({.name = columns[use.column].name});
                if (!use.codes) continue;
                check_codes_fit(schema[field], use);
                meaning.back().words = use.codes->words();
            }
            meanings.push_back(std::make_shared<const std::vector<ColumnMeaning>>(std::move(meaning)));
        }
        return meanings;
    }

    Schema schema;
    std::vector<std::vector<Use>> uses; ///< For each field.
    std::vector<Column> columns;        ///< Those that are read, each once.
    std::vector<Use> to_gather;         ///< The columns whose codes the options do not give.
    Missing missing;
    double fill;

private:
    void add_given_codes(const std::vector<Column>& all, const ColumnFinder& finder, const std::string& name,
                         const std::vector<std::string>& words) {
        if (!finder.has(name)) return;
        const Column& column = all[finder.find(name)];
        if (!column.has_words())
            fail({"categories names the column \"", name, "\", which is ", column.type_name(), " and not text."});
        const auto codes = std::make_shared<Codes>();
        for (const std::string& word : words) {
            if (codes->find(word) >= 0) fail({"categories lists \"", word, "\" twice for the column \"", name, "\"."});
            codes->add(word);
        }
        codes_[column.name] = codes;
    }

    /// The use is for the field that is being added.
    Use use_of(const Column& column, bool as_codes) {
        if (column.kind == Kind::unsupported)
            fail({"the column \"", column.name, "\" is ", column.note, ", which is not supported. ",
                  "List the columns that you need in the options' `columns` or `fields`."});
        const auto [number, is_new] = numbers_.try_emplace(column.name, columns.size());
        if (is_new) columns.push_back(column);
        if (!as_codes) return {schema.size(), number->second, nullptr};
        std::shared_ptr<Codes>& codes = codes_[column.name];
        if (!codes) {
            codes = std::make_shared<Codes>();
            to_gather.push_back({schema.size(), number->second, codes});
        }
        return {schema.size(), number->second, codes};
    }

    void add_own_field(const Column& column) {
        const bool as_codes = column.kind == Kind::category || codes_.contains(column.name);
        uses.push_back({use_of(column, as_codes)});
        if (as_codes)
            schema.push_back({column.name, DType::i32, {}});
        else if (column.kind == Kind::numbers)
            schema.push_back({column.name, column.dtype, column.shape});
        else
            schema.push_back({column.name, DType::u8, {variable}});
    }

    void add_field(const TableField& wanted, const std::vector<Column>& all, const ColumnFinder& finder) {
        if (wanted.columns.empty()) fail({"the field \"", wanted.name, "\" has no columns. Give it one or more."});
        const Column& first = all[finder.find(wanted.columns[0])];
        const bool is_alone = wanted.columns.size() == 1;
        const bool text_is_bytes = wanted.dtype == DType::u8 && !codes_.contains(first.name);
        // A field whose type is left out has f32.
        const bool binary_is_bytes = wanted.dtype == DType::u8 || wanted.dtype == DType::f32;
        if (is_alone && (first.kind == Kind::binary ? binary_is_bytes : first.has_words() && text_is_bytes)) {
            uses.push_back({use_of(first, /*as_codes=*/false)});
            schema.push_back({wanted.name, DType::u8, {variable}});
            return;
        }

        uses.emplace_back();
        Index width = 0;
        for (const ColumnKey& key : wanted.columns) {
            const Column& column = all[finder.find(key)];
            uses.back().push_back(use_of(column, column.has_words()));
            if (column.kind == Kind::binary)
                fail({"the column \"", column.name, "\" is binary, so it needs a field of its own, of the type u8."});
            if (column.shape.is_variable() != first.shape.is_variable())
                fail({"of the columns \"", first.name, "\" and \"", column.name, "\" in the field \"", wanted.name,
                      "\", only one varies in length. Give them a field each."});
            if (column.is_rounded && !is_float(wanted.dtype))
                fail({"the column \"", column.name, "\" has decimals with a fraction. Give the field \"", wanted.name,
                      "\" a type of float."});
            width += column.width();
        }
        Shape shape = first.shape.is_variable() ? Shape{variable, width} : Shape{width};
        if (is_alone && first.shape.rank() > 0) shape = first.shape;
        schema.push_back({wanted.name, wanted.dtype, shape});
    }

    void check_codes_fit(const Field& field, const Use& use) const {
        constexpr int most_digits = 62;
        const Index last_code = use.codes->size() - (missing == Missing::fill ? 0 : 1);
        if (last_code < Index{1} << std::min(facts(field.dtype).digits, most_digits)) return;
        fail({"the column \"", columns[use.column].name, "\" has ", use.codes->size(), " different words, and ",
              to_string(field.dtype), " cannot tell so many codes apart. Give the field \"", field.name,
              "\" a larger type of integer."});
    }

    bool reads_all_;
    std::map<std::string, std::size_t> numbers_;          ///< Of `columns`, by name.
    std::map<std::string, std::shared_ptr<Codes>> codes_; ///< By the column's name.
};

} // namespace tensorloader::detail::table
