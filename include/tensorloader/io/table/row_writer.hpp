// Makes a field's rows out of its columns' values, and deals with their nulls.
#pragma once

#include <tensorloader/core/sorted_search.hpp>
#include <tensorloader/dataset/sequence.hpp>
#include <tensorloader/io/chunks/decoded_rows.hpp>
#include <tensorloader/io/table/convert_numbers.hpp>
#include <tensorloader/io/table/layout.hpp>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

namespace tensorloader::detail::table {

[[noreturn]] TENSORLOADER_COLD inline void fail_all_dropped(std::string_view source, Index rows) {
    fail({source, ": each of the table's ", rows,
          " rows has a null, so Missing::drop leaves none. Leave the columns that ", "are empty out of `fields`."});
}

/// Whether the values that a RowWriter is given last as long as its rows do, so that those may point to them.
enum class ValuesLast { no, yes };

/// Its errors leave it to the caller to name the file.
class RowWriter {
public:
    /// Writes the columns of one variable field, or any columns of fixed ones, to `rows`. The references must outlive
    /// this.
    RowWriter(const Layout& layout, std::span<const Use> uses, DecodedRows& rows, ValuesLast lasting)
        : layout_(layout), uses_(uses), rows_(rows), may_borrow_(lasting == ValuesLast::yes), converted_(uses.size()) {}

    /// Adds the next rows. There are values for each use.
    void write(std::span<const Values> values) {
        if (values[0].rows > rows_.count() - done_) fail({"it has more rows than it says. It is damaged."});
        const Column& first = layout_.columns[uses_[0].column];
        if (first.kind != Kind::numbers && !uses_[0].codes)
            write_strings(values[0]);
        else if (field_of(uses_[0]).shape.is_variable())
            write_sequences(values);
        else
            write_fixed(values);
        done_ += values[0].rows;
    }

    void finish() const {
        if (done_ != rows_.count()) fail({"it has fewer rows than it says. It is damaged."});
    }

private:
    /// The memory for the rows from the next one on.
    std::byte* next_rows(Index row_bytes) {
        if (own_rows_ == nullptr) own_rows_ = rows_.allocate(rows_.count() * row_bytes);
        rows_.data = own_rows_;
        return own_rows_ + done_ * row_bytes;
    }

    Sequence* next_sequences() { return reinterpret_cast<Sequence*>(next_rows(sizeof(Sequence))); }

    void write_fixed(std::span<const Values> values) {
        const Index row_bytes = make_strips(values, values[0].rows);
        if (can_borrow(values) && values[0].rows == rows_.count())
            rows_.data = strips_[0].data;
        else
            interleave(strips_, values[0].rows, next_rows(row_bytes), row_bytes);
    }

    void write_sequences(std::span<const Values> values) {
        const std::vector<Index>& offsets = values[0].offsets;
        for (std::size_t i = 0; i < values.size(); ++i) {
            note_null_rows(uses_[i], values[i]);
            const auto other_end = std::mismatch(offsets.begin(), offsets.end(), values[i].offsets.begin()).first;
            if (other_end == offsets.end()) continue;
            fail({"in row ", number_of(other_end - offsets.begin() - 1), ", ", name_of(uses_[0]), " and ",
                  name_of(uses_[i]), " differ in length, so they cannot share the field \"", field_of(uses_[0]).name,
                  "\". Give them a field each."});
        }
        const Index entry_bytes = make_strips(values, offsets.back());
        const std::byte* entries = strips_[0].data;
        if (!can_borrow(values)) {
            std::byte* copied = rows_.allocate(offsets.back() * entry_bytes);
            interleave(strips_, offsets.back(), copied, entry_bytes);
            entries = copied;
        }
        Sequence* sequences = next_sequences();
        for (Index row = 0; row < values[0].rows; ++row)
            sequences[row] = sequence_of(entries + offsets[row] * entry_bytes, offsets[row + 1] - offsets[row], row);
    }

    void write_strings(const Values& values) {
        note_null_rows(uses_[0], values);
        Index bytes = 0;
        for (const std::string_view string : values.strings) bytes += std::ssize(string);
        std::byte* copied = may_borrow_ ? nullptr : rows_.allocate(bytes);
        Sequence* sequences = next_sequences();
        for (Index row = 0; row < values.rows; ++row) {
            const std::span<const std::byte> string = std::as_bytes(std::span(values.strings[row]));
            sequences[row] = sequence_of(may_borrow_ ? string.data() : copied, std::ssize(string), row);
            if (!may_borrow_) copied = std::copy(string.begin(), string.end(), copied);
        }
    }

    Sequence sequence_of(const std::byte* entries, Index length, Index row) const {
        if (length > max_entries)
            fail({"in row ", number_of(row), ", ", name_of(uses_[0]), " has ", length,
                  " entries, over the limit of 2^31 - 1."});
        return {.data = entries, .length = length};
    }

    /// Whether the one strip lies where the values' source has it, and is aligned.
    bool can_borrow(std::span<const Values> values) const {
        const std::byte* data = strips_[0].data;
        const bool is_aligned = reinterpret_cast<std::uintptr_t>(data) % size_of(field_of(uses_[0]).dtype) == 0;
        return may_borrow_ && values.size() == 1 && data != nullptr && data == values[0].borrowed && is_aligned;
    }

    /// Makes a strip of `count` rows or entries for each use, and returns the bytes that one of those takes in all.
    Index make_strips(std::span<const Values> values, Index count) {
        strips_.clear();
        Index bytes = 0;
        for (std::size_t i = 0; i < values.size(); ++i) {
            const Use& use = uses_[i];
            const Index width = layout_.columns[use.column].width();
            const std::byte* data = use.codes ? to_codes(use, values[i], converted_[i])
                                              : to_numbers(use, values[i], count * width, converted_[i]);
            strips_.push_back({data, width * size_of(field_of(use).dtype)});
            bytes += strips_.back().row_bytes;
        }
        return bytes;
    }

    const std::byte* to_numbers(const Use& use, const Values& values, Index count, std::vector<std::byte>& room) {
        const Column& column = layout_.columns[use.column];
        const char* is_null = values.null_numbers.empty() ? nullptr : values.null_numbers.data();
        if (count == 0 || (column.dtype == field_of(use).dtype && is_null == nullptr)) return values.numbers();
        const auto row_of = [&](Index number) {
            const Index entry = number / column.width();
            return values.offsets.empty() ? entry : last_start_up_to(values.offsets, entry);
        };
        room.resize(count * size_of(field_of(use).dtype));
        if (column.dtype == field_of(use).dtype) {
            std::copy_n(values.numbers(), room.size(), room.data());
        } else {
            const Index misfit =
                convert_numbers(values.numbers(), column.dtype, is_null, count, field_of(use).dtype, room.data());
            if (misfit >= 0)
                fail({"in row ", number_of(row_of(misfit)), ", ", name_of(use), " has ",
                      read_number(values.numbers(), column.dtype, misfit), ", which ", to_string(field_of(use).dtype),
                      " cannot hold. Give the field \"", field_of(use).name, "\" another type."});
        }
        replace_nulls(use, values.null_numbers, layout_.fill, room.data(), row_of);
        return room.data();
    }

    const std::byte* to_codes(const Use& use, const Values& values, std::vector<std::byte>& room) {
        std::vector<Index> codes(values.rows);
        for (Index row = 0; row < values.rows; ++row) {
            if (!values.null_rows.empty() && values.null_rows[row] != 0) continue;
            codes[row] = use.codes->find(values.strings[row]);
            constexpr std::size_t longest_shown = 60;
            if (codes[row] < 0)
                fail({"in row ", number_of(row), ", ", name_of(use), " has \"",
                      values.strings[row].substr(0, longest_shown),
                      "\", which is not among the column's categories. Add it to them."});
        }
        room.resize(values.rows * size_of(field_of(use).dtype));
        narrow<Index>(codes, nullptr, field_of(use).dtype, room.data()); // The layout has checked that each code fits.
        const auto after_last = static_cast<double>(use.codes->size());
        replace_nulls(use, values.null_rows, after_last, room.data(), [](Index row) { return row; });
        return room.data();
    }

    template <std::invocable<Index> RowOf>
    void replace_nulls(const Use& use, const std::vector<char>& is_null, double fill, std::byte* numbers,
                       RowOf row_of) {
        const Index first_null = std::find(is_null.begin(), is_null.end(), 1) - is_null.begin();
        if (first_null == std::ssize(is_null)) return;
        const bool fills = layout_.missing == Missing::fill;
        const bool keeps = layout_.missing == Missing::keep && is_float(field_of(use).dtype);
        const std::uint32_t cause = fills || keeps ? 0 : cause_of_null(use, row_of(first_null));

        double value = 0; // A rejected row's value is never delivered.
        if (fills) value = fill;
        if (keeps) value = bits_as<float>(quiet_nan_bits);
        std::byte replacement[sizeof(double)];
        if (narrow<double>({&value, 1}, nullptr, field_of(use).dtype, replacement) >= 0)
            fail({name_of(use), " has nulls, and its type ", to_string(field_of(use).dtype),
                  " cannot hold the fill of ", fill, "."});
        const Index bytes = size_of(field_of(use).dtype);
        for (Index i = first_null; i < std::ssize(is_null); ++i) {
            if (is_null[i] == 0) continue;
            std::memcpy(numbers + i * bytes, replacement, bytes);
            if (cause != 0) rows_.reject(done_ + row_of(i), cause);
        }
    }

    /// A list or a string that is null stays empty, unless nulls are dropped or refused.
    void note_null_rows(const Use& use, const Values& values) {
        if (layout_.missing == Missing::keep || layout_.missing == Missing::fill) return;
        std::uint32_t cause = 0;
        for (Index row = 0; row < std::ssize(values.null_rows); ++row) {
            if (values.null_rows[row] == 0) continue;
            if (cause == 0) cause = cause_of_null(use, row);
            rows_.reject(done_ + row, cause);
        }
    }

    /// Returns the cause to reject such a row with, or throws if nulls are refused.
    std::uint32_t cause_of_null(const Use& use, Index row) {
        if (layout_.missing == Missing::refuse)
            fail({"in row ", number_of(row), ", ", name_of(use), " is null, and `missing` is Missing::refuse."});
        if (layout_.missing == Missing::drop) return rows_.add_cause(name_of(use) + " is null.");
        return rows_.add_cause(
            join({name_of(use), " is null, and ", to_string(field_of(use).dtype), " has no NaN. Set `missing` to ",
                  "Missing::fill or Missing::drop, or read the column as floats."}));
    }

    const Field& field_of(const Use& use) const { return layout_.schema[use.field]; }
    Index number_of(Index row) const { return rows_.number_of(done_ + row); }
    std::string name_of(const Use& use) const {
        return join({"the column \"", layout_.columns[use.column].name, "\""});
    }

    const Layout& layout_;
    std::span<const Use> uses_;
    DecodedRows& rows_;
    bool may_borrow_;
    Index done_ = 0;
    std::byte* own_rows_ = nullptr;
    std::vector<Strip> strips_;
    std::vector<std::vector<std::byte>>
        converted_; ///< For each use, the memory of a strip that could not stay in place.
};

} // namespace tensorloader::detail::table
